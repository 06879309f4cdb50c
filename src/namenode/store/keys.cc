#include "namenode/store/keys.h"

#include "common/bytes.h"

namespace weft::namenode {
namespace {

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63U;

// RocksDB compares unsigned bytes; Java clients expect listings in signed order.
void FlipSigns(MutableBytes name) {
  for (std::uint8_t& byte : name) byte ^= 0x80U;
}

}  // namespace

bool IsKnownTable(Table table) {
  using enum Table;
  switch (table) {
    case kApplied:
    case kBlocks:
    case kCounters:
    case kEntries:
    case kFileBlocks:
    case kGarbage:
    case kLinks:
    case kLeases:
    case kPolicies:
    case kRetries:
    case kUpgrade:
    case kRestores:
    case kHeldUsage:
    case kHistory:
    case kHoldings:
    case kSnapshotNames:
    case kSnapshotOrder:
    case kQuotaUsage:
    case kSnapshottables:
    case kXattrs:
    case kEvents:
    case kOrphans:
    case kPolicyWishes:
      return true;
  }
  return false;
}

std::string NumberedKey(Table table, std::uint64_t number) {
  std::string key = TableKey(table);
  AppendBigEndian(number, key);
  return key;
}

std::uint64_t NumberInKey(std::string_view key) {
  return LoadBigEndian<std::uint64_t>(AsBytes(key).subspan(1).data());
}

std::string NamedKey(Table table, InodeId directory, std::string_view name) {
  std::string key = NumberedKey(table, directory.value()).append(name);
  FlipSigns(AsMutableBytes(key).subspan(kNumberedKeyBytes));
  return key;
}

std::string EntryKey(InodeId parent, std::string_view name) {
  return NamedKey(Table::kEntries, parent, name);
}

InodeId ParentInEntryKey(std::string_view key) { return InodeId(NumberInKey(key)); }

std::string NameInEntryKey(std::string_view key) {
  std::string name(key.substr(kNumberedKeyBytes));
  FlipSigns(AsMutableBytes(name));
  return name;
}

std::string LinkKey(InodeId id) { return NumberedKey(Table::kLinks, id.value()); }

std::string XattrsKey(InodeId id) { return NumberedKey(Table::kXattrs, id.value()); }

std::string QuotaUsageKey(InodeId directory) {
  return NumberedKey(Table::kQuotaUsage, directory.value());
}

std::string FileBlockKey(InodeId file, std::uint64_t index) {
  std::string key = NumberedKey(Table::kFileBlocks, file.value());
  AppendBigEndian(index, key);
  return key;
}

std::string GarbageKey(std::uint64_t number) { return NumberedKey(Table::kGarbage, number); }

std::string PolicyKey(std::uint8_t id) { return NumberedKey(Table::kPolicies, id); }

std::string BlockKey(BlockId id) {
  return NumberedKey(Table::kBlocks, static_cast<std::uint64_t>(id.value()) ^ kSignBit);
}

BlockId IdInBlockKey(std::string_view key) {
  return BlockId(static_cast<std::int64_t>(NumberInKey(key) ^ kSignBit));
}

std::string LeaseKey(const Lease& lease) {
  return NumberedKey(Table::kLeases, lease.file.value()) + lease.holder;
}

std::string RetryGenerationKey(std::uint64_t generation) {
  return NumberedKey(Table::kRetries, generation);
}

std::string RetriedClientKey(std::uint64_t generation, std::string_view client_id) {
  std::string key = RetryGenerationKey(generation);
  key.reserve(key.size() + 1 + client_id.size() + sizeof(std::int32_t));
  key += static_cast<char>(client_id.size());
  key += client_id;
  return key;
}

std::string RetriedCallKey(std::uint64_t generation, std::string_view client_id,
                           std::int32_t call_id) {
  std::string key = RetriedClientKey(generation, client_id);
  AppendBigEndian(static_cast<std::uint32_t>(call_id), key);
  return key;
}

Lease LeaseInKey(std::string_view key) {
  return {.file = InodeId(NumberInKey(key)), .holder = std::string(key.substr(kNumberedKeyBytes))};
}

}  // namespace weft::namenode
