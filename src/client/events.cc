#include "weft/events.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "client/event_decoder.h"
#include "client/session.h"

namespace weft {
namespace {

using EventClock = std::chrono::steady_clock;

// The NameNode answers at once, so a reader that waits must ask again and again.
constexpr std::chrono::milliseconds kFirstEventPause{2};
constexpr std::chrono::milliseconds kLongestEventPause{100};
constexpr std::chrono::milliseconds kLongestEventWait = std::chrono::years(100);

void PauseUntil(EventClock::time_point end, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, end, [] { return false; });
}

}  // namespace

Result<EventStream> EventStream::FromNow(const FileSystem& fs) {
  ASSIGN_OR_RETURN(const auto current,
                   SessionOf(fs)->namenode.Call<hadoop::Txid>(
                       "getCurrentEditLogTxid", hadoop::Empty(), client::CallKind::kRepeatable));
  if (current.txid() < 0) return Fail(Code::kRetryLater, "the NameNode's edit log is not open");
  return After(fs, current.txid());
}

Result<std::optional<EventBatch>> EventStream::Poll(std::chrono::milliseconds patience) {
  return Await(EventClock::now() + std::min(patience, kLongestEventWait), {});
}

Result<std::optional<EventBatch>> EventStream::Take(const std::stop_token& stop) {
  return Await(EventClock::now() + kLongestEventWait, stop);
}

Result<std::optional<EventBatch>> EventStream::Await(EventClock::time_point deadline,
                                                     const std::stop_token& stop) {
  std::chrono::milliseconds pause = kFirstEventPause;
  while (ready_.empty()) {
    if (stop.stop_requested()) return std::nullopt;
    ASSIGN_OR_RETURN(const bool advanced, Fetch());
    // A page may hold only edits that have no events.
    if (advanced && (!ready_.empty() || fetched_ < newest_)) continue;
    const EventClock::time_point now = EventClock::now();
    if (now >= deadline) return std::nullopt;
    PauseUntil(std::min(now + pause, deadline), stop);
    pause = std::min(2 * pause, kLongestEventPause);
  }
  EventBatch batch = std::move(ready_.front());
  ready_.pop_front();
  returned_ = batch.txid;
  return batch;
}

Result<bool> EventStream::Fetch() {
  if (fetched_ >= INT64_MAX) return Fail(Code::kInvalidArgument, "{} is not a txid", fetched_);
  hadoop::Txid request;
  request.set_txid(static_cast<std::int64_t>(fetched_ + 1));
  ASSIGN_OR_RETURN(const auto response,
                   SessionOf(fs_)->namenode.Call<hadoop::GetEditsFromTxidResponse>(
                       "getEditsFromTxid", request, client::CallKind::kRepeatable));
  const hadoop::EventsList& page = response.events();
  if (page.last_txid() < request.txid()) return false;

  std::deque<EventBatch> batches;
  if (page.first_txid() > request.txid()) {
    batches.push_back({.txid = static_cast<std::uint64_t>(page.first_txid() - 1),
                       .events = {event::Missed{.first_txid = fetched_ + 1}}});
  }
  for (const hadoop::EventBatch& message : page.batches()) {
    ASSIGN_OR_RETURN(EventBatch batch, client::DecodeEvents(message));
    batches.push_back(std::move(batch));
  }
  ready_ = std::move(batches);
  fetched_ = page.last_txid();
  newest_ = std::max(page.sync_txid(), page.last_txid());
  return true;
}

}  // namespace weft
