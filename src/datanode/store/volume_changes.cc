// The operations that change the state of a volume's replicas.
#include <utility>

#include "common/log.h"
#include "datanode/store/verify.h"
#include "datanode/store/volume_writer.h"

namespace weft::datanode {
namespace {

Error WrongLength(BlockId id, std::uint64_t length, std::uint64_t wanted) {
  return Fail(Code::kIo, "blk_{} has {} bytes here, but its writer counts on {}", id, length,
              wanted);
}

std::unique_ptr<ReplicaReader> ReaderOf(const std::pair<Regions, ReplicaLabel>& view) {
  const auto& [regions, label] = view;
  return MakeReplicaReader(regions, label.content, {.id = label.block.id, .stamp = label.stamp},
                           label.content.length, nullptr);
}

}  // namespace

Result<ReplicaInfo> Volume::Announce(const std::string& pool, const ReplicaInfo& replica) {
  const std::shared_lock lock(commons_->listener_mutex);
  RETURN_IF_ERROR(health()->RequireService());
  if (commons_->listener) commons_->listener({pool, settings_.disk_id, replica});
  return replica;
}

Result<std::unique_ptr<VolumeWriter>> Volume::Seize(const std::shared_ptr<OpenReplica>& replica,
                                                    Patience patience) {
  ASSIGN_OR_RETURN(const OpenReplica::Tenure tenure, replica->Fence(patience));
  auto writer = std::make_unique<VolumeWriter>(shared_from_this(), replica, tenure);
  const std::scoped_lock lock(mutex_);
  writers_.emplace(writer.get(), replica);
  return writer;
}

void Volume::Dismiss(const VolumeWriter& writer) {
  const std::scoped_lock lock(mutex_);
  writers_.erase(&writer);
  if (writers_.empty()) writers_gone_.notify_all();
}

void Volume::Abandon(const BlockKey& block) {
  std::unique_lock lock(mutex_);
  const auto entry = open_.extract(block);
  lock.unlock();
  if (entry) entry.mapped()->Abandon();
}

Result<std::unique_ptr<VolumeWriter>> Volume::Create(NewReplica request) {
  const ReplicaName& name = request.name;
  const ReplicaLabel label{KeyOfBlock(name), name.stamp, {.checksum = request.checksum}};
  ASSIGN_OR_RETURN(const auto replica, OpenReplica::Create(*parts_, label, request.temporary));
  ASSIGN_OR_RETURN(auto writer, Seize(replica));
  replica->SetInterrupt(writer->tenure(), std::move(request.interrupt));
  if (request.temporary) return writer;
  Track(replica);
  RETURN_IF_ERROR(Announce(name.pool, replica->info()));
  return writer;
}

Result<std::unique_ptr<VolumeWriter>> Volume::Reopen(const Found& found, Reopening request) {
  std::shared_ptr<OpenReplica> replica = found.open;
  if (!replica) {
    const std::uint64_t length = found.row.content.length;
    if (length < request.min_length || (request.exact_length && length != request.min_length)) {
      return WrongLength(found.block.id, length, request.min_length);
    }
    ASSIGN_OR_RETURN(replica,
                     OpenReplica::Unfinalize(*parts_, found.block, found.row, request.new_stamp));
    Track(replica);
  }
  ASSIGN_OR_RETURN(auto writer, Seize(replica));
  replica->SetInterrupt(writer->tenure(), std::move(request.interrupt));
  if (found.open) {
    if (writer->length() < request.min_length) {
      return WrongLength(found.block.id, writer->length(), request.min_length);
    }
    RETURN_IF_ERROR(replica->Commit(writer->tenure(), request.new_stamp));
    replica->NoteResumed();
  }
  writer->SetVisibleLength(request.min_length);
  RETURN_IF_ERROR(Announce(found.block.pool, replica->info()));
  return writer;
}

Result<ReplicaInfo> Volume::RecoverClose(const Found& found, const Reopening& request) {
  ASSIGN_OR_RETURN(const auto writer, found.open ? Seize(found.open) : nullptr);
  const std::uint64_t length = writer ? writer->length() : found.row.content.length;
  if (length != request.min_length) return WrongLength(found.block.id, length, request.min_length);
  return writer ? Finalize(*writer, request.new_stamp)
                : Restamp(found.block, found.row, request.new_stamp);
}

Result<ReplicaInfo> Volume::Finalize(VolumeWriter& writer, GenerationStamp stamp) {
  OpenReplica& replica = *writer.replica();
  ASSIGN_OR_RETURN(const ReplicaInfo info, replica.Finalize(writer.tenure(), stamp));
  {
    const std::scoped_lock lock(mutex_);
    open_.erase(replica.block());
  }
  ASSIGN_OR_RETURN(const ReplicaInfo announced, Announce(replica.block().pool, info));
  Dismiss(writer);
  return announced;
}

Result<ReplicaInfo> Volume::Restamp(const BlockKey& block, ReplicaRow row, GenerationStamp stamp) {
  row.stamp = stamp;
  RETURN_IF_ERROR(parts_->CommitRow(block, row));
  return Announce(block.pool, row.Info(block.id));
}

Result<ReplicaInfo> Volume::Install(VolumeWriter& copy, ReplicaState state) {
  OpenReplica& replica = *copy.replica();
  ASSIGN_OR_RETURN(const auto old, Find(replica.block()));
  ReplicaInfo info = replica.info();
  if (state == ReplicaState::kFinalized) {
    ASSIGN_OR_RETURN(info, replica.Finalize(copy.tenure(), info.stamp));
  } else {
    RETURN_IF_ERROR(replica.Commit(copy.tenure(), info.stamp));
    copy.SetVisibleLength(info.length);
  }
  if (old) parts_->has_garbage = true;
  Abandon(replica.block());
  if (state != ReplicaState::kFinalized) Track(copy.replica());
  RETURN_IF_ERROR(Announce(replica.block().pool, info));
  if (state == ReplicaState::kFinalized) Dismiss(copy);
  return info;
}

Result<FencedReplica> Volume::Fence(const Found& found) {
  if (!found.open) return FencedReplica{disk_id(), found.row.Info(found.block.id)};
  RETURN_IF_ERROR(Seize(found.open, Patience::kUnlessStalling));
  RETURN_IF_ERROR(found.open->recovered());
  return FencedReplica{disk_id(), found.open->info(), found.open->status().may_lack_flushed_bytes};
}

Result<ReplicaInfo> Volume::Settle(const Found& found, GenerationStamp stamp, std::uint64_t length,
                                   OnDamage on_damage) {
  ASSIGN_OR_RETURN(const auto writer, found.open ? Seize(found.open) : nullptr);
  const auto status = found.open ? found.open->status() : OpenReplica::Status();
  const std::uint64_t stored = writer ? writer->length() : found.row.content.length;
  if (stored < length) {
    return Fail(Code::kIo, "blk_{} has {} bytes here, so it cannot be cut to {}", found.block.id,
                stored, length);
  }
  if (stored == length && !status.broken) {
    return writer ? Finalize(*writer, stamp) : Restamp(found.block, found.row, stamp);
  }

  ASSIGN_OR_RETURN(const auto view, View(found));
  ASSIGN_OR_RETURN(const Content kept,
                   CutTo(*ReaderOf(view), view.second.content, length, on_damage));
  const ReplicaLabel cut{found.block, stamp, kept};
  // Were the files cut under a reader, an append would give it other bytes, with checksums to
  // match. A short-circuit reader's descriptor bears a shared lock, which outlasts this process.
  if (status.in_slot || found.row.packed || status.broken || commons_->readers->Has(cut.block.id) ||
      !view.first.data.file->Lock()) {
    return CutByCopy(cut, view.first, /*verify=*/status.broken);
  }
  if (writer) RETURN_IF_ERROR(found.open->Commit(writer->tenure(), found.row.stamp));
  return CutInPlace(cut);
}

Result<ReplicaInfo> Volume::CutInPlace(const ReplicaLabel& cut) {
  ASSIGN_OR_RETURN(const auto old, parts_->index->Find(cut.block));
  if (!old)
    return Fail(Code::kIo, "the index of {} lost blk_{}", health()->directory(), cut.block.id);
  const ReplicaRow row{
      .stamp = cut.stamp, .finalized = true, .content = cut.content, .edition = old->edition};
  // The row decides. Until the files follow it, they only hold more than anyone reads.
  RETURN_IF_ERROR(parts_->CommitRow(cut.block, row));
  Abandon(cut.block);
  if (const auto shortened = parts_->files.Shorten({cut.block, row.edition}, row.content);
      !shortened) {
    LogWarning("freeing the end of blk_{}: {}", cut.block.id, shortened.error().message());
  }
  return Announce(cut.block.pool, row.Info(cut.block.id));
}

Result<ReplicaInfo> Volume::CutByCopy(const ReplicaLabel& cut, const Regions& from, bool verify) {
  ASSIGN_OR_RETURN(const auto copy, Create({.name = {cut.block.pool, cut.block.id, cut.stamp},
                                            .checksum = cut.content.checksum,
                                            .temporary = true}));
  RETURN_IF_ERROR(copy->replica()->Fill(copy->tenure(), from, cut.content));
  if (verify) {
    ASSIGN_OR_RETURN(const auto view, copy->replica()->View());
    RETURN_IF_ERROR(RequireIntact(*ReaderOf(view), cut.content));
  }
  return Install(*copy, ReplicaState::kFinalized);
}

Result<void> Volume::Delete(const std::map<BlockKey, GenerationStamp>& blocks,
                            Successor successor) {
  std::vector<std::pair<std::string, ReplicaInfo>> answers;
  std::vector<BlockKey> fenced;
  std::vector<ReplicaIndex::Change> deletions;
  std::vector<FileKey> files;
  for (const auto& [block, stamp] : blocks) {
    ASSIGN_OR_RETURN(const auto found, Find(block));
    if (found && found->row.stamp > stamp) {
      answers.emplace_back(block.pool, found->row.Info(block.id));
      continue;
    }
    answers.emplace_back(
        block.pool, ReplicaInfo{.id = block.id, .stamp = stamp, .state = ReplicaState::kDeleted});
    if (!found) continue;
    if (found->open) {
      RETURN_IF_ERROR(Seize(found->open));
      fenced.push_back(block);
    }
    // Only now that the writer is fenced is it settled whether the replica has a row.
    ASSIGN_OR_RETURN(const auto row, parts_->index->Find(block));
    if (row) deletions.push_back({block, std::nullopt});
    if (row && !row->packed) files.push_back({block, row->edition});
  }
  if (!deletions.empty()) RETURN_IF_ERROR(DeleteRows(deletions, files, successor));
  for (const BlockKey& block : fenced) Abandon(block);
  for (const auto& [pool, replica] : answers) RETURN_IF_ERROR(Announce(pool, replica));
  return {};
}

Result<void> Volume::DeleteRows(const std::vector<ReplicaIndex::Change>& deletions,
                                const std::vector<FileKey>& files, Successor successor) {
  ReplicaIndex& index = *parts_->index;
  parts_->ballast.DropIfFull();
  Result<void> committed = index.Commit(deletions, ReplicaIndex::Durability::kSynced);
  if (!committed && committed.error().code() == Code::kNoSpace && successor == Successor::kNone) {
    // Something else has taken the ballast's room too, and only these files can make room for the
    // index.
    RETURN_IF_ERROR(parts_->files.Remove(files));
    committed = index.Commit(deletions, ReplicaIndex::Durability::kSynced);
  }
  RETURN_IF_ERROR(committed);
  const bool files_gone = parts_->loose.RemoveDeleted(files);
  if (!files_gone || files.size() < deletions.size()) parts_->has_garbage = true;
  return {};
}

}  // namespace weft::datanode
