#include "namenode/namespace/snapshots/history.h"

#include <map>

#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/quotas/usage.h"
#include "namenode/namespace/snapshots/holdings.h"
#include "namenode/namespace/snapshots/orphans.h"
#include "namenode/namespace/snapshots/past_rows.h"

namespace weft::namenode {
namespace {

/// A block has one place in one file, since concat takes no file that is in a snapshot. So it lives
/// exactly as long as that place's row does, in the present or in history.
class Historian {
 public:
  explicit Historian(Edit& edit)
      : edit_(edit), before_(edit.before()), era_(edit.counters_before().era()), holdings_(edit) {
    proto::Dated dated;
    dated.set_since(era_);
    date_ = dated.SerializeAsString();
  }

  Result<void> Run() {
    const std::size_t planned = edit_.size();
    // First, since the others put blocks back.
    for (std::size_t i = 0; i < planned; ++i) {
      RowChange& change = edit_.change(i);
      if (TableOf(change.key()) == Table::kBlocks) RETURN_IF_ERROR(OnBlock(change));
    }
    for (std::size_t i = 0; i < planned; ++i) {
      RowChange& change = edit_.change(i);
      if (HasHistory(TableOf(change.key()))) RETURN_IF_ERROR(OnDatedRow(change));
    }
    return holdings_.Store();
  }

 private:
  Result<void> OnDatedRow(RowChange& change) {
    const std::string& key = change.key();
    // Every such key starts with the id of the inode, or of its directory.
    const bool is_new = NumberInKey(key) > edit_.counters_before().last_inode_id();
    if (!is_new && !edit_.IsKnownFresh(key)) {
      ASSIGN_OR_RETURN(const auto old, before_.Get(key, Heat::kOrdinary));
      if (old) {
        ASSIGN_OR_RETURN(const bool replaced, OnReplaced(change, *old));
        if (!replaced) return {};
      }
    }
    // Of a field that a message has twice, the last counts.
    if (change.has_row()) change.mutable_row()->append(date_);
    return {};
  }

  /// False if the change only amends the version that there is.
  Result<bool> OnReplaced(RowChange& change, const std::string& old) {
    const std::string& key = change.key();
    InodeId owner(NumberInKey(key));
    if (TableOf(key) == Table::kFileBlocks) return OnPlace(change, old);
    if (TableOf(key) == Table::kLinks) RETURN_IF_ERROR(OnLink(change, old));
    if (TableOf(key) == Table::kEntries) {
      proto::Inode inode;
      RETURN_IF_ERROR(Rows::Parse(key, old, inode));
      owner = InodeId(inode.id());
    }
    ASSIGN_OR_RETURN(const Era since, EraOfRow(key, old));
    RETURN_IF_ERROR(Keep(owner, key, old, ItemSince(since)));
    return true;
  }

  Result<void> OnLink(RowChange& change, const std::string& old) {
    proto::InodeLink link;
    RETURN_IF_ERROR(Rows::Parse(change.key(), old, link));
    const Era born = link.has_born() ? link.born() : link.since();
    if (born == era_) return {};
    if (change.has_row()) {
      proto::InodeLink moved;
      moved.set_born(born);
      moved.AppendToString(change.mutable_row());
      return {};
    }
    ASSIGN_OR_RETURN(const auto inode,
                     before_.Require<proto::Inode>(EntryKey(InodeId(link.parent()), link.name())));
    HeldItem item = ItemSince(born);
    proto::Usage& usage = *item.mutable_usage();
    inode.has_file() ? usage.set_files(1) : usage.set_directories(1);
    usage.set_length(static_cast<std::int64_t>(Inode{.row = inode}.length()));
    RETURN_IF_ERROR(holdings_.Add(InodeId(inode.id()), std::move(item)));
    return {};
  }

  Result<bool> OnPlace(const RowChange& change, const std::string& old) {
    proto::FileBlock place;
    proto::FileBlock next;
    RETURN_IF_ERROR(Rows::Parse(change.key(), old, place));
    RETURN_IF_ERROR(Rows::Parse(change.key(), change.row(), next));
    if (change.has_row() && next.block_id() == place.block_id()) return false;
    if (place.since() == era_) return true;

    const InodeId file(NumberInKey(change.key()));
    const BlockId id(place.block_id());
    ASSIGN_OR_RETURN(const auto block, BlockToKeep(file, place));
    HeldItem item = ItemSince(place.since());
    if (block) {
      ASSIGN_OR_RETURN(const BlockRow row, ToBlockRow(before_, id, *block));
      item.set_block_id(id.value());
      *item.mutable_usage() = UsageOfBlock(row.layout, row.length);
    }
    place.clear_whole();
    ASSIGN_OR_RETURN(const bool kept,
                     Keep(file, change.key(), place.SerializeAsString(), std::move(item)));
    if (!kept || !block) return true;
    RestoreBlock(edit_, id, *block);
    if (!block->complete()) RecoverOrphan(edit_, id);
    return true;
  }

  /// The row that a block is to have once it has left its file. Nothing if it has no bytes to keep.
  Result<std::optional<proto::StoredBlock>> BlockToKeep(InodeId file,
                                                        const proto::FileBlock& place) const {
    ASSIGN_OR_RETURN(auto block,
                     before_.Require<proto::StoredBlock>(BlockKey(BlockId(place.block_id()))));
    if (place.has_whole()) {
      proto::StoredBlock whole = place.whole();
      if (block.has_floors()) *whole.mutable_floors() = block.floors();
      return whole;
    }
    if (block.complete()) return block;
    // A file that lives on gives up an unfinished block only if that is empty.
    ASSIGN_OR_RETURN(const auto link, edit_.rows().Get(LinkKey(file), Heat::kOrdinary));
    if (link) return std::nullopt;
    return block;
  }

  Result<void> OnBlock(RowChange& change) {
    const std::string& key = change.key();
    if (!change.has_row()) return {};
    ASSIGN_OR_RETURN(const auto old, before_.Find<proto::StoredBlock>(key));
    if (!old) return {};
    proto::StoredBlock block;
    RETURN_IF_ERROR(Rows::Parse(key, change.row(), block));
    if (block.complete() && !old->complete()) RETURN_IF_ERROR(OnEnded(key, *old, block));

    // Operations know nothing of floors, so only reclaiming writes a row that has them.
    if (!block.has_floors()) *block.mutable_floors() = old->floors();
    if (block.layout().replication() < old->layout().replication()) {
      RETURN_IF_ERROR(KeepReplication(IdInBlockKey(key), *old, block));
    }
    if (block.floors().floors().empty()) block.clear_floors();
    block.SerializeToString(change.mutable_row());
    return {};
  }

  Result<void> OnEnded(const std::string& key, const proto::StoredBlock& old,
                       const proto::StoredBlock& block) {
    const InodeId file(block.file_id());
    ASSIGN_OR_RETURN(const auto keeper, holdings_.NewestWith(file));
    if (!keeper) return {};
    ASSIGN_OR_RETURN(const auto link, before_.Get(LinkKey(file), Heat::kOrdinary));
    if (!link) RETURN_IF_ERROR(ChargeOrphan(IdInBlockKey(key), old.length(), block));
    return KeepEnding(file, key, block);
  }

  // When its file went, only the bytes that the NameNode knew of were counted.
  Result<void> ChargeOrphan(BlockId id, std::uint64_t counted, const proto::StoredBlock& block) {
    if (block.length() <= counted) return {};
    ASSIGN_OR_RETURN(const BlockRow row, ToBlockRow(before_, id, block));
    HeldItem item = ItemSince(0);
    proto::Usage& usage = *item.mutable_usage() = UsageOfBlock(row.layout, row.length);
    AddUsage(usage, UsageOfBlock(row.layout, counted), -1);
    usage.set_length(static_cast<std::int64_t>(row.length - counted));
    RETURN_IF_ERROR(holdings_.Add(InodeId(block.file_id()), std::move(item)));
    return {};
  }

  // A snapshot that had the block open shows it as it first ended, whatever is appended later.
  Result<void> KeepEnding(InodeId file, const std::string& key, const proto::StoredBlock& block) {
    ASSIGN_OR_RETURN(const auto earlier, before_.Get(HistoryKey(key, era_), Heat::kOrdinary));
    if (earlier) return {};
    proto::StoredBlock ending;
    ending.set_length(block.length());
    ending.set_complete(true);
    RETURN_IF_ERROR(Keep(file, key, ending.SerializeAsString(), ItemSince(0)));
    return {};
  }

  Result<void> KeepReplication(BlockId id, const proto::StoredBlock& old,
                               proto::StoredBlock& block) {
    auto& floors = *block.mutable_floors()->mutable_floors();
    const InodeId file(old.file_id());
    const std::uint32_t lowered = block.layout().replication();
    HeldItem item = ItemSince(0);
    // One floor serves until the next snapshot.
    if (floors.empty() || floors.rbegin()->until() != era_) {
      ASSIGN_OR_RETURN(const std::uint32_t had, ReplicationInSnapshot(file));
      if (had <= lowered) return {};
      item.set_block_id(id.value());
      item.set_floor(true);
      auto& added = *floors.Add();
      added.set_replication(had);
      added.set_until(era_);
      added.set_counted_from(std::min(had, old.layout().replication()));
    }
    auto& floor = *floors.rbegin();
    if (floor.counted_from() <= lowered) return {};
    const auto spared = static_cast<int>(floor.counted_from() - lowered);
    *item.mutable_usage() = UsageOfBlock({.replication = spared}, block.length());
    floor.set_counted_from(lowered);
    RETURN_IF_ERROR(holdings_.Add(file, std::move(item)));
    return {};
  }

  /// In the newest with the file, or 0. An older one with more has left a floor of its own.
  Result<std::uint32_t> ReplicationInSnapshot(InodeId file) {
    const auto [known, is_new] = replications_.try_emplace(file);
    if (!is_new) return known->second;
    ASSIGN_OR_RETURN(const auto keeper, holdings_.NewestWith(file));
    if (!keeper) return 0U;
    const PastRows past(before_, keeper->snapshot);
    ASSIGN_OR_RETURN(const auto link, past.Require<proto::InodeLink>(LinkKey(file)));
    ASSIGN_OR_RETURN(const auto inode,
                     past.Require<proto::Inode>(EntryKey(InodeId(link.parent()), link.name())));
    known->second = inode.file().replication();
    return known->second;
  }

  HeldItem ItemSince(Era since) const {
    HeldItem item;
    item.set_since(since);
    item.set_until(era_);
    return item;
  }

  /// Puts a row's old version into history, if a snapshot needs it. Says whether one does.
  Result<bool> Keep(InodeId owner, const std::string& key, const std::string& old, HeldItem item) {
    item.set_key(key);
    ASSIGN_OR_RETURN(const bool needed, holdings_.Add(owner, std::move(item)));
    if (needed) edit_.PutBytes(HistoryKey(key, era_), old);
    return needed;
  }

  Edit& edit_;
  const Rows& before_;
  const Era era_;
  std::string date_;
  Holdings holdings_;
  std::map<InodeId, std::uint32_t> replications_;
};

}  // namespace

Result<void> KeepHistory(Edit& edit) { return Historian(edit).Run(); }

}  // namespace weft::namenode
