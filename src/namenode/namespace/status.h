#pragma once

#include <cstdint>

#include "hadoop/hdfs.pb.h"
#include "namenode/namespace/view.h"

// Inodes as clients see them.
namespace weft::namenode {

/// The policies that apply to an inode: its own, or those that it inherits.
struct Policies {
  static Policies Of(const Path& path);
  Policies OfChild(const proto::Inode& child) const;

  std::uint32_t erasure_coding = 0;
  std::uint32_t storage = 0;
};

/// Fills in a new `status`, with an empty path.
Result<void> Describe(const View& view, const Inode& inode, Policies policies, bool with_locations,
                      hadoop::FileStatus& status);

/// The blocks under a range of a file, and its last block.
Result<hadoop::LocatedBlocks> LocateBlocks(const View& view, const Inode& file,
                                           std::uint64_t offset, std::uint64_t length);

}  // namespace weft::namenode
