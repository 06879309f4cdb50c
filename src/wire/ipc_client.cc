#include "wire/ipc_client.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <optional>

#include "common/host.h"
#include "hadoop/ipc.pb.h"
#include "wire/ipc.h"
#include "wire/socket.h"

namespace weft::wire {
namespace {

using google::protobuf::MessageLite;

constexpr std::size_t kClientIdBytes = 16;
constexpr std::size_t kMaxWokenTogether = 32;
// More would leave the server idle while they gather.
constexpr std::size_t kMaxGatheredCalls = 12;

hadoop::RpcRequestHeader HeaderFor(const std::string& client_id, std::int32_t call_id) {
  hadoop::RpcRequestHeader header;
  header.set_rpc_kind(hadoop::RPC_PROTOCOL_BUFFER);
  header.set_rpc_op(hadoop::RpcRequestHeader::RPC_FINAL_PACKET);
  header.set_call_id(call_id);
  header.set_client_id(client_id);
  header.set_retry_count(0);
  return header;
}

Error RemoteError(const hadoop::RpcResponseHeader& header) {
  // Apache's servers append a stack trace.
  std::string message = header.error_msg().substr(0, header.error_msg().find("\n\tat "));
  if (message.empty()) message = header.exception_class_name();
  return {CodeOfException(header.exception_class_name()), std::move(message)};
}

}  // namespace

/// One of the waiting callers reads for all, so a lone call involves no other thread. Requests
/// gather while callers that have been woken are yet to run, and the last of those sends them all.
class IpcClient::Connection {
 public:
  explicit Connection(Socket socket) : socket_(std::move(socket)) {}

  /// Notices a server that went away since the last call, before a request is lost to it.
  bool Usable() {
    const std::scoped_lock lock(mutex_);
    if (broken_) return false;
    return reading_ || woken_ > 0 || !waiting_.empty() || !socket_.WaitReadable(Duration::zero());
  }

  Result<void> Call(std::uint32_t call_id, const std::string& frame, MessageLite& response,
                    Duration timeout) {
    Waiter self{.response = &response};
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    Lock lock(mutex_);
    if (broken_) return *broken_;
    waiting_[call_id] = &self;
    unsent_ += frame;
    ++unsent_calls_;
    SendUnlessMoreIsComing(lock);

    while (!self.outcome) {
      if (std::chrono::steady_clock::now() >= deadline) {
        Break(Fail(Code::kTimeout, "{} did not answer within {} s", socket_.peer().ToString(),
                   timeout / std::chrono::seconds(1)));
      } else if (reading_) {
        self.sleeping = true;
        if (self.wake->wait_until(lock, deadline, [&] { return !self.sleeping; })) --woken_;
        self.sleeping = false;
        SendUnlessMoreIsComing(lock);
      } else {
        ReadReplies(lock);
        if (!self.outcome) Notify(lock);
      }
    }
    if (!reading_) WakeNextReader();
    Notify(lock);
    return *std::move(self.outcome);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  // Shared, so that it can be notified after the lock is released.
  using Bell = std::shared_ptr<std::condition_variable>;

  struct Waiter {
    MessageLite* response;
    std::optional<Result<void>> outcome{};
    Bell wake = std::make_shared<std::condition_variable>();
    bool sleeping = false;
  };

  void SendUnlessMoreIsComing(Lock& lock) {
    while (!sending_ && unsent_calls_ >= (woken_ == 0 ? 1 : kMaxGatheredCalls)) {
      sending_ = true;
      unsent_calls_ = 0;
      const std::string frames = std::exchange(unsent_, {});
      lock.unlock();
      const ByteView rest = socket_.SendWhatFits(AsBytes(frames));
      lock.lock();
      if (!rest.empty()) SendRest(rest, lock);
      sending_ = false;
    }
  }

  /// The server may take no more until its replies are read.
  void SendRest(ByteView rest, Lock& lock) {
    if (!reading_) WakeNextReader();
    Notify(lock);
    lock.unlock();
    const Result<void> sent = socket_.Send({rest});
    lock.lock();
    if (!sent) Break(sent.error());
  }

  /// Takes effect with the next Notify.
  void Wake(Waiter& waiter) {
    if (!std::exchange(waiter.sleeping, false)) return;
    ++woken_;
    bells_.push_back(waiter.wake);
  }

  /// A caller that is awake needs no waking: it looks for itself.
  void WakeNextReader() {
    const auto next =
        std::ranges::find_if(waiting_, [](const auto& entry) { return entry.second->sleeping; });
    if (next != waiting_.end()) Wake(*next->second);
  }

  /// Without the lock, or each would wake only to wait for it.
  void Notify(Lock& lock) {
    if (bells_.empty()) return;
    const std::vector<Bell> bells = std::exchange(bells_, {});
    lock.unlock();
    for (const Bell& bell : bells) bell->notify_one();
    lock.lock();
  }

  /// One, and any that came with it.
  void ReadReplies(Lock& lock) {
    reading_ = true;
    do {
      lock.unlock();
      const Result<std::string> frame = ReceiveFrame();
      lock.lock();
      const Result<void> delivered = frame ? Deliver(*frame) : frame.error();
      if (!delivered) Break(delivered.error());
    } while (!broken_ && socket_.has_buffered() && bells_.size() < kMaxWokenTogether);
    reading_ = false;
  }

  Result<std::string> ReceiveFrame() {
    std::array<std::uint8_t, 4> prefix{};
    RETURN_IF_ERROR(socket_.Receive({prefix}));
    const auto length = LoadBigEndian<std::uint32_t>(prefix.data());
    if (length > kMaxIpcFrameBytes) {
      return Fail(Code::kProtocol, "{} sent a reply of {} bytes; is it an IPC port?",
                  socket_.peer().ToString(), length);
    }
    std::string frame(length, '\0');
    RETURN_IF_ERROR(socket_.Receive({AsMutableBytes(frame)}));
    return frame;
  }

  Result<void> Deliver(std::string_view frame) {
    hadoop::RpcResponseHeader header;
    RETURN_IF_ERROR(TakeDelimited(frame, header));
    if (header.status() == hadoop::RpcResponseHeader::FATAL) return RemoteError(header);
    const auto found = waiting_.find(header.call_id());
    if (found == waiting_.end()) {
      return Fail(Code::kProtocol, "{} answered a call that was not made",
                  socket_.peer().ToString());
    }
    Waiter& waiter = *found->second;
    waiting_.erase(found);
    waiter.outcome = header.status() == hadoop::RpcResponseHeader::SUCCESS
                         ? TakeDelimited(frame, *waiter.response)
                         : RemoteError(header);
    Wake(waiter);
    return {};
  }

  void Break(const Error& cause) {
    if (!broken_) broken_ = cause;
    socket_.Shutdown();
    for (const auto& [id, waiter] : waiting_) {
      waiter->outcome = *broken_;
      Wake(*waiter);
    }
    waiting_.clear();
  }

  Socket socket_;
  std::mutex mutex_;  // Guards all below, and each Waiter.
  absl::flat_hash_map<std::uint32_t, Waiter*> waiting_;
  bool reading_ = false;
  bool sending_ = false;
  std::string unsent_;
  std::size_t unsent_calls_ = 0;
  std::size_t woken_ = 0;
  std::vector<Bell> bells_;
  std::optional<Error> broken_;
};

IpcClient::IpcClient(Options options)
    : options_(std::move(options)), client_id_(RandomBytes(kClientIdBytes)) {}

IpcClient::~IpcClient() = default;

Result<std::shared_ptr<IpcClient::Connection>> IpcClient::CurrentConnection() {
  const std::scoped_lock lock(mutex_);
  if (connection_ && connection_->Usable()) return connection_;
  connection_.reset();
  ASSIGN_OR_RETURN(Socket socket, Socket::Connect(options_.server, options_.connect_timeout));
  socket.SetTimeout(options_.call_timeout);

  const std::array<std::uint8_t, 3> version_class_and_auth = {kIpcVersion, 0, 0};
  const hadoop::RpcRequestHeader header = HeaderFor(client_id_, kContextCallId);
  hadoop::IpcConnectionContext context;
  context.set_protocol(options_.protocol);
  context.mutable_user_info()->set_effective_user(options_.user);
  RETURN_IF_ERROR(socket.Send(
      {AsBytes(kIpcMagic), version_class_and_auth, AsBytes(Frame({&header, &context}))}));
  connection_ = std::make_shared<Connection>(std::move(socket));
  return connection_;
}

Result<void> IpcClient::Connect() {
  RETURN_IF_ERROR(CurrentConnection());
  return {};
}

Result<void> IpcClient::Call(std::string_view method, const MessageLite& request,
                             MessageLite& response) {
  const std::uint32_t call_id = next_call_id_++ & std::uint32_t{INT32_MAX};
  const hadoop::RpcRequestHeader header = HeaderFor(client_id_, static_cast<std::int32_t>(call_id));
  hadoop::RequestHeader method_header;
  method_header.set_method_name(std::string(method));
  method_header.set_declaring_class_protocol_name(options_.protocol);
  method_header.set_client_protocol_version(kProtocolVersion);
  const std::string frame = Frame({&header, &method_header, &request});
  if (frame.size() > kMaxIpcFrameBytes) {
    return Fail(Code::kInvalidArgument, "a {} request of {} bytes is past the limit of {}", method,
                frame.size(), kMaxIpcFrameBytes);
  }
  ASSIGN_OR_RETURN(const auto connection, CurrentConnection());
  return connection->Call(call_id, frame, response, options_.call_timeout);
}

}  // namespace weft::wire
