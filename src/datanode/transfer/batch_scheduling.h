#pragma once

#include <sched.h>

namespace weft::datanode {

/// While it lives, waking this thread does not preempt a client on the same host, and work that has
/// piled up meanwhile shares the wake-up. For bulk transfers: it costs latency.
class BatchScheduling {
 public:
  BatchScheduling() : changed_(::sched_getscheduler(0) == SCHED_OTHER && Set(SCHED_BATCH)) {}
  BatchScheduling(const BatchScheduling&) = delete;
  BatchScheduling& operator=(const BatchScheduling&) = delete;
  ~BatchScheduling() {
    if (changed_) Set(SCHED_OTHER);
  }

 private:
  static bool Set(int policy) {
    const sched_param priority{};
    return ::sched_setscheduler(0, policy, &priority) == 0;
  }

  bool changed_;
};

}  // namespace weft::datanode
