#include "namenode/namespace/file_blocks.h"

#include "ec/geometry.h"
#include "namenode/namespace/kept_blocks.h"
#include "namenode/namespace/policies.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

Result<BlockLayout> MakeLayout(const Rows& rows, std::uint32_t replication,
                               std::uint32_t policy_id) {
  BlockLayout layout{.replication = static_cast<int>(replication)};
  ASSIGN_OR_RETURN(layout.policy, PolicyById(rows, policy_id));
  return layout;
}

proto::StoredBlock ToStoredBlock(InodeId file, const BlockRow& block) {
  proto::StoredBlock stored;
  stored.set_file_id(file.value());
  stored.set_stamp(block.stamp.value());
  stored.set_length(block.length);
  stored.set_complete(block.state == BlockState::kComplete);
  proto::StoredBlock::Layout& layout = *stored.mutable_layout();
  layout.set_replication(block.layout.replication);
  if (block.layout.policy) layout.set_ec_policy_id(block.layout.policy->id);
  for (const BlockTarget& target : block.targets) {
    proto::StoredBlock::Target& added = *layout.add_targets();
    added.set_node_uuid(target.node_uuid);
    added.set_disk_id(target.disk_id);
  }
  for (const auto& [index, crc] : block.crcs) {
    proto::StoredBlock::Crc& added = *layout.add_crcs();
    added.set_index(index);
    added.set_crc32c(crc);
  }
  return stored;
}

Result<PlacedBlock> ReadPlacedBlock(const Rows& rows, const Inode& file, std::uint64_t index,
                                    decltype(ToBlockRow)& to_row) {
  ASSIGN_OR_RETURN(const auto place,
                   rows.Require<proto::FileBlock>(FileBlockKey(file.id(), index)));
  const BlockId id(place.block_id());
  ASSIGN_OR_RETURN(const auto stored, rows.Require<proto::StoredBlock>(BlockKey(id)));
  ASSIGN_OR_RETURN(BlockRow row, to_row(rows, id, stored));
  return PlacedBlock{.row = std::move(row), .offset = place.offset()};
}

BlockId IssueBlockId(Edit& edit, bool striped) {
  proto::NamespaceCounters& counters = edit.ChangeCounters();
  if (!striped) {
    counters.set_last_block_id(counters.last_block_id() + 1);
    return BlockId(counters.last_block_id());
  }
  const std::int64_t last =
      counters.has_last_group_id() ? counters.last_group_id() : ec::kFirstGroupId.value();
  counters.set_last_group_id(last + ec::kMaxWidth);
  return BlockId(counters.last_group_id());
}

void CountBlockRow(Edit& edit, BlockId id, int step) {
  proto::NamespaceCounters& counters = edit.ChangeCounters();
  if (ec::IsStriped(id)) {
    counters.set_block_groups(counters.block_groups() + step);
  } else {
    counters.set_replicated_blocks(counters.replicated_blocks() + step);
  }
}

}  // namespace

Result<BlockRow> ToBlockRow(const Rows& rows, BlockId id, const proto::StoredBlock& stored) {
  const proto::StoredBlock::Layout& layout = stored.layout();
  BlockRow block{
      .id = id,
      .stamp = GenerationStamp(stored.stamp()),
      .length = stored.length(),
      .state = stored.complete() ? BlockState::kComplete : BlockState::kUnderConstruction};
  ASSIGN_OR_RETURN(block.layout, MakeLayout(rows, layout.replication(), layout.ec_policy_id()));
  for (const auto& target : layout.targets()) {
    block.targets.push_back({.node_uuid = target.node_uuid(), .disk_id = target.disk_id()});
  }
  for (const auto& crc : layout.crcs()) block.crcs[static_cast<int>(crc.index())] = crc.crc32c();
  return block;
}

int ReplicationToKeep(const proto::StoredBlock& stored) {
  std::uint32_t most = stored.layout().replication();
  for (const auto& floor : stored.floors().floors()) most = std::max(most, floor.replication());
  return static_cast<int>(most);
}

Result<BlockRow> RowToUphold(const Rows& rows, BlockId id, const proto::StoredBlock& stored) {
  Result<BlockRow> row = ToBlockRow(rows, id, stored);
  if (row) row->layout.replication = ReplicationToKeep(stored);
  return row;
}

Result<BlockLayout> LayoutOf(const Rows& rows, const proto::Inode::File& file) {
  return MakeLayout(rows, file.replication(), file.ec_policy_id());
}

std::uint64_t StoredBytes(const BlockLayout& layout, std::uint64_t length) {
  return layout.policy ? ec::StoredBytes(*layout.policy, length) : length * layout.replication;
}

Result<PlacedBlock> BlockAt(const Rows& rows, const Inode& file, std::uint64_t index) {
  return ReadPlacedBlock(rows, file, index, ToBlockRow);
}

Result<PlacedBlock> UpheldBlockAt(const Rows& rows, const Inode& file, std::uint64_t index) {
  return ReadPlacedBlock(rows, file, index, RowToUphold);
}

Result<std::optional<PlacedBlock>> LastBlock(const Rows& rows, const Inode& file,
                                             std::uint64_t skipped) {
  const std::uint64_t count = file.row.file().blocks();
  if (count <= skipped) return std::nullopt;
  ASSIGN_OR_RETURN(PlacedBlock block, BlockAt(rows, file, count - 1 - skipped));
  return block;
}

Result<std::uint64_t> BlockIndexAt(const Rows& rows, const Inode& file, std::uint64_t offset) {
  // The last block that starts at or before the offset is in [low, high).
  std::uint64_t low = 0;
  std::uint64_t high = offset == 0 ? 1 : file.row.file().blocks();
  while (high - low > 1) {
    const std::uint64_t middle = low + ((high - low) / 2);
    ASSIGN_OR_RETURN(const auto place,
                     rows.Require<proto::FileBlock>(FileBlockKey(file.id(), middle)));
    (place.offset() <= offset ? low : high) = middle;
  }
  return low;
}

GenerationStamp IssueStamp(Edit& edit) {
  const GenerationStamp stamp(edit.counters().last_stamp() + 1);
  edit.ChangeCounters().set_last_stamp(stamp.value());
  return stamp;
}

Result<void> RequireNewestAttempt(std::uint64_t newest, GenerationStamp stamp) {
  if (newest == stamp.value()) return {};
  return Fail(Code::kIo, "a later attempt than that under stamp {} has begun", stamp);
}

PlacedBlock AppendBlock(Edit& edit, Inode& file, const BlockLayout& layout,
                        std::vector<BlockTarget> targets) {
  PlacedBlock block{.row = {.id = IssueBlockId(edit, layout.policy.has_value()),
                            .stamp = IssueStamp(edit),
                            .layout = layout,
                            .targets = std::move(targets)},
                    .offset = file.row.file().complete_bytes()};
  CountBlockRow(edit, block.row.id, 1);
  AttachBlock(edit, file, block.row);
  return block;
}

void AttachBlock(Edit& edit, Inode& file, const BlockRow& block) {
  proto::Inode::File& details = *file.row.mutable_file();
  proto::FileBlock place;
  place.set_block_id(block.id.value());
  place.set_offset(details.complete_bytes());
  edit.Put(FileBlockKey(file.id(), details.blocks()), place);
  details.set_blocks(details.blocks() + 1);
  UpdateLastBlock(edit, file, block);
}

Result<void> ReserveCopy(Edit& edit, Inode& file, const BlockRow& last) {
  std::string key = FileBlockKey(file.id(), file.row.file().blocks() - 1);
  ASSIGN_OR_RETURN(auto place, edit.rows().Require<proto::FileBlock>(key));
  ASSIGN_OR_RETURN(*place.mutable_whole(),
                   edit.before().Require<proto::StoredBlock>(BlockKey(last.id)));
  place.mutable_whole()->clear_floors();
  edit.Put(std::move(key), place);
  const BlockRow copy{
      .id = IssueBlockId(edit, /*striped=*/false), .stamp = last.stamp, .layout = last.layout};
  CountBlockRow(edit, copy.id, 1);
  PutBlock(edit, file.id(), copy);
  file.row.mutable_file()->set_copy_id(copy.id.value());
  return {};
}

Result<void> SwitchToCopy(Edit& edit, Inode& file) {
  proto::Inode::File& details = *file.row.mutable_file();
  std::string key = FileBlockKey(file.id(), details.blocks() - 1);
  ASSIGN_OR_RETURN(auto place, edit.rows().Require<proto::FileBlock>(key));
  RETURN_IF_ERROR(GiveUpBlock(edit, BlockId(place.block_id())));
  place.set_original_id(place.block_id());
  place.set_block_id(details.copy_id());
  place.clear_whole();
  details.clear_copy_id();
  edit.Put(std::move(key), place);
  return {};
}

Result<void> DropCopy(Edit& edit, proto::Inode& file) {
  if (!file.file().has_copy_id()) return {};
  RemoveBlock(edit, BlockId(file.file().copy_id()));
  file.mutable_file()->clear_copy_id();
  std::string key = FileBlockKey(InodeId(file.id()), file.file().blocks() - 1);
  ASSIGN_OR_RETURN(auto place, edit.rows().Require<proto::FileBlock>(key));
  place.clear_whole();
  edit.Put(std::move(key), place);
  return {};
}

void PutBlock(Edit& edit, InodeId file, const BlockRow& block) {
  edit.Put(BlockKey(block.id), ToStoredBlock(file, block));
}

void RemoveBlock(Edit& edit, BlockId id) {
  edit.Remove(BlockKey(id));
  CountBlockRow(edit, id, -1);
}

Result<void> GiveUpBlock(Edit& edit, BlockId id) {
  RETURN_IF_ERROR(KeepForRollback(edit, id));
  RemoveBlock(edit, id);
  return {};
}

void RestoreBlock(Edit& edit, BlockId id, const proto::StoredBlock& row) {
  edit.Put(BlockKey(id), row);
  CountBlockRow(edit, id, 1);
}

void UncountBlock(proto::Inode& file, const BlockRow& block) {
  proto::Inode::File& details = *file.mutable_file();
  details.set_complete_bytes(details.complete_bytes() - block.length);
  details.set_stored_bytes(details.stored_bytes() - StoredBytes(block.layout, block.length));
}

void UpdateLastBlock(Edit& edit, Inode& file, const BlockRow& block) {
  PutBlock(edit, file.id(), block);
  proto::Inode::File& details = *file.row.mutable_file();
  if (block.state != BlockState::kComplete) {
    details.set_open_block_bytes(block.length);
    return;
  }
  details.clear_open_block_bytes();
  details.clear_reopened_bytes();
  details.set_complete_bytes(details.complete_bytes() + block.length);
  details.set_stored_bytes(details.stored_bytes() + StoredBytes(block.layout, block.length));
}

Result<void> RemoveLastBlock(Edit& edit, proto::Inode& file) {
  proto::Inode::File& details = *file.mutable_file();
  RETURN_IF_ERROR(DropCopy(edit, file));
  details.set_blocks(details.blocks() - 1);
  std::string key = FileBlockKey(InodeId(file.id()), details.blocks());
  ASSIGN_OR_RETURN(const auto place, edit.rows().Require<proto::FileBlock>(key));
  if (details.has_reopened_bytes()) {
    edit.NoteReopened(BlockId(place.block_id()), details.reopened_bytes());
  }
  details.clear_open_block_bytes();
  details.clear_reopened_bytes();
  edit.Remove(std::move(key));
  return GiveUpBlock(edit, BlockId(place.block_id()));
}

}  // namespace weft::namenode
