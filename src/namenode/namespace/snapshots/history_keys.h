#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "namenode/store/keys.h"

// The keys of the rows that snapshots add; see docs/formats/namespace.md.
namespace weft::namenode {

/// A count of all snapshots ever made. Snapshot N shows the rows as era N left them.
using Era = std::uint64_t;

/// The eras from the first up to, but not including, the second.
struct Eras {
  Era since = 0;
  Era until = 0;

  bool empty() const { return since >= until; }
  bool contains(Era era) const { return since <= era && era < until; }
};

/// Whether snapshots show the table's rows as they were.
bool HasHistory(Table table);

/// Of the version of a row that was replaced or removed in era `until`. These sort as the rows'
/// own keys do, and then by era.
std::string HistoryKey(std::string_view key, Era until);
/// What the keys of all versions of that row start with.
std::string VersionsPrefix(std::string_view key);
/// The same for all rows whose keys start with `prefix`.
std::string HistoryPrefix(std::string_view prefix);
std::string KeyInHistoryKey(std::string_view history_key);
Era EraInHistoryKey(std::string_view history_key);

std::string SnapshottableKey(InodeId directory);
std::string SnapshotNameKey(InodeId directory, std::string_view name = {});
/// A directory's newest snapshot sorts first.
std::string SnapshotOrderKey(InodeId directory, Era snapshot);
std::string HeldUsageKey(InodeId directory);

/// Each of these is a prefix of the next.
std::string HoldingKey(Era snapshot);
std::string HoldingKey(Era snapshot, InodeId inode);
std::string HoldingKey(Era snapshot, InodeId inode, std::uint64_t number);
InodeId InodeInHoldingKey(std::string_view key);

}  // namespace weft::namenode
