#include "namenode/namespace/catalog.h"

#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/kept_blocks.h"
#include "namenode/namespace/storage_policies.h"
#include "namenode/store/keys.h"
#include "namenode/store/upgrade.h"

namespace weft::namenode {

Result<std::optional<BlockRow>> Catalog::FindBlock(BlockId id) const {
  ASSIGN_OR_RETURN(auto stored, rows_.Find<proto::StoredBlock>(BlockKey(id)));
  // Scans leave these out, so that they count neither as missing nor toward safe mode.
  if (!stored) {
    ASSIGN_OR_RETURN(stored, FindKeptBlock(rows_, id));
  }
  if (!stored) return std::nullopt;
  ASSIGN_OR_RETURN(BlockRow row, RowToUphold(rows_, id, *stored));
  return row;
}

Result<std::vector<BlockRow>> Catalog::ScanBlocks(std::optional<BlockId> after,
                                                  std::size_t limit) const {
  std::vector<BlockRow> blocks;
  const auto add = [&](std::string_view key, std::string_view bytes) -> Result<bool> {
    if (blocks.size() == limit) return false;
    proto::StoredBlock stored;
    RETURN_IF_ERROR(Rows::Parse(key, bytes, stored));
    ASSIGN_OR_RETURN(blocks.emplace_back(), RowToUphold(rows_, IdInBlockKey(key), stored));
    return true;
  };
  const std::string table = TableKey(Table::kBlocks);
  RETURN_IF_ERROR(rows_.Scan(table, after ? KeyAfter(BlockKey(*after)) : table, add));
  return blocks;
}

Result<std::int64_t> Catalog::LastUseOf(BlockId id) const {
  ASSIGN_OR_RETURN(const auto block, rows_.Find<proto::StoredBlock>(BlockKey(id)));
  if (!block) return 0;
  ASSIGN_OR_RETURN(const auto link,
                   rows_.Find<proto::InodeLink>(LinkKey(InodeId(block->file_id()))));
  if (!link) return 0;
  ASSIGN_OR_RETURN(const auto file,
                   rows_.Find<proto::Inode>(EntryKey(InodeId(link->parent()), link->name())));
  if (!file) return 0;
  return file->file().has_writer() ? INT64_MAX : std::max(file->modified(), file->accessed());
}

Result<std::uint32_t> Catalog::StoragePolicyOf(BlockId id) const {
  return StoragePolicyIdOfBlock(rows_, id);
}

IssuedIds Catalog::Issued() const {
  const std::lock_guard lock(mutex_);
  return issued_;
}

Result<bool> Catalog::IsKeptForRollback(BlockId id) const { return UpgradeKeeps(rows_, id); }

void Catalog::SetIssued(const proto::NamespaceCounters& counters) {
  const std::lock_guard lock(mutex_);
  issued_.last_block = BlockId(counters.last_block_id());
  issued_.last_stamp = GenerationStamp(counters.last_stamp());
  issued_.last_group.reset();
  if (counters.has_last_group_id()) issued_.last_group = BlockId(counters.last_group_id());
  issued_.lost_after_stamp = GenerationStamp(counters.lost_after_stamp());
  issued_.lost_through_stamp = GenerationStamp(counters.lost_through_stamp());
}

}  // namespace weft::namenode
