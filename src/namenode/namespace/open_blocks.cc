// The part of Catalog that finds the blocks being written, by way of the leases.

#include "namenode/namespace/catalog.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/snapshots/orphans.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

// These reads share no snapshot. One that an edit has overtaken fails, and never overlooks a file.
Result<std::optional<BlockRow>> LastBlockOfLeased(const Rows& rows, InodeId file) {
  ASSIGN_OR_RETURN(const auto link, rows.Find<proto::InodeLink>(LinkKey(file)));
  if (!link) return FindOrphan(rows, file);
  Inode inode;
  ASSIGN_OR_RETURN(inode.row,
                   rows.Require<proto::Inode>(EntryKey(InodeId(link->parent()), link->name())));
  if (inode.id() != file) return Fail(Code::kRetryLater, "inode {} has just moved", file);
  ASSIGN_OR_RETURN(std::optional<PlacedBlock> last, LastBlock(rows, inode));
  if (!last) return std::nullopt;
  return std::move(last->row);
}

}  // namespace

Result<OpenBlocks> Catalog::ScanOpenBlocks(std::optional<InodeId> from, std::size_t limit) const {
  OpenBlocks found;
  std::size_t files = 0;
  const auto add = [&](std::string_view key, std::string_view /*row*/) -> Result<bool> {
    const InodeId file = LeaseInKey(key).file;
    if (files++ == limit) {
      found.next = file;
      return false;
    }
    ASSIGN_OR_RETURN(auto last, LastBlockOfLeased(rows_, file));
    if (last && last->state != BlockState::kComplete) found.rows.push_back(*std::move(last));
    return true;
  };
  const std::string table = TableKey(Table::kLeases);
  RETURN_IF_ERROR(rows_.Scan(table, from ? LeaseKey({.file = *from}) : table, add));
  return found;
}

}  // namespace weft::namenode
