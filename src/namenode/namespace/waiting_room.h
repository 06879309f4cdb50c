#pragma once

#include <chrono>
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

/// Holds calls that cannot go on yet, without holding their threads. Thread-safe.
class WaitingRoom {
 public:
  /// Exactly one of the two functions is called.
  struct Guest {
    std::function<void()> retry;
    Done refuse;
  };

  explicit WaitingRoom(const Clock& clock);

  /// Keeps the call until RetryAll. Past its deadline, or with the room full, refuses it at once
  /// with `obstacle`.
  void Park(Guest guest, Instant deadline, const Error& obstacle);
  void RetryAll();
  /// Retries on another thread. Does not block.
  void Retry(const Guest& guest);
  /// Waits for the retries under way, and refuses all other calls, now and later.
  void Close();

 private:
  const Clock& clock_;
  std::mutex mutex_;  // Guards all below.
  std::vector<Guest> parked_;
  std::unique_ptr<ThreadPool> threads_;  // Null once closed.
};

}  // namespace weft::namenode
