#include "journal/event_loop.h"

#include <grpcpp/completion_queue.h>

#include <memory>
#include <utility>

namespace weft::journal {
namespace {

constexpr std::chrono::milliseconds kWatchPeriod(10);
// Past this many blocked handlers, the queue waits for one to return.
constexpr std::size_t kMaxLoopThreads = 512;

}  // namespace

EventLoop::EventLoop(const std::string& name, grpc::CompletionQueue& queue)
    : queue_(queue),
      threads_(name, kMaxLoopThreads, 1),
      watch_(name + "-watch", kWatchPeriod, [this] { Watch(); }) {
  const std::scoped_lock lock(mutex_);
  StartPoller();
}

EventLoop::~EventLoop() {
  Drain();
  queue_.Shutdown();
}

void EventLoop::Drain() {
  std::unique_lock lock(mutex_);
  drained_.wait(lock, [&] { return operations_ == 0; });
}

void* EventLoop::Then(Handler handler) {
  const std::scoped_lock lock(mutex_);
  ++operations_;
  return new Handler(std::move(handler));
}

void EventLoop::StartPoller() {
  if (!polled_) polled_ = threads_.TrySubmit([this] { Poll(); });
}

void EventLoop::Watch() {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(stirred_, false)) StartPoller();
}

void EventLoop::Poll() {
  void* tag = nullptr;
  bool ok = false;
  while (queue_.Next(&tag, &ok)) {
    std::unique_lock lock(mutex_);
    polled_ = false;
    stirred_ = true;
    if (running_++ > 0) StartPoller();
    lock.unlock();
    (*std::unique_ptr<Handler>(static_cast<Handler*>(tag)))(ok);
    lock.lock();
    --running_;
    if (--operations_ == 0) drained_.notify_all();
    if (std::exchange(polled_, true)) return;
  }
}

}  // namespace weft::journal
