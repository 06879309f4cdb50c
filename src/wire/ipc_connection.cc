#include "wire/ipc_connection.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "wire/ipc.h"
#include "wire/poll.h"
#include "wire/socket.h"

namespace weft::wire {
namespace {

using google::protobuf::MessageLite;

// More would leave the server idle while they gather: from many threads, and from one.
constexpr std::size_t kMaxGatheredCalls = 12;
constexpr std::size_t kMaxUnawaitedCalls = 64;
/// The longest that the reader is deaf to its deadline and to another caller's backlog.
constexpr std::chrono::microseconds kReadSlice = std::chrono::milliseconds(10);
constexpr std::size_t kIncomingBytes = 64 * kKiB;
constexpr std::size_t kMaxKeptBufferBytes = kMiB;
constexpr std::size_t kLengthBytes = sizeof(std::uint32_t);

Error RemoteError(const hadoop::RpcResponseHeader& header) {
  // Apache's servers append a stack trace.
  std::string message = header.error_msg().substr(0, header.error_msg().find("\n\tat "));
  if (message.empty()) message = header.exception_class_name();
  return {CodeOfException(header.exception_class_name()), std::move(message)};
}

bool WouldWait(int number) { return number == EAGAIN || number == EINTR; }

}  // namespace

IpcConnection::IpcConnection(Fd fd, IpcClient::Options options)
    : fd_(std::move(fd)),
      options_(std::move(options)),
      connect_deadline_(SystemClock().Now() + options_.connect_timeout),
      incoming_(kIncomingBytes, '\0') {
  SetBlocking(fd_.get());
  const timeval slice{.tv_sec = 0, .tv_usec = kReadSlice.count()};
  setsockopt(fd_.get(), SOL_SOCKET, SO_RCVTIMEO, &slice, sizeof slice);

  request_header_.set_rpc_kind(hadoop::RPC_PROTOCOL_BUFFER);
  request_header_.set_rpc_op(hadoop::RpcRequestHeader::RPC_FINAL_PACKET);
  request_header_.set_call_id(kContextCallId);
  request_header_.set_client_id(options_.client_id);
  method_header_.set_declaring_class_protocol_name(options_.protocol);
  method_header_.set_client_protocol_version(kProtocolVersion);

  hadoop::IpcConnectionContext context;
  context.set_protocol(options_.protocol);
  context.mutable_user_info()->set_effective_user(options_.user);
  if (!options_.real_user.empty()) context.mutable_user_info()->set_real_user(options_.real_user);
  gathered_ = kIpcMagic;
  gathered_ += {static_cast<char>(kIpcVersion), /*service class*/ 0, /*authentication*/ 0};
  gathered_ += Frame({&request_header_, &context});
}

bool IpcConnection::ClosedByServer() {
  const std::scoped_lock lock(mutex_);
  return unanswered_.empty() && PollOne(fd_.get(), POLLIN, Duration::zero());
}

void IpcConnection::Start(PendingCall& call, const CallLabel& label, std::string_view method,
                          const MessageLite& request) {
  Lock lock(mutex_);
  if (cause_) return End(call, *cause_, /*sent=*/false);
  request_header_.set_call_id(static_cast<std::int32_t>(call.call_id_));
  request_header_.set_retry_count(label.retry_count);
  request_header_.clear_state_id();
  if (label.state_id) request_header_.set_state_id(*label.state_id);
  *method_header_.mutable_method_name() = method;

  const std::size_t start = gathered_.size();
  AppendFrame({&request_header_, &method_header_, &request}, gathered_);
  if (const std::size_t bytes = gathered_.size() - start; bytes > kMaxIpcFrameBytes) {
    gathered_ = gathered_.substr(0, start);
    return End(call,
               Fail(Code::kInvalidArgument, "a {} request of {} bytes is past the limit of {}",
                    method, bytes, kMaxIpcFrameBytes),
               /*sent=*/false);
  }
  unanswered_[call.call_id_] = &call;
  if (++gathered_calls_ % kMaxUnawaitedCalls != 0) return;
  Send(lock);
  Notify(lock);
}

void IpcConnection::Await(PendingCall& call, Duration patience) {
  Instant now = SystemClock().Now();
  if (!call.deadline_) call.deadline_ = now + options_.call_timeout;
  const Instant until = std::min(now + patience, *call.deadline_);
  Lock lock(mutex_);
  SendUnlessMoreIsComing(lock);
  while (!call.ended_) {
    const Duration left = (established_ ? until : std::min(until, connect_deadline_)) - now;
    if (reading_) {
      Sleep(call, left, lock);
    } else {
      Read(left, lock);
    }
    SendUnlessMoreIsComing(lock);
    if (call.ended_) break;

    now = SystemClock().Now();
    if (!established_ && now >= connect_deadline_) Break(Failure(ETIMEDOUT));
    if (now >= *call.deadline_) {
      Break(Fail(Code::kTimeout, "{} did not answer within {} s", options_.server.ToString(),
                 options_.call_timeout / std::chrono::seconds(1)));
    }
    if (now >= until) break;
    Notify(lock);
  }
  // A caller that is awake needs no waking: it looks for itself.
  if (!reading_ && !sleepers_.empty()) Wake(sleepers_.begin()->first);
  Notify(lock);
}

PendingCall::Awaited IpcConnection::awaited() {
  const std::scoped_lock lock(mutex_);
  return {.socket = fd_.get(), .or_writable = backlog_ || !established_};
}

void IpcConnection::Forget(const PendingCall& call) {
  const std::scoped_lock lock(mutex_);
  if (!call.ended_) unanswered_[call.call_id_] = nullptr;
}

void IpcConnection::Abort(const Error& cause) {
  Lock lock(mutex_);
  Break(cause);
  Notify(lock);
}

void IpcConnection::End(PendingCall& call, Result<void> outcome, bool sent) {
  call.outcome_ = std::move(outcome);
  call.sent_ = sent;
  call.ended_.store(true, std::memory_order_release);
}

void IpcConnection::SendUnlessMoreIsComing(Lock& lock) {
  if (woken_ == 0 || backlog_ || gathered_calls_ >= kMaxGatheredCalls) Send(lock);
}

void IpcConnection::Send(Lock& lock) {
  while (!sending_ && !broken_ && (backlog_ || !gathered_.empty())) {
    if (!backlog_) {
      outgoing_.swap(gathered_);
      outgoing_sent_ = 0;
      gathered_calls_ = 0;
    }
    sending_ = true;
    lock.unlock();
    const std::string_view rest = std::string_view(outgoing_).substr(outgoing_sent_);
    const ssize_t sent = send(fd_.get(), rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    const int number = errno;
    if (sent > 0) established_ = true;
    lock.lock();
    sending_ = false;

    if (sent < 0 && !WouldWait(number)) return Break(Failure(number));
    outgoing_sent_ += std::max<ssize_t>(sent, 0);
    backlog_ = outgoing_sent_ < outgoing_.size();
    if (backlog_) return;
    outgoing_.clear();
    if (outgoing_.capacity() > kMaxKeptBufferBytes) outgoing_.shrink_to_fit();
  }
}

void IpcConnection::Sleep(const PendingCall& call, Duration patience, Lock& lock) {
  thread_local const Bell bell = std::make_shared<std::condition_variable>();
  Sleeper self{.bell = bell};
  sleepers_[&call] = &self;
  if (bell->wait_for(lock, patience, [&] { return self.woken; })) {
    --woken_;
  } else {
    sleepers_.erase(&call);
  }
}

/// Takes effect with the next Notify.
void IpcConnection::Wake(const PendingCall* call) {
  if (sleepers_.empty()) return;
  const auto sleeper = sleepers_.extract(call);
  if (!sleeper) return;
  sleeper.mapped()->woken = true;
  ++woken_;
  bells_.push_back(sleeper.mapped()->bell);
}

/// Without the lock, or each would wake only to wait for it.
void IpcConnection::Notify(Lock& lock) {
  if (bells_.empty()) return;
  const std::vector<Bell> bells = std::exchange(bells_, {});
  lock.unlock();
  for (const Bell& bell : bells) bell->notify_one();
  lock.lock();
}

void IpcConnection::Read(Duration patience, Lock& lock) {
  reading_ = true;
  const bool until_writable = backlog_ || !established_;
  lock.unlock();
  Result<void> outcome = Receive(patience, until_writable);
  lock.lock();
  if (outcome && !broken_) outcome = DeliverReceived();
  if (!outcome) Break(outcome.error());
  reading_ = false;
}

/// Takes what has come. The usual wait is the one system call that also reads.
Result<void> IpcConnection::Receive(Duration patience, bool until_writable) {
  const bool blocking = !until_writable && patience >= kReadSlice;
  const int events = until_writable ? POLLIN | POLLOUT : POLLIN;
  if (!blocking && !PollOne(fd_.get(), events, std::min<Duration>(patience, kReadSlice))) return {};
  const ssize_t received = recv(fd_.get(), &incoming_[incoming_filled_],
                                incoming_.size() - incoming_filled_, blocking ? 0 : MSG_DONTWAIT);
  if (received < 0 && WouldWait(errno)) return {};
  if (received <= 0) return Failure(received == 0 ? 0 : errno);
  incoming_filled_ += received;
  return {};
}

/// Leaves the start of an unfinished frame at the front, with room for the rest.
Result<void> IpcConnection::DeliverReceived() {
  std::string_view rest(incoming_.data(), incoming_filled_);
  std::size_t room = kIncomingBytes;
  while (rest.size() >= kLengthBytes) {
    const std::size_t length = LoadBigEndian<std::uint32_t>(AsBytes(rest).data());
    if (length > kMaxIpcFrameBytes) {
      return Fail(Code::kProtocol, "{} sent a reply of {} bytes; is it an IPC port?",
                  options_.server.ToString(), length);
    }
    if (rest.size() < kLengthBytes + length) {
      room = std::max(room, kLengthBytes + length);
      break;
    }
    RETURN_IF_ERROR(Deliver(rest.substr(kLengthBytes, length)));
    rest.remove_prefix(kLengthBytes + length);
  }
  if (rest.size() != incoming_filled_) std::ranges::copy(rest, incoming_.begin());
  incoming_filled_ = rest.size();
  const bool oversized = incoming_.size() > std::max(room, kMaxKeptBufferBytes);
  if (oversized || room > incoming_.size()) incoming_.resize(room);
  if (oversized) incoming_.shrink_to_fit();
  return {};
}

Result<void> IpcConnection::Deliver(std::string_view frame) {
  hadoop::RpcResponseHeader& header = response_header_;
  RETURN_IF_ERROR(TakeDelimited(frame, header));
  if (header.status() == hadoop::RpcResponseHeader::FATAL) return RemoteError(header);
  const auto entry = unanswered_.extract(header.call_id());
  if (!entry) {
    return Fail(Code::kProtocol, "{} answered a call that was not made",
                options_.server.ToString());
  }
  PendingCall* const call = entry.mapped();
  if (call == nullptr) return {};
  if (header.has_state_id()) call->state_id_ = header.state_id();
  Wake(call);
  const bool succeeded = header.status() == hadoop::RpcResponseHeader::SUCCESS;
  End(*call, succeeded ? TakeDelimited(frame, call->response_) : RemoteError(header), true);
  return {};
}

/// Zero stands for the end of the stream.
Error IpcConnection::Failure(int number) const {
  const std::string activity =
      (established_ ? "calling " : "connecting to ") + options_.server.ToString();
  if (number == 0) return Fail(Code::kUnreachable, "{}: the connection was closed", activity);
  return {number == ETIMEDOUT ? Code::kTimeout : Code::kUnreachable,
          SystemError(number, activity).message()};
}

void IpcConnection::Break(const Error& cause) {
  if (cause_) return;
  cause_ = cause;
  broken_ = true;
  // Requests that the kernel still holds must not reach the server once a partition heals.
  const linger discard{.l_onoff = 1, .l_linger = 0};
  setsockopt(fd_.get(), SOL_SOCKET, SO_LINGER, &discard, sizeof discard);
  shutdown(fd_.get(), SHUT_RDWR);
  for (const auto& [id, call] : unanswered_) {
    if (call == nullptr) continue;
    Wake(call);
    End(*call, cause, /*sent=*/established_ || sending_);
  }
  unanswered_.clear();
}

}  // namespace weft::wire
