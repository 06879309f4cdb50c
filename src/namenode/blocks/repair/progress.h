#pragma once

#include <cstdint>

namespace weft::namenode {

struct RepairProgress {
  std::uint64_t queued_blocks = 0;
  std::uint64_t running_tasks = 0;
  // Since the NameNode started.
  std::uint64_t completed_tasks = 0;
  std::uint64_t failed_tasks = 0;
  std::uint64_t restored_bytes = 0;
};

}  // namespace weft::namenode
