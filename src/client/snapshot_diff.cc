#include "client/snapshot_diff.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "common/result.h"
#include "common/text.h"

namespace weft::client {
namespace {

using DiffEntry = hadoop::SnapshotDiffListing::Entry;
using ChangeKind = SnapshotChange::Kind;

/// Name by name, and with Java's signed bytes.
bool PrecedesInDiff(const DiffEntry* first, const DiffEntry* second) {
  const auto rank = [](char c) {
    return c == '/' ? INT8_MIN - 1 : int{static_cast<std::int8_t>(c)};
  };
  return std::ranges::lexicographical_compare(first->fullpath(), second->fullpath(), {}, rank,
                                              rank);
}

bool IsRenameEntry(const DiffEntry& deleted) {
  return deleted.is_reference() && deleted.has_target_path();
}

/// By the id of the directory in which they happened.
auto ChangesOfEntries(const hadoop::SnapshotDiffListing& listing) {
  const bool forwards = listing.is_from_earlier();
  std::unordered_set<std::uint64_t> renamed;
  for (const DiffEntry& deleted : listing.deleted()) {
    if (IsRenameEntry(deleted)) renamed.insert(deleted.file_id());
  }
  std::unordered_map<std::uint64_t, std::vector<SnapshotChange>> changes;
  for (const DiffEntry& created : listing.created()) {
    if (renamed.contains(created.file_id())) continue;
    changes[created.dir_id()].push_back(
        {.kind = forwards ? ChangeKind::kCreated : ChangeKind::kDeleted,
         .path = created.fullpath()});
  }
  for (const DiffEntry& deleted : listing.deleted()) {
    SnapshotChange change{.kind = forwards ? ChangeKind::kDeleted : ChangeKind::kCreated,
                          .path = deleted.fullpath()};
    if (IsRenameEntry(deleted)) {
      change.kind = ChangeKind::kRenamed;
      change.new_path = deleted.target_path();
      if (!forwards) std::swap(change.path, change.new_path);
    }
    changes[deleted.dir_id()].push_back(std::move(change));
  }
  return changes;
}

}  // namespace

std::vector<SnapshotChange> ChangesIn(const hadoop::SnapshotDiffListing& listing) {
  std::vector<const DiffEntry*> modified;
  modified.reserve(listing.modified_size());
  for (const DiffEntry& entry : listing.modified()) modified.push_back(&entry);
  std::ranges::stable_sort(modified, PrecedesInDiff);

  auto within = ChangesOfEntries(listing);
  std::vector<SnapshotChange> changes;
  for (const DiffEntry* entry : modified) {
    changes.push_back({.kind = ChangeKind::kModified, .path = entry->fullpath()});
    if (!entry->is_reference()) continue;
    if (auto found = within.extract(entry->dir_id())) {
      std::ranges::move(found.mapped(), std::back_inserter(changes));
    }
  }
  return changes;
}

Result<std::vector<SnapshotChange>> ChangesIn(const hadoop::SnapshotDiffReport& report) {
  std::vector<SnapshotChange> changes;
  changes.reserve(report.entries_size());
  for (const hadoop::SnapshotDiffReport::Entry& entry : report.entries()) {
    const std::string& label = entry.modification_label();
    if (label != "+" && label != "-" && label != "M" && label != "R") {
      return Fail(Code::kProtocol, "a change has the unknown label {}", Printable(label));
    }
    changes.push_back({.kind = static_cast<ChangeKind>(label.front()),
                       .path = entry.fullpath(),
                       .new_path = entry.target_path()});
  }
  return changes;
}

}  // namespace weft::client
