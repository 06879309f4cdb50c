#pragma once

#include <cstdint>

#include "common/latency.h"
#include "datanode/store/replica.h"

namespace weft::datanode {

/// What monitoring shows of a configured directory.
struct DiskStatus {
  enum class State : std::uint8_t { kWorking, kStalled, kFailed };

  State state = State::kWorking;
  /// Of a failed disk, only the directory.
  DiskUsage usage{};
  Latencies syncs{};
};

}  // namespace weft::datanode
