#pragma once

#include <poll.h>

#include <span>

#include "common/clock.h"

namespace weft::wire {

/// Waits until one of the descriptors is ready or `patience` is over, whatever signals arrive. With
/// none, it only looks.
void PollAny(std::span<pollfd> watched, Duration patience);

/// Whether one of `events`, or the connection's end, comes about within `patience`.
bool PollOne(int descriptor, int events, Duration patience);

}  // namespace weft::wire
