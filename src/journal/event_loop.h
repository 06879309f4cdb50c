#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

#include "common/thread_pool.h"

namespace grpc {
class CompletionQueue;
}

namespace weft::journal {

/// Runs the completions of a gRPC queue, whose handlers may block.
///
/// A second thread on the queue would double the cost of each message, since gRPC's pollers wake
/// one another. So one thread polls and runs the handlers, and another takes over only once a
/// handler has kept it for 10 to 20 ms. While that handler lasts, no other keeps the queue waiting.
/// Thread-safe.
class EventLoop {
 public:
  using Handler = std::function<void(bool ok)>;

  EventLoop(const std::string& name, grpc::CompletionQueue& queue);
  /// Drains, and shuts the queue down.
  ~EventLoop();

  /// Waits for every operation, which the caller has cancelled, and for its handler.
  void Drain();

  grpc::CompletionQueue& queue() const { return queue_; }

  /// The tag for one operation, which must then be started.
  void* Then(Handler handler);

 private:
  void Poll();
  void Watch();
  void StartPoller();

  grpc::CompletionQueue& queue_;

  std::mutex mutex_;  // Guards the fields down to the threads.
  std::condition_variable drained_;
  std::size_t operations_ = 0;
  std::size_t running_ = 0;
  bool polled_ = false;
  bool stirred_ = false;  // Since the last Watch.

  ThreadPool threads_;
  PeriodicTask watch_;
};

}  // namespace weft::journal
