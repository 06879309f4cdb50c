#include "namenode/namespace/snapshots/past_rows.h"

#include <deque>

#include "namenode/namespace/file_blocks.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kVersionsReadAhead = 256;

/// Steps through the versions in history that one era shows, beside a scan of the present.
class VersionCursor {
 public:
  VersionCursor(const Rows& rows, Era era, std::string_view prefix, std::string_view from)
      : rows_(rows), era_(era), prefix_(HistoryPrefix(prefix)), from_(HistoryPrefix(from)) {}

  /// Visits those with keys below `limit`, or all that are left. Says whether to go on.
  Result<bool> VisitUpTo(std::optional<std::string_view> limit, const Rows::Visitor& visit) {
    while (true) {
      if (ahead_.empty()) RETURN_IF_ERROR(ReadAhead());
      if (ahead_.empty() || (limit && ahead_.front().first >= *limit)) return true;
      ASSIGN_OR_RETURN(const bool going, visit(ahead_.front().first, ahead_.front().second));
      ahead_.pop_front();
      if (!going) return false;
    }
  }

 private:
  Result<void> ReadAhead() {
    if (!from_) return {};
    const std::string from = *std::exchange(from_, std::nullopt);
    return rows_.Scan(prefix_, from,
                      [&](std::string_view key, std::string_view row) -> Result<bool> {
                        if (EraInHistoryKey(key) <= era_) return true;
                        ASSIGN_OR_RETURN(const Era since, EraOfRow(key, row));
                        if (since <= era_) ahead_.emplace_back(KeyInHistoryKey(key), row);
                        if (ahead_.size() < kVersionsReadAhead) return true;
                        from_ = KeyAfter(std::string(key));
                        return false;
                      });
  }

  const Rows& rows_;
  const Era era_;
  const std::string prefix_;
  std::optional<std::string> from_;  // Absent at the end.
  std::deque<std::pair<std::string, std::string>> ahead_;
};

Result<void> CloseAt(const Rows& rows, proto::Inode::File& file, std::uint64_t last_bytes) {
  ASSIGN_OR_RETURN(const BlockLayout layout, LayoutOf(rows, file));
  file.set_complete_bytes(file.complete_bytes() + last_bytes);
  file.set_stored_bytes(file.stored_bytes() + StoredBytes(layout, last_bytes));
  if (last_bytes == 0) file.set_blocks(file.blocks() - 1);
  file.clear_open_block_bytes();
  file.clear_reopened_bytes();
  return {};
}

}  // namespace

Result<Era> EraOfRow(std::string_view key, std::string_view row) {
  proto::Dated dated;
  RETURN_IF_ERROR(Rows::Parse(key, row, dated));
  return dated.since();
}

Result<std::optional<std::string>> PastRows::NextKept(std::string_view key) const {
  std::optional<std::string> found;
  RETURN_IF_ERROR(present_.Scan(VersionsPrefix(key), HistoryKey(key, era_ + 1),
                                [&](std::string_view /*key*/, std::string_view row) {
                                  found = row;
                                  return Result<bool>(false);
                                }));
  return found;
}

Result<std::optional<std::string>> PastRows::Get(std::string_view key, Heat heat) const {
  ASSIGN_OR_RETURN(std::optional<std::string> row, present_.Get(key, heat));
  if (!HasHistory(TableOf(key))) return row;
  if (row) {
    ASSIGN_OR_RETURN(const Era since, EraOfRow(key, *row));
    if (since <= era_) return row;
  }
  ASSIGN_OR_RETURN(row, NextKept(key));
  if (!row) return row;
  ASSIGN_OR_RETURN(const Era since, EraOfRow(key, *row));
  if (since > era_) row.reset();
  return row;
}

// An era shows at most one version of a key, so the two scans never meet.
Result<void> PastRows::Scan(std::string_view prefix, std::string_view from,
                            const Visitor& visit) const {
  if (!HasHistory(TableOf(prefix))) return present_.Scan(prefix, from, visit);
  VersionCursor versions(present_, era_, prefix, from);
  bool going = true;
  RETURN_IF_ERROR(
      present_.Scan(prefix, from, [&](std::string_view key, std::string_view row) -> Result<bool> {
        ASSIGN_OR_RETURN(going, versions.VisitUpTo(key, visit));
        ASSIGN_OR_RETURN(const Era since, EraOfRow(key, row));
        if (going && since <= era_) {
          ASSIGN_OR_RETURN(going, visit(key, row));
        }
        return going;
      }));
  if (going) RETURN_IF_ERROR(versions.VisitUpTo(std::nullopt, visit));
  return {};
}

Result<std::optional<std::string>> SnapshotRows::Get(std::string_view key, Heat heat) const {
  ASSIGN_OR_RETURN(std::optional<std::string> row, past_.Get(key, heat));
  if (row && TableOf(key) == Table::kEntries) {
    ASSIGN_OR_RETURN(row, Shown(key, *row));
  }
  return row;
}

Result<void> SnapshotRows::Scan(std::string_view prefix, std::string_view from,
                                const Visitor& visit) const {
  if (TableOf(prefix) != Table::kEntries) return past_.Scan(prefix, from, visit);
  return past_.Scan(prefix, from, [&](std::string_view key, std::string_view row) -> Result<bool> {
    ASSIGN_OR_RETURN(const std::string shown, Shown(key, row));
    return visit(key, shown);
  });
}

Result<std::string> SnapshotRows::Shown(std::string_view key, std::string_view entry) const {
  proto::Inode inode;
  RETURN_IF_ERROR(Parse(key, entry, inode));
  if (inode.directory().snapshottable()) {
    inode.mutable_directory()->clear_snapshottable();
  } else if (inode.file().has_writer()) {
    if (inode.file().has_open_block_bytes()) RETURN_IF_ERROR(EndLastBlock(inode));
    if (!inode.file().has_open_block_bytes()) inode.mutable_file()->clear_writer();
  } else {
    return std::string(entry);
  }
  return inode.SerializeAsString();
}

// The NameNode does not hear of every flush, so only the block's end is sure to include them all.
Result<void> SnapshotRows::EndLastBlock(proto::Inode& inode) const {
  proto::Inode::File& file = *inode.mutable_file();
  if (file.writer().truncating()) return CloseAt(past_, file, file.open_block_bytes());
  // Part of a group cannot be read as a shorter one, since its parity is that of the whole.
  if (freezes_ && file.ec_policy_id() != 0) return CloseAt(past_, file, 0);

  ASSIGN_OR_RETURN(const auto place, past_.Require<proto::FileBlock>(
                                         FileBlockKey(InodeId(inode.id()), file.blocks() - 1)));
  const std::string key = BlockKey(BlockId(place.block_id()));
  ASSIGN_OR_RETURN(std::optional<std::string> row, past_.NextKept(key));
  if (!row) {
    ASSIGN_OR_RETURN(row, past_.Get(key, Heat::kOrdinary));
  }
  // It was abandoned, or recovered as empty.
  if (!row) return CloseAt(past_, file, 0);
  proto::StoredBlock block;
  RETURN_IF_ERROR(Parse(key, *row, block));
  if (freezes_) return CloseAt(past_, file, std::min(block.length(), file.open_block_bytes()));
  if (block.complete()) return CloseAt(past_, file, block.length());
  file.set_open_block_bytes(block.length());
  return {};
}

}  // namespace weft::namenode
