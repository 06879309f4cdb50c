#include "wire/ipc_client.h"

#include "common/host.h"
#include "wire/ipc_connection.h"
#include "wire/socket.h"

namespace weft::wire {

using google::protobuf::MessageLite;

std::string IpcClient::NewClientId() {
  constexpr std::size_t kClientIdBytes = 16;
  return RandomBytes(kClientIdBytes);
}

IpcClient::IpcClient(Options options) : options_(std::move(options)) {}

IpcClient::~IpcClient() = default;

Result<std::shared_ptr<IpcConnection>> IpcClient::CurrentConnection(Instant now) {
  // No server restarts faster, so a busy caller is spared the system call that would look.
  constexpr Duration kIdle = std::chrono::milliseconds(1);
  const std::scoped_lock lock(mutex_);
  const bool idle = now - std::exchange(last_use_, now) > kIdle;
  if (connection_ && !connection_->broken() && !(idle && connection_->ClosedByServer())) {
    return connection_;
  }
  connection_.reset();
  ASSIGN_OR_RETURN(Fd fd, BeginConnect(options_.server));
  connection_ = std::make_shared<IpcConnection>(std::move(fd), options_);
  return connection_;
}

Result<void> IpcClient::Call(std::string_view method, const MessageLite& request,
                             MessageLite& response) {
  PendingCall call(*this, {.call_id = next_call_id_++}, method, request, response);
  call.Await();
  return call.outcome();
}

void IpcClient::Disconnect(const Error& cause) {
  const std::scoped_lock lock(mutex_);
  if (connection_) std::exchange(connection_, nullptr)->Abort(cause);
}

PendingCall::PendingCall(IpcClient& client, const CallLabel& label, std::string_view method,
                         const MessageLite& request, MessageLite& response)
    : call_id_(label.call_id & std::uint32_t{INT32_MAX}), response_(response) {
  Result<std::shared_ptr<IpcConnection>> connection = client.CurrentConnection(SystemClock().Now());
  if (connection) {
    connection_ = *std::move(connection);
    connection_->Start(*this, label, method, request);
  } else {
    outcome_ = connection.error();
    ended_ = true;
  }
}

PendingCall::~PendingCall() {
  if (!ended_) connection_->Forget(*this);
}

bool PendingCall::Await(Duration patience) {
  if (!ended_) connection_->Await(*this, patience);
  return ended_;
}

PendingCall::Awaited PendingCall::awaited() const { return connection_->awaited(); }

void PendingCall::Await() {
  while (!Await(std::chrono::hours(1))) {
  }
}

}  // namespace weft::wire
