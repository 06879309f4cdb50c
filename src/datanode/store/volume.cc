#include "datanode/store/volume.h"

#include <utility>

#include "common/log.h"

namespace weft::datanode {
namespace {

Error WrongLength(const Reopening& request, std::uint64_t length) {
  return Fail(Code::kIo, "blk_{} has {} bytes here, but its writer counts on {}", request.name.id,
              length, request.min_length);
}

}  // namespace

class Volume::Writer final : public ReplicaWriter {
 public:
  Writer(Volume& volume, std::shared_ptr<OpenReplica> replica, OpenReplica::Tenure tenure,
         Interrupt interrupt)
      : volume_(volume),
        replica_(std::move(replica)),
        tenure_(tenure),
        checksum_(replica_->label().content.checksum) {
    replica_->SetInterrupt(std::move(interrupt));
  }
  ~Writer() override { replica_->Release(tenure_); }

  Result<void> Append(std::uint64_t offset, ByteView data, ByteView sums) override {
    return replica_->Append(tenure_, offset, data, sums);
  }
  void SetVisibleLength(std::uint64_t length) override {
    replica_->SetVisibleLength(tenure_, length);
  }
  Result<void> Sync() override { return replica_->Sync(tenure_, std::nullopt); }
  Result<ReplicaInfo> Finalize() override {
    const auto held = volume_.commons_.locks.Lock(replica_->block());
    return volume_.Finalize(*replica_, tenure_, std::nullopt);
  }
  std::uint64_t length() const override { return replica_->info().length; }
  ec::ChecksumSpec checksum() const override { return checksum_; }

 private:
  Volume& volume_;
  const std::shared_ptr<OpenReplica> replica_;
  const OpenReplica::Tenure tenure_;
  const ec::ChecksumSpec checksum_;
};

Result<std::unique_ptr<Volume>> Volume::Open(Disk& disk, Settings settings,
                                             std::unique_ptr<ReplicaIndex> index,
                                             VolumeCommons& commons) {
  for (const char* folder : {"/blocks", "/packs", "/slots"}) {
    RETURN_IF_ERROR(disk.CreateDirectories(settings.directory + folder));
  }
  ASSIGN_OR_RETURN(const DiskSpace size, disk.Space(settings.directory));
  auto parts = std::make_unique<DiskParts>(disk, settings.directory, std::move(index), size,
                                           settings.reserved_bytes);
  auto volume = std::make_unique<Volume>(std::move(settings), std::move(parts), commons);
  RETURN_IF_ERROR(volume->RecoverOwnFiles());
  RETURN_IF_ERROR(volume->RecoverSlots());
  volume->parts_->ballast.Restore();
  volume->reclaimer_.emplace(
      *volume->parts_, commons.locks,
      [self = volume.get()](const auto& block) { return self->FindOpen(block).has_value(); });
  return volume;
}

Volume::Volume(Settings settings, std::unique_ptr<DiskParts> parts, VolumeCommons& commons)
    : settings_(std::move(settings)), commons_(commons), parts_(std::move(parts)) {}

Result<void> Volume::RecoverOwnFiles() {
  ASSIGN_OR_RETURN(const auto blocks, parts_->index->Unfinished());
  for (const BlockKey& block : blocks) {
    ASSIGN_OR_RETURN(const auto row, parts_->index->Find(block));
    if (!row) return Fail(Code::kIo, "the index of {} lost blk_{}", settings_.directory, block.id);
    const auto files = parts_->files.Open(block, OpenMode::kRead);
    if (!files && files.error().code() == Code::kNotFound && row->content.length == 0) {
      // A power cut can keep a row and lose the names of files that were never synced.
      LogWarning("dropping an unfinished replica: {}", files.error().message());
      RETURN_IF_ERROR(DeleteRows({{block, std::nullopt}}, {block}));
      continue;
    }
    auto content = files ? BlockFiles::Recover(*files, row->content) : files.error();
    if (!content) {
      LogWarning("keeping only the synced bytes of blk_{}: {}", block.id,
                 content.error().message());
      content = row->content;
    }
    Track(std::make_shared<OpenReplica>(*parts_, ReplicaLabel{block, row->stamp, *content},
                                        row->content));
  }
  return {};
}

Result<void> Volume::RecoverSlots() {
  ASSIGN_OR_RETURN(auto occupied, parts_->slots.Recover());
  for (auto& [slot, label] : occupied) {
    // A slot is emptied only after the replica has a row.
    ASSIGN_OR_RETURN(const auto moved_on, Find(label.block));
    if (moved_on) {
      parts_->slots.Discard(slot);
    } else {
      Track(std::make_shared<OpenReplica>(*parts_, label, std::move(slot)));
    }
  }
  return {};
}

DiskUsage Volume::Usage() const {
  const auto measured = parts_->space.Measure();
  const SpaceBudget::Figures figures = measured ? *measured : SpaceBudget::Figures{};
  const std::uint64_t finalized = parts_->index->totals().replicas;
  const std::scoped_lock lock(mutex_);
  return {.disk_id = settings_.disk_id,
          .storage_type = settings_.storage_type,
          .capacity_bytes = figures.capacity_bytes,
          .used_bytes = figures.used_bytes,
          .remaining_bytes = figures.remaining_bytes,
          .replica_count = finalized + open_.size()};
}

std::optional<Volume::Found> Volume::FindOpen(const BlockKey& block) {
  const std::scoped_lock lock(mutex_);
  const auto entry = open_.find(block);
  if (entry == open_.end()) return std::nullopt;
  const ReplicaLabel label = entry->second->label();
  return Found{this, {.stamp = label.stamp, .content = label.content}, entry->second};
}

Result<std::optional<Volume::Found>> Volume::Find(const BlockKey& block) {
  if (auto open = FindOpen(block)) return open;
  ASSIGN_OR_RETURN(const auto row, parts_->index->Find(block));
  if (!row) return std::nullopt;
  return Found{this, *row, nullptr};
}

std::optional<Volume::Found> Volume::FindInMemory(const BlockKey& block) {
  if (auto open = FindOpen(block)) return open;
  const auto row = parts_->index->FindInMemory(block);
  if (!row) return std::nullopt;
  return Found{this, *row, nullptr};
}

void Volume::Track(const std::shared_ptr<OpenReplica>& replica) {
  const std::scoped_lock lock(mutex_);
  open_[replica->block()] = replica;
}

void Volume::Untrack(const BlockKey& block) {
  const std::scoped_lock lock(mutex_);
  open_.erase(block);
}

void Volume::Announce(const std::string& pool, const ReplicaInfo& replica) {
  const std::shared_lock lock(commons_.listener_mutex);
  if (commons_.listener) commons_.listener({pool, settings_.disk_id, replica});
}

Result<std::unique_ptr<ReplicaWriter>> Volume::Create(NewReplica request) {
  const ReplicaName& name = request.name;
  const ReplicaLabel label{{name.pool, name.id}, name.stamp, {.checksum = request.checksum}};
  ASSIGN_OR_RETURN(const auto replica, OpenReplica::Create(*parts_, label));
  Track(replica);
  Announce(name.pool, replica->info());
  return std::make_unique<Writer>(*this, replica, replica->Fence(), std::move(request.interrupt));
}

Result<std::unique_ptr<ReplicaWriter>> Volume::Reopen(const Found& found, Reopening request) {
  const BlockKey block{request.name.pool, request.name.id};
  std::shared_ptr<OpenReplica> replica = found.open;
  if (!replica) {
    const std::uint64_t length = found.row.content.length;
    if (length < request.min_length) return WrongLength(request, length);
    ASSIGN_OR_RETURN(replica,
                     OpenReplica::Unfinalize(*parts_, block, found.row, request.new_stamp));
    Track(replica);
  }
  const OpenReplica::Tenure tenure = replica->Fence();
  auto writer = std::make_unique<Writer>(*this, replica, tenure, std::move(request.interrupt));
  if (found.open) {
    if (writer->length() < request.min_length) return WrongLength(request, writer->length());
    RETURN_IF_ERROR(replica->Sync(tenure, request.new_stamp));
  }
  writer->SetVisibleLength(request.min_length);
  Announce(block.pool, replica->info());
  return writer;
}

Result<ReplicaInfo> Volume::RecoverClose(const Found& found, const Reopening& request) {
  if (found.open) {
    const OpenReplica::Tenure tenure = found.open->Fence();
    const Writer writer(*this, found.open, tenure, nullptr);
    if (writer.length() != request.min_length) return WrongLength(request, writer.length());
    return Finalize(*found.open, tenure, request.new_stamp);
  }
  ReplicaRow row = found.row;
  if (row.content.length != request.min_length) return WrongLength(request, row.content.length);
  row.stamp = request.new_stamp;
  const BlockKey block{request.name.pool, request.name.id};
  RETURN_IF_ERROR(parts_->index->Commit({{block, row}}, ReplicaIndex::Durability::kSynced));
  Announce(block.pool, row.Info(block.id));
  return row.Info(block.id);
}

Result<ReplicaInfo> Volume::Finalize(OpenReplica& replica, OpenReplica::Tenure tenure,
                                     std::optional<GenerationStamp> stamp) {
  ASSIGN_OR_RETURN(const ReplicaInfo info, replica.Finalize(tenure, stamp));
  Untrack(replica.block());
  Announce(replica.block().pool, info);
  return info;
}

Result<std::unique_ptr<ReplicaReader>> Volume::Read(const BlockKey& block, const Found& found) {
  if (found.open) return found.open->Read();
  const ReplicaRow& row = found.row;
  ASSIGN_OR_RETURN(Regions regions, row.packed ? parts_->packs.Open(*row.packed, row.content)
                                               : parts_->files.Open(block, OpenMode::kRead));
  return MakeReplicaReader(std::move(regions), row.content, row.Info(block.id), row.content.length);
}

Result<void> Volume::Delete(const std::map<BlockKey, GenerationStamp>& blocks) {
  std::vector<std::pair<std::string, ReplicaInfo>> answers;
  std::vector<std::shared_ptr<OpenReplica>> fenced;
  std::vector<ReplicaIndex::Change> deletions;
  std::vector<BlockKey> with_files;
  for (const auto& [block, stamp] : blocks) {
    ASSIGN_OR_RETURN(const auto found, Find(block));
    if (found && found->row.stamp > stamp) {
      answers.emplace_back(block.pool, found->row.Info(block.id));
      continue;
    }
    answers.emplace_back(
        block.pool, ReplicaInfo{.id = block.id, .stamp = stamp, .state = ReplicaState::kDeleted});
    if (!found) continue;
    if (found->open) fenced.emplace_back(found->open)->Fence();
    // Only now that the writer is fenced is it settled whether the replica has a row.
    ASSIGN_OR_RETURN(const auto row, parts_->index->Find(block));
    if (row) deletions.push_back({block, std::nullopt});
    if (row && !row->packed) with_files.push_back(block);
  }
  if (!deletions.empty()) RETURN_IF_ERROR(DeleteRows(deletions, with_files));
  for (const auto& replica : fenced) {
    replica->Abandon();
    Untrack(replica->block());
  }
  for (const auto& [pool, replica] : answers) Announce(pool, replica);
  return {};
}

Result<void> Volume::DeleteRows(const std::vector<ReplicaIndex::Change>& deletions,
                                const std::vector<BlockKey>& with_files) {
  ReplicaIndex& index = *parts_->index;
  parts_->ballast.DropIfFull();
  Result<void> committed = index.Commit(deletions, ReplicaIndex::Durability::kSynced);
  if (!committed && committed.error().code() == Code::kNoSpace) {
    // Something else has taken the ballast's room too, and only these files can make room for the
    // index.
    RETURN_IF_ERROR(parts_->files.Remove(with_files));
    committed = index.Commit(deletions, ReplicaIndex::Durability::kSynced);
  }
  RETURN_IF_ERROR(committed);
  const bool files_gone =
      with_files.empty() || (parts_->files.Remove(with_files) && index.UnmarkLoose(with_files));
  if (!files_gone || with_files.size() < deletions.size()) parts_->has_garbage = true;
  return {};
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

}  // namespace weft::datanode
