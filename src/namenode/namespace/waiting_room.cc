#include "namenode/namespace/waiting_room.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kMaxGuests = 50'000;
constexpr std::size_t kRetryThreads = 4;

Error TurnedAway() { return {Code::kRetryLater, "the NameNode is overloaded or stopping"}; }

}  // namespace

WaitingRoom::WaitingRoom(const Clock& clock)
    : clock_(clock),
      threads_(std::make_unique<ThreadPool>("nn-retry", kRetryThreads, 2 * kMaxGuests)) {}

void WaitingRoom::Park(Guest guest, const Obstacle& obstacle) {
  std::unique_lock lock(mutex_);
  const bool admitted =
      obstacle.may_pass && threads_ && parked_.size() < kMaxGuests && clock_.Now() < guest.deadline;
  if (admitted && guest.round == round_) {
    parked_.push_back(std::move(guest));
    return;
  }
  lock.unlock();
  if (admitted) {
    Retry(guest);
  } else {
    guest.refuse(obstacle.cause);
  }
}

void WaitingRoom::RetryAll() {
  std::vector<Guest> guests;
  {
    const std::lock_guard lock(mutex_);
    ++round_;
    guests.swap(parked_);
  }
  for (const Guest& guest : guests) Retry(guest);
}

void WaitingRoom::Retry(const Guest& guest) {
  {
    const std::lock_guard lock(mutex_);
    if (threads_ && threads_->TrySubmit(guest.retry)) return;
  }
  guest.refuse(TurnedAway());
}

void WaitingRoom::Close() {
  std::unique_ptr<ThreadPool> threads;
  {
    const std::lock_guard lock(mutex_);
    threads.swap(threads_);
  }
  threads.reset();
  RetryAll();
}

}  // namespace weft::namenode
