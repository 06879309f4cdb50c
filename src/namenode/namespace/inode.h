#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/ids.h"
#include "weft/namespace.pb.h"

namespace weft::namenode {

/// Hadoop's number, which clients know. The root's row has parent 0 and the empty name.
inline constexpr InodeId kRootId{16385};

/// No inode has this name, and none in the root has the second.
inline constexpr std::string_view kSnapshotsName = ".snapshot";
inline constexpr std::string_view kReservedName = ".reserved";

inline constexpr std::uint32_t kStickyBit = 01000;
inline constexpr std::uint32_t kModeBits = 01777;

/// A copy of an inode's row, and where it lies.
struct Inode {
  InodeId parent;
  std::string name;
  proto::Inode row;

  InodeId id() const { return InodeId(row.id()); }
  bool is_directory() const { return row.has_directory(); }
  bool has_children() const { return row.directory().children() > 0; }
  bool is_open() const { return row.file().has_writer(); }
  /// With what is known of a block under construction.
  std::uint64_t length() const {
    return row.file().complete_bytes() + row.file().open_block_bytes();
  }
};

/// A path, and the inodes along as much of it as exists.
struct Path {
  std::vector<std::string> names;
  /// The root, then one for each of the first names.
  std::vector<Inode> inodes;
  /// It leads into a snapshot, where `.snapshot` and the snapshot's name each have an inode.
  bool in_snapshot = false;
  /// It was named through `/.reserved/raw`.
  bool raw = false;

  bool is_root() const { return names.empty(); }
  bool exists() const { return inodes.size() > names.size(); }
  /// The path's own inode if it exists, and otherwise that of its nearest ancestor.
  const Inode& last() const { return inodes.back(); }
  Inode& last() { return inodes.back(); }
  /// Whether the directory that holds the last name exists. The root has none.
  bool has_parent() const { return !is_root() && inodes.size() >= names.size(); }
  const Inode& parent() const { return inodes[names.size() - 1]; }

  /// The path of `inodes[depth]`.
  std::string Text(std::size_t depth) const {
    std::string text;
    for (std::size_t i = 0; i < depth; ++i) text.append("/").append(names[i]);
    return text.empty() ? "/" : text;
  }
  std::string Text() const { return Text(names.size()); }
};

}  // namespace weft::namenode
