#include "datanode/store/replica_store.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "datanode/store/errand.h"
#include "datanode/store/move_batch.h"
#include "datanode/store/replacement.h"

namespace weft::datanode {
namespace {

/// How long a client's call waits for a stalling disk that may hold its replica.
constexpr std::chrono::seconds kLookupPatience(10);

Error StampGoesBack(const Volume::Found& found, GenerationStamp stamp) {
  return Fail(Code::kInvalidArgument, "blk_{} cannot go back from generation stamp {} to {}",
              found.block.id, found.row.stamp, stamp);
}

class LocalReplicaStore final : public ReplicaStore {
 public:
  explicit LocalReplicaStore(std::unique_ptr<DiskSet> disks)
      : disks_(std::move(disks)), locks_(disks_->commons().locks) {}

  const std::string& uuid() const override { return disks_->identity().uuid(); }
  std::string cluster_id() const override { return disks_->identity().cluster_id(); }
  Result<void> Join(const std::string& cluster_id) override {
    return disks_->identity().Join(cluster_id);
  }
  Result<void> AcceptEpoch(const std::string& pool, Epoch epoch) override {
    return disks_->identity().AcceptEpoch(pool, epoch);
  }

  void SetListener(ChangeListener listener) override {
    const std::scoped_lock lock(disks_->commons().listener_mutex);
    disks_->commons().listener = std::move(listener);
  }
  void SetDiskListener(DiskListener listener) override {
    disks_->SetDiskListener(std::move(listener));
  }
  Result<void> SetDirectories(const std::string& directories) override {
    return disks_->SetDirectories(directories);
  }

  Result<std::unique_ptr<ReplicaWriter>> Create(NewReplica request) override {
    RETURN_IF_ERROR(CheckPoolName(request.name.pool));
    const BlockKey block = KeyOfBlock(request.name);
    auto held = locks_.Lock(block);
    const Sightings seen = Sight(*disks_, block);
    return request.temporary ? CreateTemporary(std::move(request), seen, held)
                             : CreateVisible(std::move(request), seen, held);
  }

  Result<std::unique_ptr<ReplicaWriter>> Reopen(Reopening request) override {
    const auto reopen = [&](const Volume::Found& found) -> Result<std::unique_ptr<ReplicaWriter>> {
      RETURN_IF_ERROR(CheckRestamp(found, request.new_stamp));
      if (request.exact_length && found.open) {
        return Fail(Code::kInvalidArgument,
                    "blk_{} cannot be appended to: it is not finalized here", found.block.id);
      }
      if (!request.exact_length && !found.open && request.new_stamp == found.row.stamp) {
        return Fail(Code::kInvalidArgument, "blk_{} is already finalized under generation stamp {}",
                    found.block.id, found.row.stamp);
      }
      ASSIGN_OR_RETURN(auto writer, found.volume->Reopen(found, std::move(request)));
      return writer;
    };
    return WithReplica(request.name, std::nullopt, reopen);
  }

  Result<ReplicaInfo> RecoverClose(Reopening request) override {
    return WithReplica(request.name, std::nullopt,
                       [&](const Volume::Found& found) -> Result<ReplicaInfo> {
                         RETURN_IF_ERROR(CheckRestamp(found, request.new_stamp));
                         return found.volume->RecoverClose(found, request);
                       });
  }

  Result<std::optional<FencedReplica>> Fence(const ReplicaName& name,
                                             GenerationStamp recovery) override {
    RETURN_IF_ERROR(CheckPoolName(name.pool));
    const BlockKey block = KeyOfBlock(name);
    RETURN_IF_ERROR(locks_.AwaitUnlessStalling(block));
    auto held = locks_.Lock(block);
    const Sightings seen = Sight(*disks_, block);
    if (!seen.replicas.empty() && seen.replicas.front().row.stamp > recovery) {
      return StampGoesBack(seen.replicas.front(), recovery);
    }
    RETURN_IF_ERROR(fences_.Raise(name, recovery));
    std::optional<FencedReplica> current;
    for (const Volume::Found& found : seen.replicas) {
      RETURN_IF_ERROR(held.Use(found.volume->health()));
      Result<FencedReplica> fenced = found.volume->Fence(found);
      if (current || found.row.stamp < name.stamp) continue;
      ASSIGN_OR_RETURN(current, std::move(fenced));
    }
    // To say that there is none could have the block dropped.
    if (!current && !seen.unanswered.empty()) return seen.unanswered.front().second;
    return current;
  }

  Result<ReplicaInfo> Settle(const ReplicaName& name, std::uint64_t length,
                             OnDamage on_damage) override {
    RETURN_IF_ERROR(locks_.AwaitUnlessStalling(KeyOfBlock(name)));
    const ReplicaName any_stamp{.pool = name.pool, .id = name.id, .stamp = {}};
    return WithReplica(
        any_stamp, std::nullopt, [&](const Volume::Found& found) -> Result<ReplicaInfo> {
          if (found.row.stamp > name.stamp) return StampGoesBack(found, name.stamp);
          ASSIGN_OR_RETURN(const auto oldest, fences_.StampFencedBy(found.block, name.stamp));
          if (found.row.stamp < oldest) return StaleReplica(found, oldest);
          if (found.row.stamp == name.stamp && !found.open && found.row.content.length != length) {
            return Fail(Code::kInvalidArgument,
                        "recovery {} has already settled blk_{} at {} bytes", name.stamp, name.id,
                        found.row.content.length);
          }
          return found.volume->Settle(found, name.stamp, length, on_damage);
        });
  }

  Result<std::unique_ptr<ReplicaReader>> Read(const ReplicaName& name) override {
    return WithReplica(name, name.stamp,
                       [](const Volume::Found& found) { return found.volume->Read(found); });
  }

  Result<std::string> DiskOf(const ReplicaName& name) override {
    return WithReplica(name, name.stamp, [](const Volume::Found& found) -> Result<std::string> {
      return found.volume->disk_id();
    });
  }

  Result<void> Delete(const std::string& disk_id, const std::vector<ReplicaName>& names) override {
    ASSIGN_OR_RETURN(const auto volume, disks_->WithId(disk_id));
    std::map<BlockKey, GenerationStamp> stamps;
    std::set<BlockKey> blocks;
    for (const ReplicaName& name : names) {
      GenerationStamp& stamp = stamps[*blocks.insert(KeyOfBlock(name)).first];
      stamp = std::max(stamp, name.stamp);
    }
    const auto held = locks_.LockAll(std::move(blocks), volume->health());
    return volume->Delete(stamps);
  }

  Result<std::shared_ptr<MoveBatch>> BeginMove(const std::string& from_disk_id,
                                               const std::string& to_disk_id) override {
    ASSIGN_OR_RETURN(auto from, disks_->WithId(from_disk_id));
    ASSIGN_OR_RETURN(auto to, disks_->WithId(to_disk_id));
    if (from == to) return Fail(Code::kInvalidArgument, "{} is both ends of a move", to_disk_id);
    return std::make_shared<MoveBatch>(*disks_, std::move(from), std::move(to));
  }

  Result<std::vector<ReplicaInfo>> List(const std::string& disk_id, const std::string& pool,
                                        std::optional<BlockId> after, std::size_t limit) override {
    ASSIGN_OR_RETURN(const auto volume, disks_->WithId(disk_id));
    const auto list = [volume, pool, after, limit] { return volume->List(pool, after, limit); };
    return Errand<std::vector<ReplicaInfo>>(volume->health(), list).Take(Patience::kUnlessStalling);
  }

  Result<std::optional<BlockId>> HighestId(const std::string& disk_id, const std::string& pool,
                                           BlockId at_most) override {
    ASSIGN_OR_RETURN(const auto volume, disks_->WithId(disk_id));
    const auto find = [volume, pool, at_most] { return volume->HighestId(pool, at_most); };
    return Errand<std::optional<BlockId>>(volume->health(), find).Take(Patience::kUnlessStalling);
  }

  std::vector<DiskUsage> Usage() override {
    MeasureSpace(*disks_->volumes());
    std::vector<DiskUsage> usage;
    for (const auto volumes = disks_->volumes(); const auto& volume : *volumes)
      usage.push_back(volume->Usage());
    return usage;
  }

  std::vector<DiskStatus> Statuses() const override { return disks_->Statuses(); }

 private:
  /// Calls `use` with the replica, under the block's lock.
  template <typename Use>
  std::invoke_result_t<Use, Volume::Found> WithReplica(const ReplicaName& name,
                                                       std::optional<GenerationStamp> enough,
                                                       const Use& use) {
    const BlockKey block = KeyOfBlock(name);
    const auto deadline = std::chrono::steady_clock::now() + kLookupPatience;
    while (true) {
      Result<void> ready = locks_.AwaitUnlessStalling(block);
      if (ready) {
        auto held = locks_.Lock(block);
        const Result<Volume::Found> found = Sight(*disks_, block, enough).Current(name);
        ready = found ? found->volume->health()->RequireRoomForCall() : found.error();
        if (ready) ready = held.Use(found->volume->health());
        if (ready) return use(*found);
      }
      if (ready.error().code() != Code::kRetryLater ||
          std::chrono::steady_clock::now() >= deadline) {
        return ready.error();
      }
      std::this_thread::sleep_for(DiskHealth::kTick);
    }
  }

  Result<void> CheckRestamp(const Volume::Found& found, GenerationStamp stamp) {
    if (stamp < found.row.stamp) return StampGoesBack(found, stamp);
    return fences_.Admit(found.block, stamp);
  }

  Result<std::unique_ptr<ReplicaWriter>> CreateVisible(NewReplica request, const Sightings& seen,
                                                       BlockLocks::Held& held) {
    const BlockKey block = KeyOfBlock(request.name);
    RETURN_IF_ERROR(fences_.Admit(block, request.name.stamp));
    for (const Volume::Found& old : seen.replicas) {
      if (old.open && old.row.stamp < request.name.stamp) continue;
      return Fail(Code::kAlreadyExists, "blk_{} already exists here, under generation stamp {}",
                  block.id, old.row.stamp);
    }
    ASSIGN_OR_RETURN(const auto volume, ChooseVolume(*disks_, request, turn_));
    RETURN_IF_ERROR(seen.RequireAnswerOf(*volume));
    for (const Volume::Found& old : seen.replicas) {
      RETURN_IF_ERROR(held.Use(old.volume->health()));
      RETURN_IF_ERROR(old.volume->Delete({{block, old.row.stamp}}));
    }
    RETURN_IF_ERROR(held.Use(volume->health()));
    ASSIGN_OR_RETURN(auto writer, volume->Create(std::move(request)));
    return writer;
  }

  Result<std::unique_ptr<ReplicaWriter>> CreateTemporary(NewReplica request, const Sightings& seen,
                                                         BlockLocks::Held& held) {
    ASSIGN_OR_RETURN(const auto replacement,
                     Replacement::Begin(*disks_, fences_, seen, request.name.stamp));
    ASSIGN_OR_RETURN(const auto volume, ChooseVolume(*disks_, request, turn_));
    RETURN_IF_ERROR(held.Use(volume->health()));
    ASSIGN_OR_RETURN(auto writer, volume->Create(std::move(request)));
    writer->SetInstaller(replacement);
    return writer;
  }

  const std::unique_ptr<DiskSet> disks_;
  BlockLocks& locks_;
  Fences fences_{SystemClock()};
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace

Result<std::unique_ptr<ReplicaStore>> ReplicaStore::Open(const Config& config, Disk& disk) {
  ASSIGN_OR_RETURN(auto disks, DiskSet::Open(config, disk));
  return std::make_unique<LocalReplicaStore>(std::move(disks));
}

}  // namespace weft::datanode
