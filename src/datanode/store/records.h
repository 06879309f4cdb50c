#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "datanode/store/content.h"

// What a disk stores besides replicas' bytes, and its encoding.
namespace weft::datanode {

struct BlockKey {
  std::string pool;
  BlockId id;

  auto operator<=>(const BlockKey&) const = default;
};

inline BlockKey KeyOfBlock(const ReplicaName& name) { return {name.pool, name.id}; }

/// A replica's own pair of files. One that is to replace another has another edition.
struct FileKey {
  BlockKey block;
  std::uint32_t edition = 0;

  auto operator<=>(const FileKey&) const = default;
};

struct TailLogName {
  std::uint64_t number = 0;
  std::uint64_t nonce = 0;
};

/// kInvalidArgument unless `pool` is safe as the name of a directory, and fits a slot's label.
Result<void> CheckPoolName(std::string_view pool);

/// A whole record in a pack.
struct PackPlace {
  std::uint64_t pack = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  bool operator==(const PackPlace&) const = default;
};

struct ReplicaRow {
  GenerationStamp stamp;
  bool finalized = false;
  /// What is durable. The files of a replica being written may hold more.
  Content content{};
  /// Absent if the replica has its own files.
  std::optional<PackPlace> packed{};
  std::uint32_t edition = 0;
  /// Holds more that is durable.
  std::optional<TailLogName> tail_log{};

  /// Nothing if it is packed.
  std::optional<FileKey> FilesOf(const BlockKey& block) const;
  ReplicaInfo Info(BlockId id) const;
};

std::string EncodeRow(const ReplicaRow& row);
Result<ReplicaRow> DecodeRow(std::string_view bytes);

/// Says what the bytes after it are, in a pack or a slot.
struct ReplicaLabel {
  BlockKey block;
  GenerationStamp stamp;
  Content content;
};

inline constexpr std::size_t kMaxLabelBytes = 512;

std::string EncodeLabel(const ReplicaLabel& label);
/// Ignores whatever follows the label.
Result<ReplicaLabel> DecodeLabel(std::string_view bytes);

struct DiskIdentity {
  std::string datanode_uuid;
  std::string disk_id;
  std::string cluster_id;
  std::map<std::string, Epoch> epochs;

  bool operator==(const DiskIdentity&) const = default;
};

std::string EncodeIdentity(const DiskIdentity& identity);
/// kUnsupported for the layout of a newer Weft.
Result<DiskIdentity> DecodeIdentity(std::string_view bytes);

}  // namespace weft::datanode
