#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

#include "common/fd.h"
#include "common/thread_pool.h"

namespace weft::journal {

/// Runs handlers when their sockets are ready. They may block: spare threads wait in the kernel,
/// which wakes just one for each event, so no handler is passed from thread to thread as Asio would
/// pass it. Thread-safe.
class EventLoop {
 public:
  using Handler = std::function<void()>;

  EventLoop();
  /// Waits for all handlers, and for those that they add.
  ~EventLoop();

  /// Runs `handler` once, when the socket can be read, has failed or, if `or_writable`, can be
  /// written. It may run early. The socket must stay open until then, and have no other handler.
  void WhenReady(int socket, bool or_writable, Handler handler);
  /// Runs `handler` soon.
  void Post(Handler handler);

 private:
  void AddPoller();
  void Poll();
  void Finish();

  const Fd events_;
  const Fd stop_;

  std::mutex mutex_;  // Guards the counts.
  std::size_t handlers_ = 0;
  std::size_t idle_pollers_ = 0;
  std::condition_variable drained_;

  ThreadPool threads_;
};

}  // namespace weft::journal
