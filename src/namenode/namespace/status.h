#pragma once

#include <cstdint>

#include "hadoop/hdfs.pb.h"
#include "namenode/namespace/view.h"

// Inodes as clients see them.
namespace weft::namenode {

/// Fills in a new `status`, with an empty path. `policy_id` is the inode's own or inherited policy.
Result<void> Describe(const View& view, const Inode& inode, std::uint32_t policy_id,
                      bool with_locations, hadoop::FileStatus& status);

/// The blocks under a range of a file, and its last block.
Result<hadoop::LocatedBlocks> LocateBlocks(const View& view, const Inode& file,
                                           std::uint64_t offset, std::uint64_t length);

}  // namespace weft::namenode
