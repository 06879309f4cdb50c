#pragma once

#include "common/clock.h"

namespace weft {

/// From now on, a thread that wakes may take this one's core at once. It keeps its fair share, so
/// it cannot starve. It takes Linux 6.12; older kernels change nothing.
void GiveWayToCalls();

/// Keeps one thread's background work to a part of a core, so that calls seldom queue behind it.
class Pace {
 public:
  Pace();

  /// Call between slices of work. Sleeps in proportion to the CPU time used since the last call,
  /// with `elsewhere` for what another thread is to do meanwhile.
  void Rest(Duration elsewhere = {});

 private:
  Duration rested_at_;
};

}  // namespace weft
