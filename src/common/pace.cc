#include "common/pace.h"

#include <linux/sched.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <thread>

namespace weft {
namespace {

constexpr int kRestFactor = 3;
// Time for whatever a slice has set going.
constexpr std::chrono::microseconds kShortestRest{500};
constexpr std::chrono::milliseconds kLongestRest{100};
// The scheduler lets a thread with a shorter time slice go first; the usual one is 1 to 3 ms.
constexpr std::chrono::nanoseconds kBackgroundSlice = std::chrono::milliseconds(20);

// The kernel's sched_attr, which this C library lacks.
struct SchedulingAttributes {
  std::uint32_t size = sizeof(SchedulingAttributes);
  std::uint32_t policy = SCHED_OTHER;
  std::uint64_t flags = SCHED_FLAG_RESET_ON_FORK;  // A thread that this one starts may serve calls.
  std::int32_t nice = getpriority(PRIO_PROCESS, 0);
  std::uint32_t priority = 0;
  std::uint64_t slice_nanos = kBackgroundSlice.count();
  std::uint64_t deadline = 0;
  std::uint64_t period = 0;
};

Duration ThreadCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

void GiveWayToCalls() {
  const SchedulingAttributes attributes;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

Pace::Pace() : rested_at_(ThreadCpuTime()) { GiveWayToCalls(); }

void Pace::Rest(Duration elsewhere) {
  const Duration used = ThreadCpuTime() - rested_at_ + elsewhere;
  std::this_thread::sleep_for(
      std::clamp<Duration>(elsewhere + (kRestFactor * used), kShortestRest, kLongestRest));
  rested_at_ = ThreadCpuTime();
}

}  // namespace weft
