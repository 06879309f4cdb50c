// Nothing changes threads on the way of an entry: Append sends it, and the thread that reads the
// deciding answer calls the Listener. A steward keeps time, and never calls the Listener.

#include "journal/driver.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "common/log.h"
#include "common/thread_pool.h"
#include "journal/alarm.h"
#include "journal/pacer.h"
#include "quorum/participant.h"

namespace weft::journal {
namespace {

using quorum::Lane;

constexpr std::chrono::milliseconds kSweepPeriod(50);
// If the lease cannot be freed so soon, a successor waits for it to run out.
constexpr std::chrono::milliseconds kReleasePatience(250);
constexpr std::chrono::seconds kObserverMemory(1);

Result<void> Replay(const quorum::Batch& batch, Listener& listener) {
  std::vector<Entry> entries;
  entries.reserve(batch.entries().size());
  TxId txid(batch.previous().txid());
  for (const quorum::Entry& entry : batch.entries()) {
    txid = txid.Next();
    if (entry.kind() == quorum::Entry::EPOCH_START) continue;
    if (entry.kind() != quorum::Entry::PAYLOAD) {
      return Fail(Code::kUnsupported, "txid {} is of kind {}, which needs a newer Weft", txid,
                  static_cast<int>(entry.kind()));
    }
    entries.push_back({{Epoch(entry.epoch()), txid}, entry.payload()});
  }
  return entries.empty() ? Result<void>() : listener.OnEntries(entries);
}

class Driver final : public Journal {
 public:
  Driver(quorum::Options options, std::unique_ptr<Transport> transport, Lanes::Timeouts timeouts,
         const Clock& clock)
      : clock_(clock),
        embedded_(options.lease.count() == 0),
        transport_(std::move(transport)),
        core_(std::move(options), clock),
        lanes_(*transport_, timeouts),
        steward_([this] { RunSteward(); }) {}

  ~Driver() override {
    const Error cause = Fail(Code::kStandby, "the journal is closed");
    Lock lock(mutex_);
    stopping_ = true;
    core_.Abort(cause);
    Pump(lock);
    released_.wait_for(lock, kReleasePatience, [&] { return !core_.IsReleasing(); });
    closed_ = true;
    lanes_.Close();
    alarm_.RingIn(Duration::zero());
    lock.unlock();
    steward_.join();
    courier_.reset();
    transport_.reset();
    if (change_done_) change_done_(cause);
  }

  void Follow(Position applied, Listener& listener) override {
    Lock lock(mutex_);
    if (stopping_) return;
    listener_ = &listener;
    core_.Follow(applied);
    Proceed(lock);
  }

  void SetStance(Stance stance) override {
    Lock lock(mutex_);
    core_.SetStance(stance);
    Proceed(lock);
  }

  bool HoldsLease() const override { return clock_.Now() < lease_end_.load(); }

  void Resign(const std::string& successor) override {
    Lock lock(mutex_);
    core_.Resign(successor);
    Proceed(lock);
  }

  Result<TxId> Append(std::string payload) override {
    if (payload.size() > kMaxPayloadBytes) {
      return Fail(Code::kInvalidArgument, "an edit of {} bytes is past the journal's limit of {}",
                  payload.size(), kMaxPayloadBytes);
    }
    Lock lock(mutex_);
    ASSIGN_OR_RETURN(const TxId txid, core_.Append(std::move(payload)));
    if (!pacer_ || pacer_->OnAppend(txid)) Proceed(lock);
    return txid;
  }

  Result<void> CheckAvailable() const override {
    const std::scoped_lock lock(mutex_);
    return core_.CheckAvailable();
  }

  void Purge(TxId flushed) override {
    Lock lock(mutex_);
    core_.Purge(flushed);
    Proceed(lock);
  }

  Result<std::vector<Member>> Members() const override {
    const std::scoped_lock lock(mutex_);
    return core_.Members();
  }

  void AddMember(const Address& address, Done done) override {
    ChangeMembers(&quorum::Participant::AddMember, address, std::move(done));
  }

  void RemoveMember(const Address& address, Done done) override {
    ChangeMembers(&quorum::Participant::RemoveMember, address, std::move(done));
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Change = Result<void> (quorum::Participant::*)(const std::string&);

  struct Parcel {
    std::size_t peer;
    Lane lane;
    std::shared_ptr<Link> link;
    quorum::Outgoing request;
  };
  using Parcels = absl::InlinedVector<Parcel, 3>;

  void ChangeMembers(Change change, const Address& address, Done done) {
    Lock lock(mutex_);
    const Result<void> begun = [&]() -> Result<void> {
      if (embedded_) return Fail(Code::kUnsupported, "an embedded journal has no JournalNodes");
      if (change_done_) return Fail(Code::kRetryLater, "another change of members is under way");
      return (core_.*change)(address.ToString());
    }();
    if (begun) {
      change_done_ = std::move(done);
      Proceed(lock);
    } else {
      lock.unlock();
      done(begun);
    }
  }

  // After a call from outside, from which the Listener must not be called.
  void Proceed(Lock& lock) {
    Pump(lock);
    if (!CanDeliver()) return;
    delivering_ = courier_->TrySubmit([this] {
      Lock held(mutex_);
      Deliver(held);
    });
  }

  // Follows every change to the core. It lets go of the lock to send.
  void Pump(Lock& lock) {
    const Instant now = clock_.Now();
    // A writer's events are small, and the next batch must not wait for the Listener to take them.
    while (pacer_ && core_.HasEvent()) TakeEvent(now);
    Parcels parcels;
    Instant due = Instant::max();
    for (std::size_t peer = 0; peer < core_.peers() && !closed_; ++peer) {
      if (core_.HasRequest(peer, Lane::kLease)) parcels.push_back(Pack(peer, Lane::kLease, now));
      if (!core_.HasRequest(peer, Lane::kLog)) continue;
      if (const auto until = pacer_ ? pacer_->HoldUntil(peer, now) : std::nullopt) {
        due = std::min(due, *until);
      } else {
        parcels.push_back(Pack(peer, Lane::kLog, now));
      }
    }
    lease_end_.store(core_.LeaseEnd());
    SetAlarm(std::min({due, core_.NextTick(), next_sweep_}), now);
    if (parcels.empty()) return;

    lock.unlock();
    for (Parcel& parcel : parcels) {
      parcel.link->Send(
          std::move(parcel.request),
          [this, peer = static_cast<std::uint32_t>(parcel.peer), lane = parcel.lane](
              Result<quorum::Response> response) { OnResponse(peer, lane, std::move(response)); });
    }
    parcels.clear();
    lock.lock();
  }

  // Most batches fill before their time is up, so an alarm that is about to ring is also put off.
  void SetAlarm(Instant due, Instant now) {
    const bool needless = due > alarm_at_ && alarm_at_ > now && alarm_at_ - now <= kMaxHold;
    if (closed_ || (due >= alarm_at_ && !needless)) return;
    alarm_at_ = due;
    alarm_.RingIn(due - now);
  }

  Parcel Pack(std::size_t peer, Lane lane, Instant now) {
    quorum::Outgoing outgoing = core_.TakeRequest(peer, lane);
    const quorum::Request::Append& append = outgoing.request().append();
    if (pacer_ && lane == Lane::kLog) {
      const TxId end = quorum::EndOf(append.batch()).txid;
      pacer_->OnSend(peer, append.reaches_end() ? std::optional(end) : std::nullopt, now);
    }
    std::shared_ptr<Link> link = lanes_.Begin(peer, core_.address(peer), outgoing.request(), now);
    return {peer, lane, std::move(link), std::move(outgoing)};
  }

  void OnResponse(std::size_t peer, Lane lane, Result<quorum::Response> response) {
    Lock lock(mutex_);
    if (closed_) return;
    const Instant now = clock_.Now();
    lanes_.End(peer, lane, !response && response.error().code() == Code::kTimeout, now);
    if (pacer_ && lane == Lane::kLog) pacer_->OnAnswer(peer, response.ok(), now);
    if (response && response->lease().observed()) observed_until_ = now + kObserverMemory;
    const bool beyond_repair = embedded_ && response && response->state().rotten();
    core_.OnResponse(peer, lane, std::move(response));
    if (beyond_repair) core_.Abort(Fail(Code::kChecksum, "the embedded journal is damaged"));
    LogChange(peer);
    Pump(lock);
    if (stopping_) released_.notify_one();
    if (CanDeliver()) Deliver(lock);
  }

  void LogChange(std::size_t peer) {
    const std::optional<Error>& fault = core_.fault(peer);
    const std::optional<Code> code = fault ? std::optional(fault->code()) : std::nullopt;
    logged_faults_.resize(core_.peers());
    if (code == std::exchange(logged_faults_[peer], code) || stopping_) return;
    if (fault) {
      LogWarning("journal: {}: {}", core_.address(peer), fault->message());
    } else {
      LogInfo("journal: {} is back", core_.address(peer));
    }
  }

  void RunSteward() {
    NameThisThread("journal-steward");
    Lock lock(mutex_);
    while (!closed_) {
      const Instant now = clock_.Now();
      alarm_at_ = Instant::max();
      next_sweep_ = now + kSweepPeriod;
      lanes_.Sweep(now);
      if (now >= core_.NextTick()) core_.Tick();
      if (pacer_) ChooseSpares(now);
      Proceed(lock);
      lock.unlock();
      alarm_.Await();
      lock.lock();
    }
  }

  void ChooseSpares(Instant now) {
    const Result<std::vector<Member>> members = core_.Members();
    if (!members) return;
    std::vector<std::size_t> voters;
    // An observer may be reading from any of them.
    for (std::size_t peer = 0; peer < core_.peers() && now >= observed_until_; ++peer) {
      const auto member = std::ranges::find(*members, core_.address(peer), &Member::address);
      if (member != members->end() && member->votes && !member->fault) voters.push_back(peer);
    }
    pacer_->ChooseSpares(std::move(voters), (members->size() / 2) + 1, now);
  }

  void TakeEvent(Instant now) {
    quorum::Event event = core_.TakeEvent();
    if (const auto* committed = std::get_if<quorum::Committed>(&event)) {
      pacer_->OnCommit(committed->txid, now);
      if (!events_.empty() && events_.back().index() == event.index()) events_.pop_back();
    } else if (const auto* elected = std::get_if<quorum::Elected>(&event)) {
      pacer_.emplace(elected->last);
    } else if (std::holds_alternative<quorum::Ended>(event)) {
      pacer_.reset();
    }
    events_.push_back(std::move(event));
  }

  bool HasEvent() const { return !stopping_ && (!events_.empty() || core_.HasEvent()); }
  bool CanDeliver() const { return !delivering_ && HasEvent(); }

  void Deliver(Lock& lock) {
    delivering_ = true;
    while (HasEvent()) {
      if (events_.empty()) {
        TakeEvent(clock_.Now());
        Pump(lock);
      }
      Result<void> told;
      {
        const quorum::Event event = std::move(events_.front());
        events_.pop_front();
        Listener& listener = *listener_;
        lock.unlock();
        told = Tell(event, listener);
      }
      lock.lock();
      if (told) continue;
      core_.Abort(told.error());
      Pump(lock);
    }
    delivering_ = false;
  }

  // Without the lock.
  Result<void> Tell(const quorum::Event& event, Listener& listener) {
    if (const auto* committed = std::get_if<quorum::Committed>(&event)) {
      listener.OnCommitted(committed->txid);
    } else if (const auto* replayed = std::get_if<quorum::Replayed>(&event)) {
      return Replay(replayed->batch, listener);
    } else if (const auto* elected = std::get_if<quorum::Elected>(&event)) {
      LogInfo("journal: writing in epoch {}, after txid {}", elected->epoch, elected->last);
      listener.OnWriter(elected->epoch, elected->last);
    } else if (const auto* ended = std::get_if<quorum::Ended>(&event)) {
      listener.OnEnded(ended->ending, ended->cause);
    } else {
      Lock lock(mutex_);
      const Done done = std::exchange(change_done_, nullptr);
      lock.unlock();
      done(std::get<quorum::MembersChanged>(event).outcome);
    }
    return {};
  }

  const Clock& clock_;
  const bool embedded_;
  std::unique_ptr<Transport> transport_;
  // Calls the Listener when no response is at hand to lend its thread.
  std::optional<ThreadPool> courier_{std::in_place, "journal-courier", 1, 1};
  std::atomic<Instant> lease_end_{Instant::min()};

  mutable std::mutex mutex_;  // Guards all below.
  quorum::Participant core_;
  Lanes lanes_;
  std::optional<Pacer> pacer_;  // From Elected to Ended.
  Instant observed_until_;
  std::vector<std::optional<Code>> logged_faults_;
  std::deque<quorum::Event> events_;  // Taken from the core, and not yet told.
  Listener* listener_ = nullptr;
  Done change_done_;
  bool delivering_ = false;
  bool stopping_ = false;  // The Listener hears no more.
  bool closed_ = false;    // Nor do the voters.
  std::condition_variable released_;
  Instant next_sweep_;
  Instant alarm_at_ = Instant::max();
  Alarm alarm_;  // The steward's.
  std::thread steward_;
};

}  // namespace

std::unique_ptr<Journal> MakeDriver(quorum::Options options, std::unique_ptr<Transport> transport,
                                    Lanes::Timeouts timeouts, const Clock& clock) {
  return std::make_unique<Driver>(std::move(options), std::move(transport), timeouts, clock);
}

}  // namespace weft::journal
