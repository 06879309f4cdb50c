#include "cli/haadmin/targets.h"

#include <deque>

#include "client/login.h"
#include "hadoop/ha_service.pb.h"
#include "wire/ha_protocols.h"
#include "wire/ipc_client.h"

namespace weft::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCommandTimeout = 1h;

wire::IpcClient ClientOf(const HaTarget& target, std::string_view protocol, Duration timeout) {
  return wire::IpcClient(client::LoggedIn({.server = target.entry.address,
                                           .protocol = std::string(protocol),
                                           .connect_timeout = target.check_timeout,
                                           .call_timeout = timeout}));
}

Result<Nameservice> ChosenNameservice(const Config& config) {
  const std::string name = config.GetString(kChosenNameserviceKey, "");
  if (name.empty()) return LocalNameservice(config);
  ASSIGN_OR_RETURN(Nameservice nameservice, FindNameservice(config, name));
  if (nameservice.name.empty()) return Fail(Code::kInvalidArgument, "no nameservice {}", name);
  return nameservice;
}

/// A getServiceStatus call that is under way.
struct StatusQuery {
  explicit StatusQuery(const HaTarget& asked)
      : target(asked),
        client(ClientOf(asked, wire::kHaServiceProtocol, asked.check_timeout)),
        call(client, {}, "getServiceStatus", hadoop::Empty(), status) {}

  const HaTarget& target;
  hadoop::ServiceStatus status;
  wire::IpcClient client;
  wire::PendingCall call;
};

}  // namespace

Result<void> HaTarget::Check(std::string_view method, Message& response) const {
  return ClientOf(*this, wire::kHaServiceProtocol, check_timeout)
      .Call(method, hadoop::Empty(), response);
}

Result<void> HaTarget::Command(std::string_view protocol, std::string_view method,
                               const Message& request, Message& response) const {
  // So that a paused NameNode costs the short timeout, and is left no command to run later.
  RETURN_IF_ERROR(State());
  return ClientOf(*this, protocol, kCommandTimeout).Call(method, request, response);
}

Result<hadoop::HaServiceState> HaTarget::State() const {
  hadoop::ServiceStatus status;
  RETURN_IF_ERROR(Check("getServiceStatus", status));
  return status.state();
}

Result<proto::JournalNodeList> HaTarget::JournalNodes() const {
  proto::JournalNodeList list;
  RETURN_IF_ERROR(Command(wire::kWeftHaProtocol, "listJournalNodes", CurrentHaRequest(), list));
  return list;
}

proto::HaRequest CurrentHaRequest() {
  proto::HaRequest request;
  request.set_version(proto::HA_VERSION_CURRENT);
  return request;
}

Result<std::vector<HaTarget>> AllHaTargets(const Config& config) {
  ASSIGN_OR_RETURN(const Nameservice nameservice, ChosenNameservice(config));
  ASSIGN_OR_RETURN(const auto timeout,
                   config.GetDuration("ha.failover-controller.cli-check.rpc-timeout.ms", 20s, 1ms));
  std::vector<HaTarget> targets;
  targets.reserve(nameservice.name_nodes.size());
  for (const NameNodeEntry& entry : nameservice.name_nodes) {
    targets.push_back(
        {entry, timeout > 0ms && timeout < kCommandTimeout ? timeout : kCommandTimeout});
  }
  return targets;
}

Result<HaTarget> HaTargetNamed(const Config& config, std::string_view id) {
  ASSIGN_OR_RETURN(const std::vector<HaTarget> targets, AllHaTargets(config));
  std::vector<std::string_view> ids;
  for (const HaTarget& target : targets) {
    if (target.entry.id.empty()) {
      return Fail(Code::kInvalidArgument, "dfs.ha.namenodes gives the NameNodes no ids");
    }
    if (target.entry.id == id) return target;
    ids.push_back(target.entry.id);
  }
  return Fail(Code::kInvalidArgument, "no NameNode {}; there are {}", id, fmt::join(ids, ", "));
}

Result<HaTarget> ActiveHaTarget(const Config& config) {
  ASSIGN_OR_RETURN(const std::vector<HaTarget> targets, AllHaTargets(config));
  // All at once, so that a silent one holds up nothing.
  std::deque<StatusQuery> queries(targets.begin(), targets.end());
  for (bool waiting = true; std::exchange(waiting, false);) {
    for (StatusQuery& query : queries) {
      if (!query.call.Await(10ms)) {
        waiting = true;
      } else if (query.call.outcome() && query.status.state() == hadoop::ACTIVE) {
        return query.target;
      }
    }
  }
  return Fail(Code::kStandby, "no NameNode is active; see hdfs haadmin -getAllServiceState");
}

}  // namespace weft::cli
