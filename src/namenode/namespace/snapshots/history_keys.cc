#include "namenode/namespace/snapshots/history_keys.h"

#include "common/bytes.h"

namespace weft::namenode {
namespace {

// After a key's table and number, a zero is followed by the first of these. With the second, it
// ends the key, which so sorts before every longer one.
constexpr char kZeroWithinKey = '\1';
constexpr char kZeroEndingKey = '\0';
constexpr std::size_t kHistorySuffixBytes = 2 + sizeof(Era);

std::string WithNumber(std::string key, std::uint64_t number) {
  AppendBigEndian(number, key);
  return key;
}

}  // namespace

bool HasHistory(Table table) {
  return table == Table::kEntries || table == Table::kLinks || table == Table::kFileBlocks ||
         table == Table::kXattrs;
}

std::string HistoryPrefix(std::string_view prefix) {
  std::string escaped = TableKey(Table::kHistory);
  escaped.reserve((2 * prefix.size()) + kHistorySuffixBytes);
  for (std::size_t i = 0; i < prefix.size(); ++i) {
    escaped += prefix[i];
    if (i >= kNumberedKeyBytes && prefix[i] == '\0') escaped += kZeroWithinKey;
  }
  return escaped;
}

std::string VersionsPrefix(std::string_view key) {
  return HistoryPrefix(key) + '\0' + kZeroEndingKey;
}

std::string HistoryKey(std::string_view key, Era until) {
  return WithNumber(VersionsPrefix(key), until);
}

std::string KeyInHistoryKey(std::string_view history_key) {
  const std::string_view escaped =
      history_key.substr(1, history_key.size() - 1 - kHistorySuffixBytes);
  std::string key;
  for (std::size_t i = 0; i < escaped.size(); ++i) {
    key += escaped[i];
    if (i >= kNumberedKeyBytes && escaped[i] == '\0') ++i;
  }
  return key;
}

Era EraInHistoryKey(std::string_view history_key) {
  return LoadBigEndian<Era>(AsBytes(history_key).last(sizeof(Era)).data());
}

std::string SnapshottableKey(InodeId directory) {
  return NumberedKey(Table::kSnapshottables, directory.value());
}

std::string SnapshotNameKey(InodeId directory, std::string_view name) {
  return NamedKey(Table::kSnapshotNames, directory, name);
}

std::string SnapshotOrderKey(InodeId directory, Era snapshot) {
  return WithNumber(NumberedKey(Table::kSnapshotOrder, directory.value()), ~snapshot);
}

std::string HeldUsageKey(InodeId directory) {
  return NumberedKey(Table::kHeldUsage, directory.value());
}

std::string HoldingKey(Era snapshot) { return NumberedKey(Table::kHoldings, snapshot); }

std::string HoldingKey(Era snapshot, InodeId inode) {
  return WithNumber(HoldingKey(snapshot), inode.value());
}

std::string HoldingKey(Era snapshot, InodeId inode, std::uint64_t number) {
  return WithNumber(HoldingKey(snapshot, inode), number);
}

InodeId InodeInHoldingKey(std::string_view key) {
  return InodeId(LoadBigEndian<std::uint64_t>(AsBytes(key).subspan(kNumberedKeyBytes).data()));
}

}  // namespace weft::namenode
