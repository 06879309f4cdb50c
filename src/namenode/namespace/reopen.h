#pragma once

#include <cstdint>
#include <string_view>

#include "namenode/namespace/file_blocks.h"

// What the operations that change a closed file's blocks share. They leave storing the inode to
// their caller.
namespace weft::namenode {

/// So many blocks' rows fit one entry of the journal, with room to spare.
inline constexpr std::uint64_t kMaxBlocksPerEdit = 50'000;

/// Refuses an operation on more blocks than that.
Result<void> CheckBlocksPerEdit(std::string_view operation, std::string_view src,
                                std::uint64_t blocks);

/// First removes empty blocks from the end of a closed file. Java's appender takes one for a full
/// block and gives up, and readers expect none in mid-file.
Result<std::optional<PlacedBlock>> LastBlockWithBytes(Edit& edit, Inode& file);

/// Puts the file's last block, which is complete and replicated, under construction again on the
/// live DataNodes that hold it intact. It keeps its first `length` bytes. Fails if there are none.
Result<void> ReopenLastBlock(Edit& edit, std::string_view operation, std::string_view src,
                             Inode& file, BlockRow& block, std::uint64_t length);

}  // namespace weft::namenode
