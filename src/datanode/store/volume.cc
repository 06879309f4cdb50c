// A volume's start, and what it holds. volume_changes.cc changes that.
#include "datanode/store/volume.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "common/host.h"
#include "datanode/store/errand.h"
#include "datanode/store/identity.h"
#include "datanode/store/set_aside.h"

namespace weft::datanode {
namespace {

/// More than an index needs to flush its write buffers.
constexpr std::uint64_t kRoomForAnyIndex = 64 * kMiB;

Result<void> ProbeFiles(MonitoredDisk& disk) {
  const std::string& directory = disk.directory();
  // These are gone if the disk has been unmounted or wiped.
  RETURN_IF_ERROR(ReadWholeFile(disk, IdentityPath(directory)));
  for (const char* folder : DiskParts::kFolders) {
    RETURN_IF_ERROR(disk.SyncDirectory(directory + folder));
  }
  const std::string path = directory + "/probe";
  const std::string written = RandomBytes(4 * kKiB);
  RETURN_IF_ERROR(ReplaceFile(disk, path, written));
  ASSIGN_OR_RETURN(const std::string read, ReadWholeFile(disk, path));
  if (read != written) return Fail(Code::kIo, "{} does not read as it was written", path);
  return disk.Remove(path);
}

/// A process that is out of descriptors or memory would otherwise lose all its disks at once.
bool IsProcessShortage(const Error& error) {
  return std::ranges::any_of(std::array{EMFILE, ENFILE, ENOMEM}, [&](int number) {
    return error.message().ends_with(std::generic_category().message(number));
  });
}

}  // namespace

Result<std::shared_ptr<Volume>> Volume::Open(Settings settings, std::unique_ptr<DiskParts> parts,
                                             std::shared_ptr<VolumeCommons> commons) {
  for (const char* folder : DiskParts::kFolders) {
    RETURN_IF_ERROR(parts->disk->CreateDirectories(parts->disk->directory() + folder));
  }
  RETURN_IF_ERROR(SetAsideIfTorn(*parts));
  auto volume = std::make_unique<Volume>(std::move(settings), std::move(parts), std::move(commons));
  RETURN_IF_ERROR(volume->RecoverOwnFiles());
  RETURN_IF_ERROR(volume->RecoverSlots());
  volume->parts_->ballast.Restore();
  RETURN_IF_ERROR(volume->space().Measure());
  volume->reclaimer_.emplace(*volume->parts_, volume->commons_->locks);

  const auto closing = std::make_shared<std::promise<void>>();
  volume->closed_ = closing->get_future();
  return std::shared_ptr<Volume>(volume.release(), [closing](Volume* unused) {
    RunUnjoined([closing, unused] {
      delete unused;
      closing->set_value();
    });
  });
}

Volume::Volume(Settings settings, std::unique_ptr<DiskParts> parts,
               std::shared_ptr<VolumeCommons> commons)
    : settings_(std::move(settings)), commons_(std::move(commons)), parts_(std::move(parts)) {}

Result<void> Volume::RecoverOwnFiles() {
  ASSIGN_OR_RETURN(const auto blocks, parts_->index->Unfinished());
  std::set<std::uint64_t> tail_logs;
  for (const BlockKey& block : blocks) {
    ASSIGN_OR_RETURN(const auto row, parts_->index->Find(block));
    if (!row)
      return Fail(Code::kIo, "the index of {} lost blk_{}", health()->directory(), block.id);
    if (row->tail_log) tail_logs.insert(row->tail_log->number);
    if (const auto replica = OpenReplica::Recover(*parts_, block, *row)) {
      Track(replica);
    } else {
      RETURN_IF_ERROR(DeleteRows({{block, std::nullopt}}, {{block, row->edition}}));
    }
  }
  return parts_->tail_logs.KeepOnly(tail_logs);
}

Result<void> Volume::RecoverSlots() {
  ASSIGN_OR_RETURN(auto slots, parts_->slots.Recover());
  for (Slots::Occupied& occupied : slots) {
    // A slot is emptied only after the replica has a row.
    const BlockKey& block = occupied.label.block;
    ASSIGN_OR_RETURN(const auto row, parts_->index->Find(block));
    if (row || open_.contains(block)) {
      parts_->slots.Discard(occupied.slot);
    } else {
      Track(OpenReplica::Recover(*parts_, std::move(occupied)));
    }
  }
  return {};
}

DiskUsage Volume::Usage() const {
  const SpaceBudget::Figures figures = parts_->space.Estimate();
  const std::uint64_t finalized = parts_->index->totals().replicas;
  const std::scoped_lock lock(mutex_);
  return {.disk_id = settings_.disk_id,
          .storage_type = settings_.storage_type,
          .capacity_bytes = figures.capacity_bytes,
          .used_bytes = figures.used_bytes,
          .remaining_bytes = figures.remaining_bytes,
          .replica_count = finalized + open_.size(),
          .directory = health()->directory(),
          .reserved_bytes = parts_->space.reserved_bytes()};
}

Result<void> Volume::Probe() {
  if (Result<void> files = ProbeFiles(*parts_->disk); !files) {
    const bool passes = files.error().code() == Code::kNoSpace || IsProcessShortage(files.error());
    return passes ? Result<void>() : files;
  }
  // After one failed write, RocksDB may take no more, however well the disk does.
  Result<void> index = parts_->index->Probe();
  if (!index && index.error().code() == Code::kNoSpace && !space().RequireFree(kRoomForAnyIndex)) {
    return {};
  }
  return index;
}

std::optional<Volume::Found> Volume::FindOpen(const BlockKey& block) {
  const std::scoped_lock lock(mutex_);
  const auto entry = open_.find(block);
  if (entry == open_.end()) return std::nullopt;
  const ReplicaLabel label = entry->second->label();
  return Found{
      shared_from_this(), block, {.stamp = label.stamp, .content = label.content}, entry->second};
}

Result<std::optional<Volume::Found>> Volume::FoundIn(const BlockKey& block,
                                                     const Result<std::optional<ReplicaRow>>& row) {
  RETURN_IF_ERROR(row);
  if (!*row) return std::nullopt;
  return Found{shared_from_this(), block, **row, nullptr};
}

Result<std::optional<Volume::Found>> Volume::Find(const BlockKey& block) {
  if (auto open = FindOpen(block)) return open;
  return FoundIn(block, parts_->index->Find(block));
}

Result<std::optional<Volume::Found>> Volume::FindInMemory(const BlockKey& block) {
  if (auto open = FindOpen(block)) return open;
  return FoundIn(block, parts_->index->FindInMemory(block));
}

void Volume::Track(const std::shared_ptr<OpenReplica>& replica) {
  const std::scoped_lock lock(mutex_);
  open_[replica->block()] = replica;
}

Result<std::pair<Regions, ReplicaLabel>> Volume::View(const Found& found) {
  if (found.open) return found.open->View();
  const ReplicaRow& row = found.row;
  ASSIGN_OR_RETURN(Regions regions,
                   row.packed ? parts_->packs.Open(*row.packed, row.content)
                              : parts_->files.Open({found.block, row.edition}, OpenMode::kRead));
  return std::pair(std::move(regions), ReplicaLabel{found.block, row.stamp, row.content});
}

Result<std::unique_ptr<ReplicaReader>> Volume::Read(const Found& found) {
  // Before the view, which is then at least as long.
  const std::uint64_t visible_length = found.open ? found.open->visible_length() : UINT64_MAX;
  ASSIGN_OR_RETURN(auto view, View(found));
  const ReplicaRow row{
      .stamp = view.second.stamp, .finalized = !found.open, .content = view.second.content};
  ReplicaInfo info = row.Info(found.block.id);
  info.crc32c = row.content.crc32c;
  return MakeReplicaReader(std::move(view.first), row.content, info,
                           std::min(visible_length, row.content.length),
                           commons_->readers->Enter(found.block.id));
}

Result<std::vector<ReplicaInfo>> Volume::List(const std::string& pool, std::optional<BlockId> after,
                                              std::size_t limit) {
  // Memory before the index: a replica leaves the one only after it is in the other.
  std::map<BlockId, ReplicaInfo> merged;
  {
    const std::scoped_lock lock(mutex_);
    auto entry =
        after ? open_.upper_bound({pool, *after}) : open_.lower_bound({pool, BlockId(INT64_MIN)});
    for (; entry != open_.end() && entry->first.pool == pool && merged.size() < limit; ++entry) {
      merged.emplace(entry->first.id, entry->second->info());
    }
  }
  ASSIGN_OR_RETURN(const auto rows, parts_->index->List(pool, after, limit));
  for (const auto& [id, row] : rows) merged.emplace(id, row.Info(id));
  std::vector<ReplicaInfo> replicas;
  for (const auto& [id, replica] : merged) {
    if (replicas.size() < limit) replicas.push_back(replica);
  }
  return replicas;
}

Result<std::optional<BlockId>> Volume::HighestId(const std::string& pool, BlockId at_most) {
  std::optional<BlockId> open;
  {
    const std::scoped_lock lock(mutex_);
    const auto entry = std::make_reverse_iterator(open_.upper_bound({pool, at_most}));
    if (entry != open_.rend() && entry->first.pool == pool) open = entry->first.id;
  }
  ASSIGN_OR_RETURN(const auto indexed, parts_->index->HighestId(pool, at_most));
  return std::max(open, indexed);
}

Result<std::vector<BlockKey>> Volume::Blocks(const BlockKey& after, std::size_t limit) {
  ASSIGN_OR_RETURN(std::vector<BlockKey> blocks, parts_->index->Blocks(after, limit));
  {
    const std::scoped_lock lock(mutex_);
    for (auto entry = open_.upper_bound(after); entry != open_.end(); ++entry) {
      blocks.push_back(entry->first);
    }
  }
  std::ranges::sort(blocks);
  blocks.erase(std::ranges::unique(blocks).begin(), blocks.end());
  blocks.resize(std::min(blocks.size(), limit));
  return blocks;
}

void Volume::AwaitWriters(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  writers_gone_.wait_until(lock, deadline, [this] { return writers_.empty(); });
}

void Volume::ExpelWriters() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [writer, replica] : writers_) replica->Expel();
  writers_.clear();
  writers_gone_.notify_all();
}

}  // namespace weft::datanode
