#include "namenode/blocks/block_manager.h"

#include <bitset>
#include <future>

#include "common/disk.h"
#include "common/log.h"
#include "ec/geometry.h"
#include "namenode/blocks/admin/node_admin.h"
#include "namenode/blocks/admin/node_report.h"
#include "namenode/blocks/cluster_stats.h"
#include "namenode/blocks/intake.h"
#include "namenode/blocks/overview.h"
#include "namenode/blocks/parts.h"
#include "namenode/blocks/placement.h"
#include "namenode/blocks/repair/inspect.h"
#include "namenode/blocks/session_service.h"
#include "namenode/blocks/upkeep.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::milliseconds kParkedCallTick{50};

// A reader names an internal block by its own id, or by its group and an index for each location.
BlockId AccusedReplicaId(const hadoop::LocatedBlock& block, int location) {
  const BlockId id(static_cast<std::int64_t>(block.b().block_id()));
  if (!ec::IsStriped(id) || location >= std::ssize(block.block_indices())) return id;
  const auto index = static_cast<std::uint8_t>(block.block_indices()[location]);
  return ec::InternalBlockId(ec::GroupOf(id), index % ec::kMaxWidth);
}

bool LocatesEnough(const BlockRow& row, const hadoop::LocatedBlock& located) {
  if (located.locs().empty()) return false;
  std::bitset<ec::kMaxWidth> indices;
  for (const unsigned char index : located.block_indices()) indices.set(index);
  return !row.layout.policy || static_cast<int>(indices.count()) >= PiecesToRead(row);
}

class BlockManagerImpl final : public BlockManager {
 public:
  BlockManagerImpl(const BlockSettings& settings, const BlockCatalog& catalog, const Clock& clock,
                   std::unique_ptr<RackMap> racks, std::unique_ptr<ReplicaTable> table)
      : parts_{.settings = settings,
               .catalog = catalog,
               .clock = clock,
               .racks = std::move(racks),
               .table = std::move(table)} {}

  Result<void> Follow(const std::string& cluster_id, const std::string& pool_id) override {
    RETURN_IF_ERROR(Assume({.cluster_id = cluster_id, .pool_id = pool_id}));
    parts_.parked.WakeAll();
    return {};
  }

  Result<void> Activate(const ClusterIdentity& identity) override {
    INVARIANT(identity.epoch != Epoch(), "an active NameNode has no epoch");
    return Assume(identity);
  }

  void CatalogReplaced() override {
    upkeep_.ForgetCatalog();
    // Start-up may have ended on the old catalog, whose blocks the stored rows covered.
    if (parts_.roster.ExpectsReports()) parts_.safe_mode.BeginStartup();
  }

  void RecordCrcsWith(CrcRecorder recorder) override {
    upkeep_.RecordCrcsWith(std::move(recorder));
  }

  grpc::Service& service() override { return *service_; }

  std::unique_ptr<DataNodeSession> OpenSession(std::shared_ptr<DataNodeLink> link) override {
    return NewIntake(parts_, upkeep_, std::move(link));
  }

  Result<std::vector<BlockTarget>> ChooseTargets(const PlacementRequest& request) override {
    return PlaceBlock(request, ContextOf(request));
  }

  Result<std::vector<BlockTarget>> ChooseAdditional(const PlacementRequest& request,
                                                    std::span<const BlockTarget> existing,
                                                    int count) override {
    Addition addition{.count = count};
    for (const BlockTarget& target : existing) {
      if (NodeRef node = parts_.roster.Find(target.node_uuid)) {
        if (const RosterDisk* disk = node->FindDisk(target.disk_id)) ++addition.held[disk->type];
        addition.existing.push_back(std::move(node));
      }
    }
    return PlaceMore(request, ContextOf(request), addition);
  }

  void HoldRoom(const BlockRow& row, std::uint64_t block_bytes) override {
    parts_.held_room.Hold(row, block_bytes);
    parts_.roster.NoteWriter(row.targets);
  }

  BlockTarget TargetOf(const std::string& node_uuid, const std::string& disk_id) const override {
    if (node_uuid.empty() || node_uuid == kNoNodeUuid) return {};
    const NodeRef node = parts_.roster.Find(node_uuid);
    if (disk_id.empty() && node && !node->disks.empty()) {
      return {.node_uuid = node_uuid, .disk_id = node->disks.front().usage.disk_id()};
    }
    return {.node_uuid = node_uuid, .disk_id = disk_id};
  }

  hadoop::LocatedBlock LocateForWriter(const BlockRow& row, std::uint64_t offset) const override {
    return parts_.locator.ForWriter(row, offset);
  }

  hadoop::LocatedBlock LocateForPipelineUpdate(const BlockRow& row) const override {
    return parts_.locator.ForPipelineUpdate(row);
  }

  Result<BlockReports> Reports(const BlockRow& row) const override {
    return parts_.holders.Reports(row);
  }

  void AwaitReports(const BlockRow& row, Duration limit, std::function<void()> wake) override {
    parts_.parked.Park(row, limit, std::move(wake));
  }

  void BlocksChanged(std::span<const BlockId> ids) override {
    if (!parts_.leading) return;
    for (const BlockId id : ids) parts_.held_room.Release(id);
    parts_.reclaimer.Suspect(ids);
  }

  void KeptBlocksReleased() override { parts_.reclaimer.SuspectAll(); }

  void Assign(const std::string& node_uuid, proto::Task task, TaskDone done) override {
    TaskDone answer = [this, done = std::move(done)](Result<proto::TaskResult> result) {
      Answer([done, result = std::move(result)] { done(result); });
    };
    const NodeRef node = parts_.roster.Find(node_uuid);
    if (!node || !node->registration) {
      answer(Fail(Code::kUnreachable, "DataNode {} is not connected", node_uuid));
      return;
    }
    node->registration->QueueTask(std::move(task), std::move(answer));
    node->registration->SendTasks();
  }

  Result<hadoop::LocatedBlock> LocateForReader(const BlockRow& row, std::uint64_t offset,
                                               const std::string& client_host) const override {
    auto located = parts_.locator.ForReader(row, offset, client_host, RackOfClient(client_host));
    if (!located || LocatesEnough(row, *located)) return located;
    if (!parts_.leading) {
      return Fail(Code::kRetryOnActive, "this NameNode knows too few locations of blk_{}", row.id);
    }
    if (parts_.safe_mode.on()) return located;  // The caller then has a reason to give.
    if (row.state != BlockState::kComplete) {
      // Without a location, readers would take flushed bytes for none. A group has no such bytes.
      return row.layout.policy ? *located : parts_.locator.AtUnknownTarget(row, offset);
    }
    ASSIGN_OR_RETURN(const bool awaited, parts_.holders.MayHearOfMore(row));
    if (!awaited) return located;
    return Fail(Code::kRetryLater,
                "too few locations of blk_{} are known yet, and DataNodes are still reporting",
                row.id);
  }

  Result<void> ReportBadBlock(const hadoop::LocatedBlock& block) override {
    if (block.b().pool_id() != parts_.roster.pool_id()) {
      return Fail(Code::kInvalidArgument, "the block is not in this NameNode's pool, {}",
                  parts_.roster.pool_id());
    }
    for (int i = 0; i < block.locs_size(); ++i) {
      const NodeRef node = parts_.roster.Find(block.locs(i).id().datanode_uuid());
      if (!node) continue;
      const BlockId id = AccusedReplicaId(block, i);
      LogWarning("a reader reports blk_{} as corrupt on DataNode {}:{}", id, node->hello.ip(),
                 node->hello.transfer_port());
      for (const RosterDisk& disk : node->disks) {
        RETURN_IF_ERROR(
            parts_.table->Accuse(disk.number, id, GenerationStamp(block.b().generation_stamp())));
      }
      if (parts_.leading) upkeep_.NoteDamage(RowIdOf(id));
    }
    return {};
  }

  Result<BlockInspection> Inspect(const BlockRow& row) const override {
    return InspectBlock(parts_, row);
  }

  Result<void> RequireAllHeardFrom() const override { return RequireAllReports(parts_, opened_); }

  bool InSafeMode() const override { return parts_.safe_mode.on(); }
  bool SafeModeMayEndSoon() const override { return parts_.safe_mode.MayEndSoon(); }
  bool SafeModeNeedsOperator() const override { return parts_.safe_mode.NeedsOperator(); }
  std::string SafeModeTip() const override { return parts_.safe_mode.Tip(); }

  void EnterSafeMode() override {
    parts_.safe_mode.Enter();
    upkeep_.AwaitSlice();  // No deletion is sent once this returns.
  }

  Result<void> LeaveSafeMode() override { return parts_.safe_mode.Leave(); }

  IssuedIds NewestIds() const override {
    return parts_.safe_mode.RaiseToCoverFuture(parts_.catalog.Issued());
  }

  void ForceExitSafeMode() override {
    parts_.safe_mode.ForceExit();
    parts_.reclaimer.SuspectAll();
  }

  Result<void> RefreshNodes(const Config& config) override { return admin_.Refresh(config); }
  bool AnyOutOfService() const override { return parts_.roster.AnyOutOfService(); }

  Result<ClusterStats> Stats() override {
    ASSIGN_OR_RETURN(const CensusCounts blocks, upkeep_.Counts());
    return SummarizeCluster(NodesOfType(hadoop::LIVE), blocks, parts_.safe_mode.future_replicas());
  }

  hadoop::DatanodeInfos DataNodeReport(hadoop::DatanodeReportType type) const override {
    return ReportDataNodes(parts_.roster, type, parts_.clock);
  }

  hadoop::DatanodeStorageReports StorageReports(hadoop::DatanodeReportType type) const override {
    return ReportStorage(parts_.roster, type, parts_.clock);
  }

  TopologyCounts Topology() const override { return parts_.roster.CountLive(); }

  Balancing& balancing() override { return upkeep_.balancing(); }

  Tiering& tiering() override { return upkeep_.tiering(); }

  BlockOverview Overview() override {
    const CensusCounts census = upkeep_.LatestCounts();
    return {.now = parts_.clock.Now(),
            .nodes = NodesInReport(parts_.roster, hadoop::ALL, parts_.clock),
            .census = census,
            .stats = SummarizeCluster(NodesOfType(hadoop::LIVE), census,
                                      parts_.safe_mode.future_replicas()),
            .repair = upkeep_.repair_progress(),
            .leaving = admin_.Leaving(),
            .default_replication = parts_.settings.default_replication};
  }

  void CatchUp() override {
    upkeep_.CatchUp();
    if (admin_.CatchUp()) upkeep_.CatchUp();
    parts_.parked.WakeOverdue();
    const auto answered = std::make_shared<std::promise<void>>();
    Answer([answered] { answered->set_value(); });
    answered->get_future().wait();
  }

 private:
  void Answer(const std::function<void()>& call) {
    if (!answers_.TrySubmit(call)) call();  // The host has no thread to give.
  }

  PlacementContext ContextOf(const PlacementRequest& request) const {
    return {.nodes = parts_.roster.All(),
            .now = parts_.clock.Now(),
            .held = parts_.held_room,
            .client_rack = RackOfClient(request.client_host),
            .min_replication = parts_.settings.min_replication,
            .policy = &parts_.policies.ById(request.storage_policy_id, request.layout)};
  }

  Result<void> Assume(const ClusterIdentity& identity) {
    if (parts_.roster.pool_id().empty()) {
      RETURN_IF_ERROR(parts_.table->Claim(identity.pool_id));
      RETURN_IF_ERROR(parts_.roster.Load());
    }
    upkeep_.Assume(identity);
    return {};
  }

  std::string RackOfClient(const std::string& ip) const {
    std::optional<std::string> rack = parts_.roster.RackAt(ip);
    return rack ? *std::move(rack) : parts_.racks->RackOfClient(ip);
  }

  std::vector<NodeRef> NodesOfType(hadoop::DatanodeReportType type) const {
    const Instant now = parts_.clock.Now();
    std::vector<NodeRef> nodes = parts_.roster.All();
    std::erase_if(nodes, [&](const NodeRef& node) {
      return type != hadoop::ALL && type != (node->LiveAt(now) ? hadoop::LIVE : hadoop::DEAD);
    });
    return nodes;
  }

  BlockParts parts_;
  const Instant opened_ = parts_.clock.Now();
  Upkeep upkeep_{parts_};
  NodeAdmin admin_{parts_, upkeep_};
  PeriodicTask deadlines_{"parked-calls", kParkedCallTick, [this] { parts_.parked.WakeOverdue(); }};
  const std::shared_ptr<grpc::Service> service_ = NewSessionService(*this);
  // Tasks end under locks that their callers' next steps may need.
  ThreadPool answers_{"task-answers", 1, kMaxDataNodes* kMaxUnansweredTasks};
};

}  // namespace

Result<std::unique_ptr<BlockManager>> BlockManager::Open(const Config& config,
                                                         const std::string& directory,
                                                         const BlockCatalog& catalog,
                                                         const Clock& clock) {
  ASSIGN_OR_RETURN(const BlockSettings settings, BlockSettings::From(config));
  ASSIGN_OR_RETURN(auto racks, RackMap::From(config));
  RETURN_IF_ERROR(LocalDisk().CreateDirectories(directory));
  ASSIGN_OR_RETURN(auto table, ReplicaTable::Open(directory, settings.table_memory_bytes));
  auto manager = std::make_unique<BlockManagerImpl>(settings, catalog, clock, std::move(racks),
                                                    std::move(table));
  RETURN_IF_ERROR(manager->RefreshNodes(config));
  return manager;
}

}  // namespace weft::namenode
