#include <algorithm>

#include "cli/dfsadmin/data_node_calls.h"
#include "cli/haadmin/targets.h"
#include "cli/inspect/findings.h"
#include "client/settings.h"
#include "common/host.h"
#include "common/side_by_side.h"
#include "common/site.h"
#include "hadoop/datanode_admin.pb.h"
#include "journal/link.h"
#include "journal/location.h"
#include "weft/file_system.h"
#include "wire/clock_probe.h"
#include "wire/ipc.h"

namespace weft::cli {
namespace {

constexpr std::chrono::seconds kDoctorsPatience(5);
constexpr std::chrono::seconds kToleratedSkew(2);

class ClusterChecker {
 public:
  ClusterChecker(const Config& config, Findings& findings) : config_(config), findings_(findings) {}

  Result<void> Check() {
    ASSIGN_OR_RETURN(files_, client::FileSettings::From(config_));
    ASSIGN_OR_RETURN(const std::optional<HaTarget> active, CheckNameNodes());
    if (!active) return {};
    CheckJournalNodeClocks(CheckJournalNodes(*active));
    ASSIGN_OR_RETURN(
        const FileSystem fs,
        FileSystem::Connect(config_, {.uri = "hdfs://" + active->entry.address.ToString()}));
    const Admin admin = fs.admin();
    RETURN_IF_ERROR(CheckBlocks(admin));
    ASSIGN_OR_RETURN(const auto dead, admin.ListDataNodes(DataNodeFilter::kDead));
    for (const DataNodeReport& node : dead) CheckDead(node);
    ASSIGN_OR_RETURN(const auto live, admin.ListDataNodes(DataNodeFilter::kLive));
    CheckReplication(live);
    CheckDataNodes(live);
    return CheckPolicies(admin);
  }

 private:
  void Add(Severity severity, std::string_view check, std::string problem, std::string advice) {
    findings_.push_back({severity, check, std::move(problem), std::move(advice)});
  }

  // Returns the active one.
  Result<std::optional<HaTarget>> CheckNameNodes() {
    ASSIGN_OR_RETURN(const Nameservice nameservice, FindNameservice(config_, ""));
    std::optional<HaTarget> active;
    std::vector<Address> answered;
    for (const NameNodeEntry& entry : nameservice.name_nodes) {
      const Result<hadoop::HaServiceState> state = HaTarget{entry, kDoctorsPatience}.State();
      // Apache's lone NameNode refuses the question, as does any to one who is no superuser.
      const bool silent = !state && (state.error().code() == Code::kUnreachable ||
                                     state.error().code() == Code::kTimeout);
      if (silent) {
        Add(Severity::kError, "namenode",
            fmt::format("NameNode {} does not answer: {}", entry.address.ToString(),
                        state.error().message()),
            "Start it, or correct fs.defaultFS. --offline checks the site files alone.");
        continue;
      }
      answered.push_back(entry.address);
      if (state ? *state == hadoop::ACTIVE : nameservice.name_nodes.size() == 1) {
        active = HaTarget{entry, kDoctorsPatience};
      }
    }
    if (active) {
      CheckNameNodeClocks(active->entry.address, answered);
    } else if (!answered.empty()) {
      Add(Severity::kError, "namenode", "No NameNode is active.",
          "Start a majority of the JournalNodes; `hdfs haadmin -getAllServiceState` shows the "
          "roles.");
    }
    return active;
  }

  static Result<wire::ClockOffset> ClockOf(const Address& address, std::string_view protocol) {
    wire::IpcClient client({.server = address,
                            .protocol = std::string(protocol),
                            .user = HadoopUserName(),
                            .connect_timeout = kDoctorsPatience,
                            .call_timeout = kDoctorsPatience});
    return wire::ProbeClock(client, SystemClock());
  }

  void CheckNameNodeClocks(const Address& active, const std::vector<Address>& name_nodes) {
    const Result<wire::ClockOffset> reference = ClockOf(active, wire::kClientProtocol);
    if (!reference) {
      Add(Severity::kNote, "unchecked", "Clocks were not compared: " + reference.error().message(),
          "Check that every host runs NTP.");
      return;
    }
    active_clock_ = *reference;
    CheckClock("this host", wire::ClockOffset(), findings_);
    for (const Address& address : name_nodes) {
      if (address == active) continue;
      CheckClock("NameNode " + address.ToString(), ClockOf(address, wire::kClientProtocol),
                 findings_);
    }
  }

  void CheckClock(const std::string& owner, const Result<wire::ClockOffset>& clock,
                  Findings& findings) const {
    if (!active_clock_ || !clock) return;
    const std::chrono::milliseconds ahead = clock->ahead - active_clock_->ahead;
    if (std::chrono::abs(ahead) <= kToleratedSkew + clock->doubt + active_clock_->doubt) return;
    findings.push_back(
        {Severity::kWarning, "clock-skew",
         fmt::format("The clock of {} is {} s {} the active NameNode's.", owner,
                     std::chrono::round<std::chrono::seconds>(std::chrono::abs(ahead)).count(),
                     ahead.count() > 0 ? "ahead of" : "behind"),
         "Run NTP on both: the times of files, the trash and logs depend on it."});
  }

  /// Returns their addresses, but for any that is known to be in trouble.
  std::vector<Address> CheckJournalNodes(const HaTarget& active) {
    // Only Weft's NameNodes tell, and only the superuser.
    const Result<proto::JournalNodeList> list = active.JournalNodes();
    if (!list) {
      const Result<journal::Location> configured = journal::Location::From(config_);
      return configured ? configured->journal_nodes : std::vector<Address>();
    }
    std::vector<Address> sound;
    for (const proto::JournalNodeList::Member& member : list->members()) {
      if (member.fault().empty() && member.votes()) {
        // The embedded journal has no address.
        const Result<Address> address = Address::Parse(member.address(), kJournalNodePort);
        if (address) sound.push_back(*address);
        continue;
      }
      Add(Severity::kWarning, "journalnodes",
          fmt::format("JournalNode {} does not count: {}", member.address(),
                      member.fault().empty() ? "it is catching up" : member.fault()),
          "Start or repair it; `hdfs haadmin -getJournalNodes` shows its progress.");
    }
    return sound;
  }

  void CheckJournalNodeClocks(const std::vector<Address>& journal_nodes) {
    if (!active_clock_) return;
    for (const Address& address : journal_nodes) {
      CheckClock("JournalNode " + address.ToString(), ClockOf(address, journal::kJournalProtocol),
                 findings_);
    }
  }

  Result<void> CheckBlocks(const Admin& admin) {
    ASSIGN_OR_RETURN(const bool safe_mode, admin.SafeMode(SafeModeAction::kGet));
    if (safe_mode) {
      Add(Severity::kWarning, "safe-mode", "The NameNode is in safe mode, and takes no changes.",
          "Start any missing DataNodes; if it was entered by hand, `hdfs dfsadmin -safemode "
          "leave`.");
    }
    ASSIGN_OR_RETURN(const BlockStats replicated, admin.GetReplicatedBlockStats());
    ASSIGN_OR_RETURN(const BlockStats groups, admin.GetBlockGroupStats());
    if (replicated.missing == UINT64_MAX) {
      Add(Severity::kNote, "unchecked", "The NameNode has yet to count its blocks.",
          "Ask again later.");
      return {};
    }
    if (const std::uint64_t missing = replicated.missing + groups.missing; missing > 0) {
      Add(Severity::kError, "missing-blocks",
          fmt::format("Blocks that cannot be read: {}.", missing),
          "Bring back dead DataNodes and disks; `hdfs fsck / -list-corruptfileblocks` names the "
          "files.");
    }
    if (const std::uint64_t low = replicated.low_redundancy + groups.low_redundancy; low > 0) {
      Add(Severity::kWarning, "low-redundancy",
          fmt::format("Blocks that are short of redundancy: {}.", low),
          "Repair is automatic; if the number does not fall, add DataNodes or space.");
    }
    return {};
  }

  void CheckDead(const DataNodeReport& node) {
    if (node.state == AdminState::kDecommissioned || node.state == AdminState::kInMaintenance)
      return;
    Add(Severity::kWarning, "dead-datanode", fmt::format("DataNode {} is dead.", node.address),
        "Start it; or if it is gone for good, list it in dfs.hosts.exclude.");
  }

  void CheckReplication(const std::vector<DataNodeReport>& live) {
    const auto serving = std::ranges::count(live, AdminState::kNormal, &DataNodeReport::state);
    if (serving >= files_.replication) return;
    Add(serving == 0 ? Severity::kError : Severity::kWarning, "too-few-datanodes",
        fmt::format("dfs.replication is {}, but the DataNodes in service are {}.",
                    files_.replication, serving),
        "Add DataNodes, or lower dfs.replication.");
  }

  Findings ExamineDataNode(const DataNodeReport& node) const {
    Findings findings;
    const std::string name = "DataNode " + node.address;
    const auto client = DataNodeClient(node.ipc_address, kDoctorsPatience);
    hadoop::VolumeReport report;
    const Result<void> asked =
        client ? (*client)->Call("getVolumeReport", hadoop::Empty(), report) : client.error();
    for (const auto& disk : report.volumes()) {
      CheckRoom(fmt::format("{} of {}", disk.path(), name), disk.free(), disk.used() + disk.free(),
                files_.block_bytes, findings);
    }
    for (const std::string& path : report.failed_paths()) {
      findings.push_back(
          {Severity::kWarning, "failed-disk", fmt::format("{} of {} has failed.", path, name),
           fmt::format("Its log says why. Repair or replace the disk, and run `hdfs dfsadmin "
                       "-reconfig datanode {} start`.",
                       node.ipc_address)});
    }
    for (const std::string& path : report.stalled_paths()) {
      findings.push_back({Severity::kWarning, "stalled-disk",
                          fmt::format("{} of {} is not answering.", path, name),
                          "Look at the host's kernel log, and at what else uses the disk."});
    }
    // A DataNode tells only its own superuser of each disk.
    if (!asked) {
      CheckRoom(name, node.remaining_bytes, node.used_bytes + node.remaining_bytes,
                files_.block_bytes, findings);
    }
    if (asked || asked.error().code() == Code::kPermissionDenied) {
      CheckClock(name, wire::ProbeClock(**client, SystemClock()), findings);
    } else {
      findings.push_back({Severity::kWarning, "silent-datanode",
                          fmt::format("{} counts as live, but does not answer this host: {}", name,
                                      asked.error().message()),
                          "Look at its log, its dfs.datanode.ipc.address and any firewall."});
    }
    return findings;
  }

  void CheckDataNodes(const std::vector<DataNodeReport>& live) {
    std::vector<Findings> each(live.size());
    SideBySide(live.size(), [&](std::size_t i) { each[i] = ExamineDataNode(live[i]); });
    for (const Findings& found : each)
      findings_.insert(findings_.end(), found.begin(), found.end());
  }

  Result<void> CheckPolicies(const Admin& admin) {
    ASSIGN_OR_RETURN(const auto policies, admin.ListEcPolicies());
    for (const auto& [policy, state] : policies) {
      if (state != EcPolicyState::kEnabled) continue;
      ASSIGN_OR_RETURN(const EcTopologyVerdict verdict, admin.VerifyEcTopology({&policy.name, 1}));
      if (verdict.supported) continue;
      Add(Severity::kWarning, "policy-too-wide", verdict.message,
          fmt::format("Add what is lacking, or tell the NameNode of the racks that there are "
                      "(net.topology.script.file.name); or use a narrower policy, and run `hdfs ec "
                      "-disablePolicy -policy {}`.",
                      policy.name));
    }
    return {};
  }

  const Config& config_;
  Findings& findings_;
  client::FileSettings files_;
  std::optional<wire::ClockOffset> active_clock_;
};

}  // namespace

void CheckCluster(const Config& config, Findings& findings) {
  const Result<void> checked = ClusterChecker(config, findings).Check();
  if (checked) return;
  const bool denied = checked.error().code() == Code::kPermissionDenied;
  findings.push_back({denied ? Severity::kWarning : Severity::kError, "unchecked",
                      "The cluster was not checked in full: " + checked.error().message(),
                      denied ? "Run hdfs doctor as the superuser."
                             : "Put that right, and run hdfs doctor again."});
}

}  // namespace weft::cli
