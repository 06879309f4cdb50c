#include "client/namenode.h"

#include "client/backoff.h"
#include "hadoop/client_namenode.pb.h"
#include "wire/ipc.h"

namespace weft::client {

NameNode::NameNode(const Clock& clock, std::span<const Address> addresses, const std::string& user,
                   Duration retry_window)
    : clock_(clock), retry_window_(retry_window) {
  INVARIANT(!addresses.empty(), "no NameNode to call");
  for (const Address& address : addresses) {
    servers_.push_back(std::make_unique<wire::IpcClient>(wire::IpcClient::Options{
        .server = address, .protocol = std::string(wire::kClientProtocol), .user = user}));
  }
}

Result<bool> NameNode::Ask(std::string_view method, const Message& request, Repeat repeat) {
  ASSIGN_OR_RETURN(const auto answer, Call<hadoop::BoolResponse>(method, request, repeat));
  return answer.result();
}

Result<void> NameNode::CallWithin(Duration window, std::string_view method, const Message& request,
                                  Message& response, Repeat repeat) {
  Backoff backoff(clock_, window);
  // Read once, so that a call that gives up does not cut short the wait of another.
  const bool patient = worth_waiting_for_;
  Attempt last;
  do {
    const std::size_t first = active_;
    for (std::size_t tried = 0; tried < servers_.size(); ++tried) {
      const std::size_t candidate = (first + tried) % servers_.size();
      last = Try(*servers_[candidate], method, request, response, repeat);
      if (!last.may_retry) {
        active_ = candidate;
        return last.outcome;
      }
    }
  } while ((patient || worth_waiting_for_) && backoff.Pause());
  if (patient && window > Duration::zero() && last.outcome.error().code() == Code::kUnreachable) {
    worth_waiting_for_ = false;
  }
  return last.outcome;
}

NameNode::Attempt NameNode::Try(wire::IpcClient& server, std::string_view method,
                                const Message& request, Message& response, Repeat repeat) {
  if (const Result<void> connected = server.Connect(); !connected) {
    return {connected.error().While("cannot reach the NameNode"), true};
  }
  worth_waiting_for_ = true;
  const Result<void> outcome = server.Call(method, request, response);
  if (outcome) return {};
  const Code code = outcome.error().code();
  if (code != Code::kUnreachable && code != Code::kTimeout) {
    return {outcome, code == Code::kRetryLater || code == Code::kStandby};
  }
  if (repeat == Repeat::kSafe) return {outcome, true};
  return {outcome.error().While(fmt::format("{} may or may not have taken effect", method))};
}

}  // namespace weft::client
