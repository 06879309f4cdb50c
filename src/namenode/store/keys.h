#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/ids.h"

// The keys of the namespace's rows; see docs/formats/namespace.md.
namespace weft::namenode {

/// A key's first byte.
enum class Table : char {
  kApplied = 'A',
  kBlocks = 'B',
  kCounters = 'C',
  kHeldUsage = 'D',
  kEntries = 'E',
  kFileBlocks = 'F',
  kGarbage = 'G',
  kHistory = 'H',
  kLinks = 'I',
  kHoldings = 'K',
  kLeases = 'L',
  kSnapshotNames = 'N',
  kSnapshotOrder = 'O',
  kPolicies = 'P',
  kQuotaUsage = 'Q',
  kRetries = 'R',
  kSnapshottables = 'S',
  kXattrs = 'T',
  kUpgrade = 'U',
  kEvents = 'V',
  kPolicyWishes = 'W',
  kRestores = 'X',
  kOrphans = 'Z',
};

/// False for a table that only a newer Weft has.
bool IsKnownTable(Table table);

inline Table TableOf(std::string_view key) { return static_cast<Table>(key.front()); }

/// What every key of the table starts with; the whole key in a table of one row.
inline std::string TableKey(Table table) { return {static_cast<char>(table)}; }

inline constexpr std::size_t kNumberedKeyBytes = 1 + sizeof(std::uint64_t);
/// The table's letter and a number, with which nearly every key starts.
std::string NumberedKey(Table table, std::uint64_t number);
std::uint64_t NumberInKey(std::string_view key);
/// The same and then a name, which NameInEntryKey reads.
std::string NamedKey(Table table, InodeId directory, std::string_view name);

/// Names sort as signed bytes. With the empty name, this is the prefix of the parent's entries.
std::string EntryKey(InodeId parent, std::string_view name = {});
InodeId ParentInEntryKey(std::string_view key);
std::string NameInEntryKey(std::string_view key);

std::string LinkKey(InodeId id);
std::string XattrsKey(InodeId id);
std::string QuotaUsageKey(InodeId directory);
std::string FileBlockKey(InodeId file, std::uint64_t index);
std::string GarbageKey(std::uint64_t number);
std::string PolicyKey(std::uint8_t id);

/// Ids sort as signed numbers.
std::string BlockKey(BlockId id);
BlockId IdInBlockKey(std::string_view key);

struct Lease {
  InodeId file;
  std::string holder;
};
std::string LeaseKey(const Lease& lease);
Lease LeaseInKey(std::string_view key);

/// Each of these is a prefix of the next.
std::string RetryGenerationKey(std::uint64_t generation);
std::string RetriedClientKey(std::uint64_t generation, std::string_view client_id);
std::string RetriedCallKey(std::uint64_t generation, std::string_view client_id,
                           std::int32_t call_id);

/// The lowest key above `key`.
inline std::string KeyAfter(std::string key) { return std::move(key) + '\0'; }

}  // namespace weft::namenode
