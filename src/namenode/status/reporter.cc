#include "namenode/status/reporter.h"

#include <algorithm>
#include <future>
#include <mutex>

#include "namenode/status/status.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::seconds kHealthPatience{1};
constexpr unsigned kMethodNotAllowed = 405;

/// Namespace::CheckHealth takes a lock that a plan holds while it reads, perhaps from a disk that
/// hangs. So one thread asks for all who want to know, and they do not wait for long.
class HealthProbe {
 public:
  explicit HealthProbe(const Namespace& names) : names_(names) {}

  Result<void> Check() {
    std::unique_lock lock(mutex_);
    if (!answer_.valid() || answer_.wait_for(Duration()) == std::future_status::ready) {
      const auto check = std::make_shared<std::packaged_task<Result<void>()>>(
          [this] { return names_.CheckHealth(); });
      auto pending = check->get_future();
      if (!thread_.TrySubmit([check] { (*check)(); })) {
        return Fail(Code::kRetryLater, "no thread can be started");
      }
      answer_ = std::move(pending);
      deadline_ = std::chrono::steady_clock::now() + kHealthPatience;
    }
    const auto answer = answer_;
    const auto deadline = deadline_;
    lock.unlock();
    if (answer.wait_until(deadline) == std::future_status::ready) return answer.get();
    return Fail(Code::kTimeout, "the namespace's store is not answering");
  }

 private:
  const Namespace& names_;
  std::mutex mutex_;  // Guards the two below.
  std::shared_future<Result<void>> answer_;
  std::chrono::steady_clock::time_point deadline_;
  ThreadPool thread_{"health", 1, 1};
};

std::string HttpAddressOf(const Config& config, const std::string& nameservice,
                          const NameNodeEntry& peer) {
  const auto text =
      config.Find(fmt::format("{}.{}.{}", wire::kNameNodeHttpKey, nameservice, peer.id));
  Result<Address> address = Address::Parse(text.value_or("0.0.0.0"), wire::kNameNodeHttpPort);
  if (!address) return "";
  if (address->host == "0.0.0.0" || address->host == "::") address->host = peer.address.host;
  return address->ToString();
}

class StatusReporter {
 public:
  StatusReporter(const MonitoredParts& parts, std::string nameservice, NameNodeFigures self)
      : parts_(parts), nameservice_(std::move(nameservice)), self_(std::move(self)) {}

  std::unique_ptr<monitor::Status> Gather() {
    Namespace& names = parts_.names;
    auto status = std::make_unique<NameNodeStatus>();
    status->nameservice = nameservice_;
    if (const auto identity = names.identity()) {
      status->cluster_id = identity->cluster_id();
      status->pool_id = identity->pool_id();
    }
    status->role = names.standing().role();
    status->term = names.standing().term();
    status->flushed = names.flushed();
    status->safe_mode = names.blocks().SafeModeTip();
    status->upgrade_unix_ms = names.upgrade_unix_ms();
    status->totals = names.totals();
    status->leases = names.leases().counts();
    status->audit = parts_.auditor.condition();
    status->health = JudgeHealth(*status);
    status->name_nodes = NameNodes(*status);
    status->journal_nodes = JournalNodes();
    status->blocks = names.blocks().Overview();
    for (const NodeRef& node : status->blocks.nodes) {
      DataNodeFigures& figures =
          status->data_nodes.emplace_back(DataNodeFigures::Of(*node, status->blocks.now));
      const auto left = status->blocks.leaving.find(node->hello.uuid());
      if (left != status->blocks.leaving.end()) figures.blocks_left = left->second;
      status->data_node_totals.Add(figures);
    }
    status->balancer = names.blocks().balancing().Progress();
    for (const auto& server : parts_.servers) status->ports.push_back(server->Activity());
    return status;
  }

 private:
  Result<void> JudgeHealth(const NameNodeStatus& status) {
    if (status.audit.holds_calls_up) {
      return Fail(Code::kTimeout, "calls are waiting for the disk of the audit log");
    }
    RETURN_IF_ERROR(probe_.Check());
    if (status.role == Role::kStarting) return Fail(Code::kRetryLater, "it is still starting");
    if (status.safe_mode.empty()) return {};
    return Fail(Code::kSafeMode, "it is in safe mode. {}", status.safe_mode);
  }

  std::vector<NameNodeFigures> NameNodes(const NameNodeStatus& status) const {
    std::vector<NameNodeFigures> nodes = {self_};
    nodes.front().role = status.role;
    nodes.front().applied_txid = parts_.names.standing().applied().value();
    if (!status.health) nodes.front().fault = status.health.error().message();
    std::vector<std::int64_t> leads = {0};
    for (const Peer& peer : parts_.peers.LastKnown()) {
      leads.push_back(peer.lead);
      NameNodeFigures& node = nodes.emplace_back(
          NameNodeFigures{.id = peer.entry.id,
                          .address = peer.entry.address,
                          .http_address = HttpAddressOf(parts_.config, nameservice_, peer.entry)});
      node.fault = peer.state ? peer.state->fault() : peer.state.error().message();
      if (!peer.state || !proto::HaState::Role_IsValid(peer.state->role())) continue;
      node.role = static_cast<Role>(peer.state->role());
      node.applied_txid = peer.state->applied_txid();
    }
    const std::int64_t furthest = std::ranges::max(leads);
    for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].lag = furthest - leads[i];
    return nodes;
  }

  std::vector<VoterFigures> JournalNodes() const {
    const Standing& standing = parts_.names.standing();
    if (!standing.has_namespace()) return {};
    const Result<std::vector<journal::Member>> members = standing.journal().Members();
    if (!members) return {};
    TxId furthest;
    for (const journal::Member& member : *members) furthest = std::max(furthest, member.synced);
    std::vector<VoterFigures> voters;
    for (const journal::Member& member : *members) {
      if (member.address.find(':') == std::string::npos) continue;  // The embedded journal.
      VoterFigures& voter = voters.emplace_back(VoterFigures{.member = member});
      if (member.synced != TxId()) voter.lag = furthest.value() - member.synced.value();
    }
    return voters;
  }

  const MonitoredParts parts_;
  const std::string nameservice_;
  const NameNodeFigures self_;
  HealthProbe probe_{parts_.names};
};

// For load balancers. The status and the words are Hadoop's.
HttpRoute IsActiveRoute(const Standing& standing) {
  return {.path = "/isActive",
          .serve = [&standing](const HttpRequest& /*request*/, HttpResponse& response) {
            if (standing.role() == Role::kActive) return response.Write("I am Active!");
            response.SetStatus(kMethodNotAllowed);
            return response.Write("I am not Active!");
          }};
}

}  // namespace

Result<std::vector<HttpRoute>> MonitoringRoutes(const MonitoredParts& parts,
                                                std::uint16_t http_port) {
  ASSIGN_OR_RETURN(const Nameservice nameservice, LocalNameservice(parts.config));
  const auto entry =
      std::ranges::find(nameservice.name_nodes, parts.ensemble.name, &NameNodeEntry::id);
  INVARIANT(entry != nameservice.name_nodes.end(), "a NameNode is not in its own nameservice");
  const std::string& host = entry->address.host;
  const auto reporter = std::make_shared<StatusReporter>(
      parts, nameservice.name,
      NameNodeFigures{.id = entry->id,
                      .address = {.host = host, .port = parts.servers.front()->port()},
                      .http_address = Address{.host = host, .port = http_port}.ToString(),
                      .self = true});
  std::vector<HttpRoute> routes =
      monitor::Routes("NameNode", [reporter] { return reporter->Gather(); });
  routes.push_back(IsActiveRoute(parts.names.standing()));
  return routes;
}

}  // namespace weft::namenode
