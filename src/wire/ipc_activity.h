#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "common/latency.h"

namespace weft::wire {

/// What an IpcServer is doing, and has done since it started.
struct IpcActivity {
  std::uint16_t port = 0;
  /// Of those that have been called. A call takes from its arrival to its answer.
  std::map<std::string, Latencies> methods{};
  /// The part of that time before the handlers began.
  std::chrono::nanoseconds queue_time{};
  std::size_t queued_calls = 0;
  std::size_t connections = 0;
  std::uint64_t received_bytes = 0;
  std::uint64_t sent_bytes = 0;
};

}  // namespace weft::wire
