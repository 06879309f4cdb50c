#pragma once

#include <sys/types.h>

#include <functional>

#include "cli/minicluster/cluster.h"
#include "workload.h"

namespace weft::bench {

using PathCall = Result<void> (Workload::*)(Workload::Paths);
using Phase = std::function<Result<void>()>;

inline constexpr int kScaleClients = 3;
inline constexpr std::uint64_t kCallsTogether = 200;

double SecondsSince(Instant start);
void PrintFigure(std::string_view name, double figure);
Result<void> Retry(Duration pause, Duration patience, const Phase& attempt);
Result<void> AwaitThat(std::string_view what, const std::function<bool()>& holds);
Result<void> Together(const std::vector<Phase>& phases);

/// One real NameNode and its simulated DataNodes, which must outlive every copy.
class ScaleRig {
 public:
  /// Starts them in `directory`, or on what an earlier run left there, and stops them after `use`.
  static Result<void> With(const std::string& directory, const std::string& budget,
                           const std::function<Result<void>(const ScaleRig&)>& use);

  Workload NewClient() const { return {address_, nodes_}; }
  /// Several clients make the call for each of these numbered files.
  Result<void> ForFiles(PathCall call, std::string_view root, std::uint64_t first,
                        std::uint64_t end) const;

  Result<pid_t> NameNodePid() const;
  Result<Duration> NameNodeCpu() const;
  /// Until the NameNode's background work has ended.
  Result<void> AwaitQuiet() const;

  const cli::LocalCluster& cluster() const { return cluster_; }
  const Ledger& ledger() const { return ledger_; }
  const SimulatedNodes& nodes() const { return nodes_; }

 private:
  ScaleRig(const cli::LocalCluster& cluster, Address address, const Ledger& ledger,
           const SimulatedNodes& nodes)
      : cluster_(cluster), address_(std::move(address)), ledger_(ledger), nodes_(nodes) {}

  Result<void> Start() const;

  const cli::LocalCluster& cluster_;
  const Address address_;
  const Ledger& ledger_;
  const SimulatedNodes& nodes_;
};

}  // namespace weft::bench
