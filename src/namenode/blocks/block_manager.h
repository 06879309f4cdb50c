#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/result.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/hdfs.pb.h"
#include "namenode/blocks/block_row.h"
#include "namenode/blocks/inspection.h"
#include "weft/config.h"
#include "weft/tasks.pb.h"

namespace grpc {
class Service;
}

namespace weft::hadoop {
class DatanodeStorageReports;
}

namespace weft::namenode {

class Balancing;
struct BlockOverview;
class DataNodeLink;
class DataNodeSession;
class Tiering;

struct ClusterIdentity {
  std::string cluster_id;
  std::string pool_id;
  Epoch epoch;
};

struct PlacementRequest {
  BlockLayout layout;
  /// The room that each target needs: the file's block size.
  std::uint64_t block_bytes = 0;
  /// The writer's IP address. Empty asks for no local replica.
  std::string client_host;
  std::vector<std::string> excluded_uuids;
  /// `host:port` or `host`, by name or IP address.
  std::vector<std::string> favored_nodes;
  /// 0 for the default.
  std::uint32_t storage_policy_id = 0;
};

/// What DataNodes have reported of a block, as finalized at its stamp and length.
struct BlockReports {
  /// The block may become complete.
  bool sufficient = false;
  /// It is sufficient and no connected target is still to report.
  bool settled = false;
  BlockCrcs crcs;
};

struct ClusterStats {
  hadoop::GetFsStatsResponse fs;
  hadoop::GetFsReplicatedBlockStatsResponse replicated;
  hadoop::GetFsEcBlockGroupStatsResponse striped;
};

/// Of live DataNodes.
struct TopologyCounts {
  int data_nodes = 0;
  int racks = 0;
};

using TaskDone = std::function<void(Result<proto::TaskResult>)>;

/// Has them journaled, without waiting for that. What is lost on the way is learnt again.
using CrcRecorder = std::function<void(std::vector<LearntCrcs>)>;

/// Knows the DataNodes and where every replica is; places, repairs and reclaims blocks.
/// Thread-safe. Rows that are passed in may be planned ones: nothing is deleted on their word.
class BlockManager {
 public:
  /// Keeps replica rows in `directory`; it may be lost or removed at any restart. `catalog` and
  /// `clock` must outlive the result; the catalog is first used in Follow or Activate.
  static Result<std::unique_ptr<BlockManager>> Open(const Config& config,
                                                    const std::string& directory,
                                                    const BlockCatalog& catalog,
                                                    const Clock& clock);

  /// Stop the gRPC server first. Calls that are still parked are woken.
  virtual ~BlockManager() = default;

  // Roles. Call these from one thread at a time. DataNodes wait for the first Follow or Activate,
  // which also begins start-up safe mode; their sessions outlast every later one. The cluster and
  // the pool never change.

  /// Makes this a standby or an observer, whose catalog may lag the reports by any amount. Call it
  /// as soon as the identity is known, and on being deposed. No command is sent once it returns,
  /// and calls parked in AwaitReports are woken. Start-up ends while following, too.
  virtual Result<void> Follow(const std::string& cluster_id, const std::string& pool_id) = 0;

  /// Makes this the active. Call it once the catalog holds every committed edit; it waits for no
  /// DataNode. Deletions begin as disks report under the new epoch.
  virtual Result<void> Activate(const ClusterIdentity& identity) = 0;

  /// Call, while following, once the catalog shows a copied checkpoint's rows and issued ids.
  /// Catalog reads may fail during the swap. Start-up begins again if first reports are under way.
  virtual void CatalogReplaced() = 0;

  /// Call before the first Activate. `recorder` is called with no lock held.
  virtual void RecordCrcsWith(CrcRecorder recorder) = 0;

  /// For DataNodes to call.
  virtual grpc::Service& service() = 0;
  /// What that service does for each stream; see data_node_session.h.
  virtual std::unique_ptr<DataNodeSession> OpenSession(std::shared_ptr<DataNodeLink> link) = 0;

  // Writing.

  /// Replicas come in pipeline order, and may be fewer than asked for. A group gets its first
  /// indices, at least the data ones. With too few nodes the error (kIo) says why. Touches memory
  /// only, and changes nothing.
  virtual Result<std::vector<BlockTarget>> ChooseTargets(const PlacementRequest& request) = 0;

  /// Up to `count` targets, and at least one, to join `existing` ones: on other nodes, and in the
  /// racks that the block lacks. Otherwise as above.
  virtual Result<std::vector<BlockTarget>> ChooseAdditional(const PlacementRequest& request,
                                                            std::span<const BlockTarget> existing,
                                                            int count) = 0;

  /// Call when a new block's targets go to its writer. Counts `block_bytes` as taken on each, until
  /// it reports the block, BlocksChanged names it, or ten minutes pass.
  virtual void HoldRoom(const BlockRow& row, std::uint64_t block_bytes) = 0;

  /// A target that a client names in updatePipeline.
  /// An empty uuid, or Java's "null", gives a blank target; `disk_id` may be empty.
  virtual BlockTarget TargetOf(const std::string& node_uuid, const std::string& disk_id) const = 0;

  /// For addBlock: the row's targets in order, without blank ones.
  virtual hadoop::LocatedBlock LocateForWriter(const BlockRow& row, std::uint64_t offset) const = 0;

  /// For updateBlockForPipeline: as above, but a group has an entry at every index.
  virtual hadoop::LocatedBlock LocateForPipelineUpdate(const BlockRow& row) const = 0;

  /// Takes `row.length` as final, whatever the row's state.
  virtual Result<BlockReports> Reports(const BlockRow& row) const = 0;

  /// Returns at once. Calls `wake` once, on any thread, perhaps this one: when the reports are
  /// settled, when they have been sufficient for a short grace, or after `limit`. `wake` must not
  /// block. Park a call that is not `settled` once, then go by `sufficient`.
  virtual void AwaitReports(const BlockRow& row, Duration limit, std::function<void()> wake) = 0;

  /// Call once an edit that removed or changed these blocks' rows shows in the catalog.
  /// Returns at once; the active makes and deletes replicas to match in the background.
  /// A follower need not call it.
  virtual void BlocksChanged(std::span<const BlockId> ids) = 0;
  /// The same, once the catalog no longer keeps any block for a rollback.
  virtual void KeptBlocksReleased() = 0;

  /// Fills in the task's id and epoch, and sends it at once. Calls `done` once, on another thread
  /// and with no lock held; it must not block. It gets an error if the node has no stream, loses it
  /// or falls silent, or unless this NameNode stays the active.
  virtual void Assign(const std::string& node_uuid, proto::Task task, TaskDone done) = 0;

  // Reading.

  /// Live holders, nearest to `client_host` (an IP address) first. A follower that knows too few
  /// to read the block fails with kRetryOnActive, since their reports may be on the way. The
  /// active, outside safe mode, fails with kRetryLater while they are.
  virtual Result<hadoop::LocatedBlock> LocateForReader(const BlockRow& row, std::uint64_t offset,
                                                       const std::string& client_host) const = 0;

  /// One entry of reportBadBlocks. The replicas are offered only as a last resort, until their
  /// DataNodes have found them sound or they have been replaced.
  virtual Result<void> ReportBadBlock(const hadoop::LocatedBlock& block) = 0;

  virtual Result<BlockInspection> Inspect(const BlockRow& row) const = 0;
  /// Fails, saying why, while a block that looks lost may yet turn up.
  virtual Result<void> RequireAllHeardFrom() const = 0;

  // Safe mode.

  /// Cheap enough for every call.
  virtual bool InSafeMode() const = 0;
  /// Whether only a start-up of a few seconds ago holds it, so that a call does better to wait.
  virtual bool SafeModeMayEndSoon() const = 0;
  /// Whether something other than start-up holds it.
  virtual bool SafeModeNeedsOperator() const = 0;
  /// Why it is on and what ends it, in sentences to follow "Name node is in safe mode.".
  virtual std::string SafeModeTip() const = 0;
  virtual void EnterSafeMode() = 0;
  /// Fails with kSafeMode while DataNodes hold replicas that are newer than the namespace.
  virtual Result<void> LeaveSafeMode() = 0;
  /// The catalog's ids, raised to cover such replicas. Commit them as issued before ForceExit, or
  /// a new block could take the id of an old replica. That gives those replicas up.
  virtual IssuedIds NewestIds() const = 0;
  virtual void ForceExitSafeMode() = 0;

  /// Reads the hosts files and the rack table that `config` names, and acts on them. On failure
  /// nothing has changed. May wait for DNS.
  virtual Result<void> RefreshNodes(const Config& config) = 0;
  /// Whether the hosts files have any DataNode in decommission or maintenance.
  virtual bool AnyOutOfService() const = 0;

  // Reports.

  /// Current for a small namespace; a large one's block counts come from a background walk,
  /// and are -1 until this active has finished one.
  virtual Result<ClusterStats> Stats() = 0;
  virtual hadoop::DatanodeInfos DataNodeReport(hadoop::DatanodeReportType type) const = 0;
  virtual hadoop::DatanodeStorageReports StorageReports(hadoop::DatanodeReportType type) const = 0;
  virtual TopologyCounts Topology() const = 0;

  virtual Balancing& balancing() = 0;
  virtual Tiering& tiering() = 0;
  /// For monitoring; see overview.h. It reads no row and waits for no background work.
  virtual BlockOverview Overview() = 0;

  /// Does all the background work that is due now, instead of leaving it to the manager's thread.
  virtual void CatchUp() = 0;
};

}  // namespace weft::namenode
