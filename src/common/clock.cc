#include "common/clock.h"

#include <ctime>

namespace weft {
namespace {

Duration ReadClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

class HostClock final : public Clock {
 public:
  Instant Now() const override { return Instant(ReadClock(CLOCK_BOOTTIME)); }
  std::int64_t UnixMillis() const override {
    return ReadClock(CLOCK_REALTIME) / std::chrono::milliseconds(1);
  }
};

}  // namespace

const Clock& SystemClock() {
  // Never destroyed: threads may read it while the process exits.
  static const Clock* const clock = new HostClock;
  return *clock;
}

}  // namespace weft
