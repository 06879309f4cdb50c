#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "balancer/cluster/run_lease.h"
#include "namenode/blocks/balance/balancing.h"
#include "namenode/blocks/balance/moves.h"

namespace weft::proto {
class BalancingTerms;
}

namespace weft::namenode {

class BalancingRun;

/// Grants runs to `hdfs balancer`, and carries out the one that holds the lease. Beyond Balancing,
/// it is for the thread that also decides repairs and deletions.
class Balancer final : public Balancing {
 public:
  /// `wake` asks for a Step.
  Balancer(BlockParts& parts, Repairer& repairer, Findings& findings, MoveRegister& all_moves,
           std::function<void()> wake);
  ~Balancer() override;

  Result<proto::BalanceResponse> Hold(const proto::BalanceRequest& request,
                                      const std::string& caller) override;
  void SetBandwidth(std::uint64_t bytes_per_second) override;
  BalancingProgress Progress() const override;

  /// Drops all work. A follower's epoch is zero.
  void Assume(Epoch epoch);
  /// Does a slice of work; true if there may be more.
  Result<bool> Step();
  /// See BalancingRun.
  void LookAgain();

 private:
  /// A run that has been granted, and what the stepping thread has to say of it.
  struct Grant;

  /// Null if no lease is held.
  std::shared_ptr<Grant> CurrentGrant();
  void Publish();

  BlockParts& parts_;
  Repairer& repairer_;
  const std::function<void()> wake_;

  // Belong to the thread that steps.
  Moves moves_;
  std::shared_ptr<Grant> served_;
  std::unique_ptr<BalancingRun> run_;
  MoveTotals before_run_;

  mutable std::mutex mutex_;  // Guards all below, and each grant's answer.
  Epoch epoch_;
  balancer::RunLease lease_;
  std::shared_ptr<Grant> grant_;
  MoveTotals totals_;
};

}  // namespace weft::namenode
