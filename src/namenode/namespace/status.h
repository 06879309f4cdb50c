#pragma once

#include <cstdint>

#include "hadoop/hdfs.pb.h"
#include "namenode/namespace/view.h"

// Inodes as clients see them.
namespace weft::namenode {

/// With an empty path. `policy_id` is the inode's own or inherited policy.
Result<hadoop::FileStatus> StatusOf(const View& view, const Inode& inode, std::uint32_t policy_id,
                                    bool with_locations = false);

/// The blocks under a range of a file, and its last block.
Result<hadoop::LocatedBlocks> LocateBlocks(const View& view, const Inode& file,
                                           std::uint64_t offset, std::uint64_t length);

}  // namespace weft::namenode
