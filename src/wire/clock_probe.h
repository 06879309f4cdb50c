#pragma once

#include <chrono>

#include "common/clock.h"
#include "wire/ipc_client.h"
#include "wire/ipc_protocol.h"

// Comparing the time of day across hosts.
namespace weft::wire {

/// Lets ProbeClock read `clock`, which must outlive the protocol's server.
void ServeClock(const Clock& clock, IpcProtocol& protocol);

/// How far a server's clock is ahead of ours, give or take the time that its answer took.
struct ClockOffset {
  std::chrono::milliseconds ahead{};
  std::chrono::milliseconds doubt{};
};

/// Fails with kNoSuchMethod for Apache HDFS.
Result<ClockOffset> ProbeClock(IpcClient& server, const Clock& ours);

}  // namespace weft::wire
