#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "common/clock.h"
#include "common/thread_pool.h"
#include "namenode/namespace/commit_queue.h"

namespace weft::namenode {

/// How long a call is held in the server, where a refusal would have its client sleep or fail.
inline constexpr std::chrono::seconds kParkLimit{10};

/// Why a call cannot go on.
struct Obstacle {
  Error cause;
  bool may_pass = false;  ///< Soon enough to be worth waiting for.
};

/// Holds calls that cannot go on yet, without holding their threads. Thread-safe.
class WaitingRoom {
 public:
  /// Exactly one of the two functions is called.
  struct Guest {
    std::function<void()> retry;
    Done refuse;
    Instant deadline;
    /// What round() was before the call looked for obstacles, so that it misses no RetryAll.
    std::uint64_t round = 0;
  };

  explicit WaitingRoom(const Clock& clock);

  std::uint64_t round() const { return round_; }

  /// Keeps the call until RetryAll. If the obstacle will not pass, the deadline has or the room is
  /// full, refuses it at once.
  void Park(Guest guest, const Obstacle& obstacle);
  void RetryAll();
  /// Retries on another thread. Does not block.
  void Retry(const Guest& guest);
  /// Waits for the retries under way, and refuses all other calls, now and later.
  void Close();

 private:
  const Clock& clock_;
  std::atomic<std::uint64_t> round_ = 0;
  std::mutex mutex_;  // Guards all below, and changes to round_.
  std::vector<Guest> parked_;
  std::unique_ptr<ThreadPool> threads_;  // Null once closed.
};

}  // namespace weft::namenode
