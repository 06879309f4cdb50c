#include "journal/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <memory>
#include <utility>

#include "common/result.h"

namespace weft::journal {
namespace {

// A link has one handler waiting and seldom more than one running.
constexpr std::size_t kMaxLoopThreads = 512;
constexpr std::size_t kMaxIdlePollers = 4;

}  // namespace

EventLoop::EventLoop()
    : events_(epoll_create1(EPOLL_CLOEXEC)),
      stop_(eventfd(0, EFD_CLOEXEC)),
      threads_("journal", kMaxLoopThreads, kMaxLoopThreads) {
  epoll_event stopping{.events = EPOLLIN};
  INVARIANT(epoll_ctl(events_.get(), EPOLL_CTL_ADD, stop_.get(), &stopping) == 0, "{}",
            SystemError(errno, "making the journal's event loop").message());
  const std::scoped_lock lock(mutex_);
  AddPoller();
}

EventLoop::~EventLoop() {
  std::unique_lock lock(mutex_);
  drained_.wait(lock, [this] { return handlers_ == 0; });
  eventfd_write(stop_.get(), 1);
}

void EventLoop::WhenReady(int socket, bool or_writable, Handler handler) {
  auto owned = std::make_unique<Handler>(std::move(handler));
  epoll_event event{.events = EPOLLONESHOT | EPOLLIN | (or_writable ? EPOLLOUT : 0U),
                    .data = {.ptr = owned.get()}};
  std::unique_lock lock(mutex_);
  if (epoll_ctl(events_.get(), EPOLL_CTL_MOD, socket, &event) == 0 ||
      epoll_ctl(events_.get(), EPOLL_CTL_ADD, socket, &event) == 0) {
    ++handlers_;
    std::ignore = owned.release();
    return;
  }
  lock.unlock();
  Post(std::move(*owned));  // The kernel can watch no more, so the handler must keep looking.
}

void EventLoop::Post(Handler handler) {
  const std::scoped_lock lock(mutex_);
  ++handlers_;
  const bool accepted = threads_.TrySubmit([this, handler = std::move(handler)]() mutable {
    std::exchange(handler, nullptr)();
    const std::scoped_lock held(mutex_);
    Finish();
  });
  INVARIANT(accepted, "the journal has no thread");
}

// These two need mutex_.

void EventLoop::AddPoller() {
  if (threads_.TrySubmit([this] { Poll(); })) ++idle_pollers_;
}

void EventLoop::Finish() {
  if (--handlers_ == 0) drained_.notify_all();
}

void EventLoop::Poll() {
  while (true) {
    epoll_event event{};
    if (epoll_wait(events_.get(), &event, 1, -1) != 1) continue;
    if (event.data.ptr == nullptr) return;
    std::unique_lock lock(mutex_);
    if (--idle_pollers_ == 0) AddPoller();
    lock.unlock();
    (*std::unique_ptr<Handler>(static_cast<Handler*>(event.data.ptr)))();
    lock.lock();
    Finish();
    if (idle_pollers_ == kMaxIdlePollers) return;
    ++idle_pollers_;
  }
}

}  // namespace weft::journal
