#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace weft::namenode {

/// A bounded cache of rows, and of their absence, that gives each snapshot only what it may see.
/// Snapshots are told apart by a version, which rises with each change. Thread-safe.
class HotRows {
 public:
  using Row = std::optional<std::string>;

  explicit HotRows(std::size_t bytes) : shard_bytes_(bytes / kShards) {}

  /// False if the row at that version is not known.
  bool Find(std::string_view key, std::uint64_t version, Row& row) const;
  /// Takes a row that was read at `version`, unless that is no longer the latest.
  void Offer(std::string_view key, std::uint64_t version, const Row& row);

  /// Returns the next version, which may be read once Update has had every change in it. These
  /// three have one caller at a time.
  std::uint64_t Advance() { return ++version_; }
  /// `row` is null for a removal.
  void Update(std::string_view key, const std::string* row);
  void Clear();

 private:
  static constexpr std::size_t kShards = 16;

  struct Held {
    Row row;
    std::uint64_t since = 0;
  };
  struct Shard {
    std::mutex mutex;  // Guards the rest.
    absl::flat_hash_map<std::string, Held> rows;
    std::size_t bytes = 0;
  };

  Shard& ShardOf(std::string_view key) const;

  const std::size_t shard_bytes_;
  std::atomic<std::uint64_t> version_ = 0;
  mutable std::array<Shard, kShards> shards_;
};

}  // namespace weft::namenode
