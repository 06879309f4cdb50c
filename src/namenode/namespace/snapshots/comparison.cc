#include "namenode/namespace/snapshots/comparison.h"

#include <map>
#include <set>

#include "namenode/namespace/resolve.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kEntriesComparedAtOnce = 1024;

std::string AttributesOf(proto::Inode inode) {
  inode.clear_since();
  inode.clear_modified();
  inode.clear_accessed();
  inode.clear_has_xattrs();
  if (inode.has_directory()) {
    proto::Inode::Directory& directory = *inode.mutable_directory();
    directory.clear_children();
    directory.clear_snapshottable();
    directory.clear_snapshottable_within();
    directory.clear_snapshotted_within();
  } else {
    const std::uint32_t replication = inode.file().replication();
    inode.clear_file();
    inode.mutable_file()->set_replication(replication);
  }
  return inode.SerializeAsString();
}

Result<std::string> XattrBytesOf(const Rows& rows, const proto::Inode& inode) {
  if (!inode.has_xattrs()) return std::string();
  ASSIGN_OR_RETURN(auto row, rows.Require<proto::Dated>(XattrsKey(InodeId(inode.id()))));
  row.clear_since();
  return row.SerializeAsString();
}

// A snapshot's block is never cut in place, so this and the length tell whether the bytes differ.
Result<std::int64_t> LastBlockIdOf(const Rows& rows, const Inode& file) {
  const proto::Inode::File& details = file.row.file();
  if (file.length() == 0) return 0;
  const bool last_is_empty = details.has_open_block_bytes() && details.open_block_bytes() == 0;
  const std::uint64_t index = details.blocks() - (last_is_empty ? 2 : 1);
  ASSIGN_OR_RETURN(const auto place,
                   rows.Require<proto::FileBlock>(FileBlockKey(file.id(), index)));
  return place.block_id();
}

/// By entry key, which sorts as names are listed.
using EntryBatch = std::map<std::string, ChangedEntry>;

/// Lowers `end`, the key up to which the batch is whole, if there may be more.
Result<void> ReadBatch(const Rows& rows, InodeId directory, const std::string& after,
                       std::optional<InodeId> ChangedEntry::* side, EntryBatch& batch,
                       std::optional<std::string>& end) {
  std::size_t count = 0;
  return ScanChildren(rows, directory, after, [&](Inode& child) -> Result<bool> {
    std::string key = EntryKey(directory, child.name);
    if (end && key > *end) return false;
    if (++count == kEntriesComparedAtOnce) end = key;
    ChangedEntry& entry = batch[std::move(key)];
    entry.name = child.name;
    entry.*side = child.id();
    return count < kEntriesComparedAtOnce;
  });
}

}  // namespace

Result<std::vector<InodeId>> InodesChangedIn(const Rows& rows, Eras eras, InodeId from,
                                             std::size_t limit) {
  std::set<InodeId> lowest;
  // Each scan takes what it can of one snapshot's list, and says which to try next.
  for (Era era = eras.since; era < eras.until;) {
    const Era scanned = std::exchange(era, eras.until);
    RETURN_IF_ERROR(rows.Scan(TableKey(Table::kHoldings), HoldingKey(scanned, from),
                              [&](std::string_view key, std::string_view /*row*/) -> Result<bool> {
                                if (NumberInKey(key) != scanned) {
                                  era = NumberInKey(key);
                                  return false;
                                }
                                const InodeId id = InodeInHoldingKey(key);
                                lowest.insert(id);
                                if (lowest.size() <= limit) return true;
                                const InodeId highest = *lowest.rbegin();
                                lowest.erase(highest);
                                if (id == highest) era = scanned + 1;
                                return id != highest;
                              }));
  }
  return std::vector(lowest.begin(), lowest.end());
}

Result<bool> InodeDiffers(const Rows& earlier, const proto::Inode& was, const Rows& later,
                          const proto::Inode& is) {
  const Inode before{.row = was};
  const Inode after{.row = is};
  if (before.length() != after.length() || AttributesOf(was) != AttributesOf(is)) return true;
  ASSIGN_OR_RETURN(const std::string old_xattrs, XattrBytesOf(earlier, was));
  ASSIGN_OR_RETURN(const std::string new_xattrs, XattrBytesOf(later, is));
  ASSIGN_OR_RETURN(const std::int64_t old_block, LastBlockIdOf(earlier, before));
  ASSIGN_OR_RETURN(const std::int64_t new_block, LastBlockIdOf(later, after));
  return old_xattrs != new_xattrs || old_block != new_block;
}

Result<void> ScanChangedEntries(const Rows& earlier, const Rows& later, InodeId directory,
                                std::string after,
                                const std::function<Result<bool>(const ChangedEntry&)>& visit) {
  while (true) {
    EntryBatch batch;
    std::optional<std::string> end;
    RETURN_IF_ERROR(ReadBatch(earlier, directory, after, &ChangedEntry::was, batch, end));
    RETURN_IF_ERROR(ReadBatch(later, directory, after, &ChangedEntry::is, batch, end));
    for (const auto& [key, entry] : batch) {
      if (end && key > *end) break;
      if (entry.was == entry.is) continue;
      ASSIGN_OR_RETURN(const bool going, visit(entry));
      if (!going) return {};
    }
    if (!end) return {};
    after = NameInEntryKey(*end);
  }
}

}  // namespace weft::namenode
