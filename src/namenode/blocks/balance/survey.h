#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "balancer/cluster/host_set.h"
#include "namenode/blocks/balance/account.h"
#include "weft/balancer.pb.h"

namespace weft::namenode {

class Repairer;

/// The stores that take part in a run, as of one moment.
struct StoreSurvey {
  /// In the order of the levels.
  std::vector<std::shared_ptr<StoreAccount>> accounts;
  std::vector<balancer::Store> stores;
  balancer::Levels levels;
  /// Heartbeats show every move that has ended.
  bool settled = true;
  /// More may become possible: repair is using one of them, or DataNodes are reporting.
  bool held_up = false;
};

/// Keeps a run's accounts, and reads them. For one thread at a time.
class StoreSurveyor {
 public:
  StoreSurveyor(const BlockParts& parts, const Repairer& repairer,
                const proto::BalancingTerms& terms);

  /// Takes time in proportion to the number of disks.
  StoreSurvey Survey();

 private:
  class Choice {
   public:
    explicit Choice(const proto::NodeChoice& choice);
    bool Has(const RosterNode& node) const;

   private:
    balancer::HostSet only_;
    balancer::HostSet excepted_;
  };

  struct NodeAccounts {
    std::shared_ptr<MoveTraffic> traffic;
    std::map<hadoop::StorageType, std::shared_ptr<StoreAccount>> stores;
  };

  NodeAccounts& AccountsOf(const RosterNode& node);
  bool AwaitsReports(const std::vector<NodeRef>& nodes, Instant now);

  const BlockParts& parts_;
  const Repairer& repairer_;
  const proto::BalancingTerms& terms_;
  const Choice nodes_{terms_.nodes()};
  const Choice sources_{terms_.sources()};
  const Choice targets_{terms_.targets()};
  std::map<std::string, NodeAccounts> accounts_;  // By uuid.
  std::size_t unreported_disks_ = 0;
  Instant reports_awaited_until_;
};

}  // namespace weft::namenode
