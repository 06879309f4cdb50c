#include "datanode/store/replica_store.h"

#include <algorithm>
#include <atomic>

#include "common/site.h"
#include "common/text.h"
#include "daemon/memory.h"
#include "datanode/store/identity.h"
#include "datanode/store/together.h"
#include "datanode/store/volume.h"

namespace weft::datanode {
namespace {

/// Runs `step` for each of `count` disks, at once.
Result<void> OnEachDisk(std::size_t count, const std::function<Result<void>(std::size_t)>& step) {
  ThreadPool helpers("disk-open", count, count);
  std::vector<DiskStep> steps;
  steps.reserve(count);
  for (std::size_t i = 0; i < count; ++i) steps.emplace_back([&step, i] { return step(i); });
  return RunTogether(helpers, std::move(steps));
}

BlockKey BlockNamed(const ReplicaName& name) { return {name.pool, name.id}; }

class LocalReplicaStore final : public ReplicaStore {
 public:
  explicit LocalReplicaStore(std::unique_ptr<NodeIdentity> identity)
      : identity_(std::move(identity)) {}

  Result<void> OpenVolumes(Disk& disk, const std::vector<StorageDirectory>& configured,
                           std::uint64_t reserved_bytes, std::size_t memory_bytes) {
    const auto& directories = identity_->directories();
    const std::size_t count = directories.size();
    // The index, then the identity, then the rest: so a crash while formatting is told from a loss.
    std::vector<std::unique_ptr<ReplicaIndex>> indexes(count);
    const auto open_index = [&](std::size_t i) -> Result<void> {
      const std::string path = directories[i].path + "/index";
      Ballast(disk, directories[i].path).DropIfFull();
      if (directories[i].is_new) RETURN_IF_ERROR(disk.CreateDirectories(path));
      ASSIGN_OR_RETURN(indexes[i], ReplicaIndex::Open(path, directories[i].is_new, memory_bytes));
      return {};
    };
    RETURN_IF_ERROR(OnEachDisk(count, open_index));
    RETURN_IF_ERROR(identity_->Save());
    volumes_.resize(count);
    return OnEachDisk(count, [&](std::size_t i) -> Result<void> {
      const Volume::Settings settings{.directory = directories[i].path,
                                      .disk_id = directories[i].disk_id,
                                      .storage_type = configured[i].type,
                                      .reserved_bytes = reserved_bytes};
      ASSIGN_OR_RETURN(volumes_[i], Volume::Open(disk, settings, std::move(indexes[i]), commons_));
      return {};
    });
  }

  const std::string& uuid() const override { return identity_->uuid(); }
  std::string cluster_id() const override { return identity_->cluster_id(); }
  Result<void> Join(const std::string& cluster_id) override { return identity_->Join(cluster_id); }
  Result<void> AcceptEpoch(const std::string& pool, Epoch epoch) override {
    return identity_->AcceptEpoch(pool, epoch);
  }

  void SetListener(ChangeListener listener) override {
    const std::scoped_lock lock(commons_.listener_mutex);
    commons_.listener = std::move(listener);
  }

  Result<std::unique_ptr<ReplicaWriter>> Create(NewReplica request) override {
    RETURN_IF_ERROR(CheckPoolName(request.name.pool));
    const BlockKey block = BlockNamed(request.name);
    const auto held = commons_.locks.Lock(block);
    ASSIGN_OR_RETURN(const auto existing, FindNewest(block));
    if (existing && (!existing->open || existing->row.stamp >= request.name.stamp)) {
      return Fail(Code::kAlreadyExists, "blk_{} already exists here, under generation stamp {}",
                  block.id, existing->row.stamp);
    }
    ASSIGN_OR_RETURN(Volume* const volume, Choose(request));
    if (existing) RETURN_IF_ERROR(existing->volume->Delete({{block, existing->row.stamp}}));
    return volume->Create(std::move(request));
  }

  Result<std::unique_ptr<ReplicaWriter>> Reopen(Reopening request) override {
    const auto held = commons_.locks.Lock(BlockNamed(request.name));
    ASSIGN_OR_RETURN(const Volume::Found found, FindToRestamp(request));
    if (!found.open && request.new_stamp == found.row.stamp) {
      return Fail(Code::kInvalidArgument, "blk_{} is already finalized under generation stamp {}",
                  request.name.id, found.row.stamp);
    }
    return found.volume->Reopen(found, std::move(request));
  }

  Result<ReplicaInfo> RecoverClose(Reopening request) override {
    const auto held = commons_.locks.Lock(BlockNamed(request.name));
    ASSIGN_OR_RETURN(const Volume::Found found, FindToRestamp(request));
    return found.volume->RecoverClose(found, request);
  }

  Result<std::unique_ptr<ReplicaReader>> Read(const ReplicaName& name) override {
    const BlockKey block = BlockNamed(name);
    const auto held = commons_.locks.Lock(block);
    // Memory first, so that asking a slow disk about a block it lacks is the exception.
    for (const auto& volume : volumes_) {
      const auto found = volume->FindInMemory(block);
      if (found && found->row.stamp >= name.stamp) return volume->Read(block, *found);
    }
    ASSIGN_OR_RETURN(const Volume::Found found, FindCurrent(name));
    return found.volume->Read(block, found);
  }

  Result<void> Delete(const std::string& disk_id, const std::vector<ReplicaName>& names) override {
    ASSIGN_OR_RETURN(Volume* const volume, VolumeWithId(disk_id));
    std::map<BlockKey, GenerationStamp> stamps;
    std::set<BlockKey> blocks;
    for (const ReplicaName& name : names) {
      GenerationStamp& stamp = stamps[*blocks.insert(BlockNamed(name)).first];
      stamp = std::max(stamp, name.stamp);
    }
    const auto held = commons_.locks.LockAll(std::move(blocks));
    return volume->Delete(stamps);
  }

  Result<std::vector<ReplicaInfo>> List(const std::string& disk_id, const std::string& pool,
                                        std::optional<BlockId> after, std::size_t limit) override {
    ASSIGN_OR_RETURN(Volume* const volume, VolumeWithId(disk_id));
    return volume->List(pool, after, limit);
  }

  Result<std::optional<BlockId>> HighestId(const std::string& disk_id, const std::string& pool,
                                           BlockId at_most) override {
    ASSIGN_OR_RETURN(Volume* const volume, VolumeWithId(disk_id));
    return volume->HighestId(pool, at_most);
  }

  std::vector<DiskUsage> Usage() override {
    std::vector<DiskUsage> usage;
    usage.reserve(volumes_.size());
    for (const auto& volume : volumes_) usage.push_back(volume->Usage());
    return usage;
  }

 private:
  Result<Volume*> VolumeWithId(const std::string& disk_id) const {
    for (const auto& volume : volumes_) {
      if (volume->disk_id() == disk_id) return volume.get();
    }
    return Fail(Code::kNotFound, "this DataNode has no disk {}", Printable(disk_id));
  }

  Result<Volume*> Choose(const NewReplica& request) {
    const auto room = [](const Volume& volume) {
      const auto figures = volume.space().Measure();
      return figures ? figures->remaining_bytes : 0;
    };
    const std::uint64_t wanted = std::max<std::uint64_t>(request.size_hint, 1);
    if (!request.disk_id.empty()) {
      const auto preferred = VolumeWithId(request.disk_id);
      if (preferred && room(**preferred) >= wanted) return *preferred;
    }
    // The hint is usually a whole block, far more than will come, so it is no reason to refuse.
    Volume* roomiest = nullptr;
    std::uint64_t most_room = 0;
    const std::size_t first = turn_++;
    for (std::size_t skipped = 0; skipped < volumes_.size(); ++skipped) {
      Volume* const volume = volumes_[(first + skipped) % volumes_.size()].get();
      const std::uint64_t bytes = room(*volume);
      if (bytes >= wanted) {
        turn_ += skipped;
        return volume;
      }
      if (bytes > most_room) std::tie(roomiest, most_room) = std::pair(volume, bytes);
    }
    if (roomiest) return roomiest;
    const SpaceBudget& space = volumes_.front()->space();
    RETURN_IF_ERROR(space.Measure());
    if (volumes_.size() == 1) return space.Full();
    return Fail(Code::kNoSpace, "{}, and no other disk has room", space.Full().message());
  }

  /// A disk that was away for a while can bring a second replica. A disk that cannot be read
  /// matters only if no other has the block.
  Result<std::optional<Volume::Found>> FindNewest(const BlockKey& block) const {
    std::optional<Volume::Found> newest;
    std::optional<Error> failure;
    for (const auto& volume : volumes_) {
      auto found = volume->Find(block);
      if (!found) {
        failure = found.error();
      } else if (*found && (!newest || (*found)->row.stamp > newest->row.stamp)) {
        newest = *std::move(found);
      }
    }
    if (!newest && failure) return *failure;
    return newest;
  }

  Result<Volume::Found> FindCurrent(const ReplicaName& name) const {
    ASSIGN_OR_RETURN(auto found, FindNewest(BlockNamed(name)));
    if (!found) return Fail(Code::kReplicaNotFound, "no replica of blk_{} is here", name.id);
    if (found->row.stamp < name.stamp) {
      return Fail(Code::kReplicaNotFound,
                  "the replica of blk_{} is stale: its generation stamp is {}, not {}", name.id,
                  found->row.stamp, name.stamp);
    }
    return *std::move(found);
  }

  Result<Volume::Found> FindToRestamp(const Reopening& request) const {
    ASSIGN_OR_RETURN(Volume::Found found, FindCurrent(request.name));
    if (request.new_stamp < found.row.stamp) {
      return Fail(Code::kInvalidArgument, "blk_{} cannot go back from generation stamp {} to {}",
                  request.name.id, found.row.stamp, request.new_stamp);
    }
    return found;
  }

  const std::unique_ptr<NodeIdentity> identity_;
  VolumeCommons commons_;
  std::vector<std::unique_ptr<Volume>> volumes_;
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace

Result<std::unique_ptr<ReplicaStore>> ReplicaStore::Open(const Config& config, Disk& disk) {
  ASSIGN_OR_RETURN(const auto configured,
                   StorageDirectories(config, "dfs.datanode.data.dir", "data"));
  ASSIGN_OR_RETURN(const auto reserved_bytes, config.GetBytes("dfs.datanode.du.reserved", 0));
  std::vector<std::string> paths;
  paths.reserve(configured.size());
  for (const StorageDirectory& directory : configured) paths.push_back(directory.path);
  ASSIGN_OR_RETURN(auto identity, NodeIdentity::Claim(disk, paths));
  auto store = std::make_unique<LocalReplicaStore>(std::move(identity));
  ASSIGN_OR_RETURN(const std::size_t index_bytes, IndexMemoryBytes(config, paths.size()));
  RETURN_IF_ERROR(store->OpenVolumes(disk, configured, reserved_bytes, index_bytes));
  return store;
}

}  // namespace weft::datanode
