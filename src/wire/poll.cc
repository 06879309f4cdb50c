#include "wire/poll.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>

namespace weft::wire {

void PollAny(std::span<pollfd> watched, Duration patience) {
  for (const Instant deadline = SystemClock().Now() + patience;;
       patience = deadline - SystemClock().Now()) {
    const Duration left = std::max(patience, Duration::zero());
    const timespec limit{.tv_sec = left / std::chrono::seconds(1),
                         .tv_nsec = (left % std::chrono::seconds(1)).count()};
    if (ppoll(watched.data(), watched.size(), &limit, nullptr) >= 0 || errno != EINTR) return;
  }
}

bool PollOne(int descriptor, int events, Duration patience) {
  pollfd watched{.fd = descriptor, .events = static_cast<std::int16_t>(events)};
  PollAny({&watched, 1}, patience);
  return watched.revents != 0;
}

}  // namespace weft::wire
