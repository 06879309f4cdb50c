#include "wire/ipc_client.h"

#include <absl/container/flat_hash_map.h>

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

/// One of the waiting callers reads for all, so a lone call involves no other thread.
class IpcClient::Connection {
 public:
  explicit Connection(Socket socket) : socket_(std::move(socket)) {}

  /// Notices a server that went away since the last call, before a request is lost to it.
  bool Usable() {
    const std::scoped_lock lock(mutex_);
    if (broken_) return false;
    return reading_ || !waiting_.empty() || !socket_.WaitReadable(Duration::zero());
  }

  Result<void> Call(std::uint32_t call_id, const std::string& frame, MessageLite& response,
                    Duration timeout) {
    Waiter self{.response = &response, .deadline = std::chrono::steady_clock::now() + timeout};
    std::unique_lock lock(mutex_);
    if (broken_) return *broken_;
    waiting_[call_id] = &self;
    lock.unlock();
    const Result<void> sent = Send(frame);
    lock.lock();
    if (!sent) Break(sent.error());

    while (!self.outcome) {
      if (std::chrono::steady_clock::now() >= self.deadline) {
        Break(Fail(Code::kTimeout, "{} did not answer within {} s", socket_.peer().ToString(),
                   timeout / std::chrono::seconds(1)));
      } else if (reading_) {
        self.sleeping = true;
        self.wake.wait_until(lock, self.deadline);
        self.sleeping = false;
      } else {
        ReadOneReply(lock);
      }
    }
    if (!reading_) WakeNextReader();
    return *std::move(self.outcome);
  }

 private:
  struct Waiter {
    MessageLite* response;
    std::chrono::steady_clock::time_point deadline;
    std::optional<Result<void>> outcome{};
    std::condition_variable wake{};
    bool sleeping = false;
  };

  Result<void> Send(const std::string& frame) {
    const std::scoped_lock lock(send_mutex_);
    return socket_.Send({AsBytes(frame)});
  }

  /// A caller that is still sending needs no waking: it looks for itself.
  void WakeNextReader() {
    for (const auto& [id, waiter] : waiting_) {
      if (!waiter->sleeping) continue;
      waiter->wake.notify_one();
      return;
    }
  }

  void ReadOneReply(std::unique_lock<std::mutex>& lock) {
    reading_ = true;
    lock.unlock();
    const Result<std::string> frame = ReceiveFrame();
    lock.lock();
    reading_ = false;
    const Result<void> delivered = frame ? Deliver(*frame) : frame.error();
    if (!delivered) Break(delivered.error());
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
    waiter.wake.notify_one();
    return {};
  }

  void Break(const Error& cause) {
    if (!broken_) broken_ = cause;
    socket_.Shutdown();
    for (const auto& [id, waiter] : waiting_) {
      waiter->outcome = *broken_;
      waiter->wake.notify_one();
    }
    waiting_.clear();
  }

  Socket socket_;
  std::mutex send_mutex_;  // Keeps frames whole.
  std::mutex mutex_;       // Guards all below, and each Waiter.
  absl::flat_hash_map<std::uint32_t, Waiter*> waiting_;
  bool reading_ = false;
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
