#include "namenode/store/hot_rows.h"

namespace weft::namenode {
namespace {

// A slot in a table that may be half empty, and the allocator's share of two strings.
constexpr std::size_t kHotRowOverheadBytes = 224;

// A shard's own table goes by the low bits of the same hash.
constexpr unsigned kUnusedByTables = 56;

absl::string_view AsAbsl(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

HotRows::Shard& HotRows::ShardOf(std::string_view key) const {
  return shards_[(absl::Hash<std::string_view>()(key) >> kUnusedByTables) % kShards];
}

bool HotRows::Find(std::string_view key, std::uint64_t version, Row& row) const {
  Shard& shard = ShardOf(key);
  const std::scoped_lock lock(shard.mutex);
  const auto found = shard.rows.find(AsAbsl(key));
  if (found == shard.rows.end() || found->second.since > version) return false;
  row = found->second.row;
  return true;
}

void HotRows::Offer(std::string_view key, std::uint64_t version, const Row& row) {
  Shard& shard = ShardOf(key);
  const std::scoped_lock lock(shard.mutex);
  if (version != version_ || (row && row->size() > shard_bytes_)) return;
  // Starting over costs one read for each row that is still hot, and needs no record of use.
  if (shard.bytes >= shard_bytes_) {
    shard.rows.clear();
    shard.bytes = 0;
  }
  if (shard.rows.try_emplace(AsAbsl(key), Held{.row = row, .since = version}).second) {
    shard.bytes += key.size() + (row ? row->size() : 0) + kHotRowOverheadBytes;
  }
}

void HotRows::Update(std::string_view key, const std::string* row) {
  Shard& shard = ShardOf(key);
  const std::scoped_lock lock(shard.mutex);
  const auto found = shard.rows.find(AsAbsl(key));
  if (found == shard.rows.end()) return;
  Held& held = found->second;
  held.since = version_;
  shard.bytes -= held.row ? held.row->size() : 0;
  if (row == nullptr) {
    held.row.reset();
  } else {
    held.row = *row;
    shard.bytes += row->size();
  }
}

void HotRows::Clear() {
  for (Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    shard.rows.clear();
    shard.bytes = 0;
  }
}

}  // namespace weft::namenode
