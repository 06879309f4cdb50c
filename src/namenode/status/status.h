#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/monitor/disks.h"
#include "daemon/monitor/monitor.h"
#include "hadoop/hdfs.pb.h"
#include "namenode/audit/trail.h"
#include "namenode/blocks/balance/balancing.h"
#include "namenode/blocks/overview.h"
#include "namenode/namespace/namespace.h"

namespace weft::namenode {

/// By Role.
inline constexpr std::array<std::string_view, 4> kRoleNames = {"starting", "active", "standby",
                                                               "observer"};

/// A NameNode of the nameservice, as this one sees it.
struct NameNodeFigures {
  std::string id;
  Address address;
  /// Empty if the site files do not say.
  std::string http_address;
  bool self = false;
  /// Absent if it does not answer; the next two then say nothing.
  std::optional<Role> role{};
  std::uint64_t applied_txid = 0;
  /// Behind the one that had come furthest, as of its last answer.
  std::uint64_t lag = 0;
  std::string fault{};
};

struct VoterFigures {
  journal::Member member;
  /// Behind the voter that has come furthest. Absent while its place is not known.
  std::optional<std::uint64_t> lag{};
};

struct DataNodeFigures {
  static DataNodeFigures Of(const RosterNode& node, Instant now);

  /// Hadoop's words, as in `In Service`.
  std::string_view admin_state() const;
  Address address() const;

  hadoop::DatanodeInfo info;
  bool live = false;
  bool stale = false;
  /// Absent for a host that is listed but has never registered.
  std::optional<std::int64_t> silent_seconds{};
  std::string release{};
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  std::vector<monitor::DiskFigures> disks{};
  /// If it is leaving, and the active has walked its blocks.
  std::optional<BlocksToLeave> blocks_left{};
};

/// Sums over DataNodes.
struct DataNodeTotals {
  void Add(const DataNodeFigures& node);
  /// Live and dead.
  std::uint64_t InState(hadoop::DatanodeInfo::AdminState state) const {
    return live_by_state.at(state) + dead_by_state.at(state);
  }

  std::uint64_t live = 0;  ///< Stale ones too.
  std::uint64_t stale = 0;
  std::uint64_t dead = 0;
  std::array<std::uint64_t, hadoop::DatanodeInfo::AdminState_ARRAYSIZE> live_by_state{};
  std::array<std::uint64_t, hadoop::DatanodeInfo::AdminState_ARRAYSIZE> dead_by_state{};
  // Of the live ones.
  std::uint64_t failed_disks = 0;
  std::uint64_t stalled_disks = 0;
  std::uint64_t transfers = 0;
  /// Of the live ones in service.
  std::uint64_t non_dfs_bytes = 0;
};

/// What monitoring shows of a NameNode.
struct NameNodeStatus final : monitor::Status {
  void AddTo(monitor::Beans& beans) const override;
  void AddTo(monitor::Metrics& metrics) const override;

  const NameNodeFigures& self() const { return name_nodes.front(); }

  std::string nameservice;
  std::string cluster_id;
  std::string pool_id;
  Role role = Role::kStarting;
  Epoch term;
  TxId flushed;
  /// Why it is on; empty if it is off.
  std::string safe_mode;
  /// When the upgrade that is not finalized was prepared, or 0.
  std::int64_t upgrade_unix_ms = 0;
  NamespaceTotals totals;
  Leases::Counts leases;
  AuditCondition audit;
  /// This one first.
  std::vector<NameNodeFigures> name_nodes;
  /// Only the active knows them.
  std::vector<VoterFigures> journal_nodes;

  BlockOverview blocks;
  std::vector<DataNodeFigures> data_nodes;
  DataNodeTotals data_node_totals;
  BalancingProgress balancer;
};

void AddHadoopBeans(const NameNodeStatus& status, monitor::Beans& beans);
void AddWeftBeans(const NameNodeStatus& status, monitor::Beans& beans);

}  // namespace weft::namenode
