#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "balancer/disks/plan_check.h"
#include "cli/shell/options.h"
#include "cli/shell/shell.h"

// What the disk balancer's subcommands learn of DataNodes, and ask of them.
namespace weft::cli {

/// The live DataNodes, with their disks measured.
class DiskCensus {
 public:
  static Result<DiskCensus> Take(Shell& shell);

  const std::vector<balancer::DiskNode>& nodes() const { return nodes_; }
  /// By uuid, or by host name or address with or without a port. It asks the node for its disks'
  /// paths.
  Result<balancer::DiskNode> Describe(const std::string& name) const;

 private:
  std::vector<balancer::DiskNode> nodes_;
  std::vector<std::uint32_t> transfer_ports_;
};

/// Names between commas, or the words of the local file that `file://` names.
Result<std::set<std::string>> NodeNamesIn(const std::string& list);

/// The option's value, or zero if it was not given.
Result<std::uint64_t> CountOption(const Options& options, std::string_view option);

// Each `address` is `host:ipc_port`.
std::string IpcAddressOf(const std::string& host, std::uint32_t ipc_port);
/// With the port of `dfs.datanode.ipc.address`, unless `name` has one.
Result<std::string> IpcAddressFor(const Config& config, const std::string& name);
Result<void> SubmitPlanTo(const std::string& address, const balancer::SubmittedPlan& plan);
Result<void> CancelPlanAt(const std::string& address, const std::string& plan_id);
Result<balancer::PlanStatus> PlanStatusAt(const std::string& address);

}  // namespace weft::cli
