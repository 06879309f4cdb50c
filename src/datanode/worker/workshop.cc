#include "datanode/worker/workshop.h"

#include <algorithm>
#include <bit>
#include <chrono>

namespace weft::datanode {
namespace {

constexpr std::size_t kBuffersPerRepairByte = 4;
// Long enough to make system calls cheap, and short enough that a stripe stays in the cache.
constexpr std::size_t kRepairLaneBytes = 256 * kKiB;
// Only other repairs are waited for, and they end, however slowly a limit lets them.
constexpr std::chrono::hours kRepairRoomPatience{24 * 365};

}  // namespace

RepairMemory::RepairMemory(BufferBudget& all, std::size_t all_bytes)
    : all_(all),
      capacity_(all_bytes / kBuffersPerRepairByte),
      own_(capacity_, kRepairRoomPatience) {}

Result<RepairMemory::Lanes> RepairMemory::Take(std::size_t count, std::uint64_t block_bytes) {
  // A power of two, like most chunks and cells.
  Lanes lanes{.lane_bytes = std::clamp<std::size_t>(std::bit_floor(capacity_ / count), kKiB,
                                                    kRepairLaneBytes)};
  const std::size_t bytes = count * std::min<std::uint64_t>(lanes.lane_bytes, block_bytes);
  ASSIGN_OR_RETURN(lanes.of_repair, own_.Take(bytes, /*nodes_downstream=*/0));
  ASSIGN_OR_RETURN(lanes.of_all, all_.Take(bytes, /*nodes_downstream=*/1));
  return lanes;
}

}  // namespace weft::datanode
