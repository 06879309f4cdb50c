// The Journal: a quorum::Writer, a thread for each voter, and one that keeps time.

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "common/host.h"
#include "common/log.h"
#include "common/thread_pool.h"
#include "journal/journal.h"
#include "journal/location.h"
#include "quorum/writer.h"

namespace weft::journal {
namespace {

constexpr std::string_view kCallTimeoutKey = "dfs.qjournal.write-txns.timeout.ms";
constexpr std::chrono::milliseconds kDefaultCallTimeout = std::chrono::seconds(20);
constexpr std::chrono::milliseconds kTickPeriod(100);
constexpr std::size_t kRetainedBytes = 8 * kMiB;

Result<void> Replay(const quorum::Batch& batch, Listener& listener) {
  TxId txid(batch.previous().txid());
  std::vector<Entry> entries;
  for (const quorum::Entry& entry : batch.entries()) {
    txid = txid.Next();
    if (entry.kind() == quorum::Entry::EPOCH_START) continue;
    if (entry.kind() != quorum::Entry::PAYLOAD) {
      return Fail(Code::kUnsupported, "txid {} is of kind {}, which needs a newer Weft", txid,
                  static_cast<int>(entry.kind()));
    }
    entries.push_back({{Epoch(entry.epoch()), txid}, entry.payload()});
  }
  if (entries.empty()) return {};
  const Result<void> replayed = listener.OnEntries(entries);
  return replayed ? replayed : replayed.error().While(fmt::format("replaying txid {}", txid));
}

class Driver final : public Journal {
 public:
  Driver(std::vector<std::unique_ptr<Link>> links, const Clock& clock, Duration call_timeout,
         std::string cluster_id)
      : clock_(clock), call_timeout_(call_timeout), cluster_id_(std::move(cluster_id)) {
    for (std::unique_ptr<Link>& link : links) lanes_.emplace_back().link = std::move(link);
    for (std::size_t voter = 0; voter < lanes_.size(); ++voter) {
      lanes_[voter].thread = std::thread([this, voter] { RunLane(voter); });
    }
    steward_ = std::thread([this] { RunSteward(); });
  }

  ~Driver() override {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    steward_wake_.notify_one();
    for (Lane& lane : lanes_) {
      lane.wake.notify_one();
      lane.link->Close();
    }
    for (Lane& lane : lanes_) lane.thread.join();
    steward_.join();
  }

  void Follow(Position applied, Listener& listener) override {
    quorum::Writer::Options options = {.cluster_id = cluster_id_,
                                       .writer_id = LoadBigEndian<std::uint64_t>(
                                           AsBytes(RandomBytes(sizeof(std::uint64_t))).data()),
                                       .applied = applied.txid,
                                       .max_uncommitted_bytes = kMaxUncommittedBytes,
                                       .retained_bytes = kRetainedBytes};
    for (const Lane& lane : lanes_) options.voters.push_back(lane.link->name());
    const std::scoped_lock lock(mutex_);
    INVARIANT(writer_ == nullptr, "the last term has not ended");
    writer_ = std::make_shared<quorum::Writer>(std::move(options));
    listener_ = &listener;
    WakeLanes();
  }

  Result<TxId> Append(std::string payload) override {
    if (payload.size() > kMaxPayloadBytes) {
      return Fail(Code::kInvalidArgument, "an edit of {} bytes is past the journal's limit of {}",
                  payload.size(), kMaxPayloadBytes);
    }
    const std::scoped_lock lock(mutex_);
    if (writer_ == nullptr) return Fail(Code::kStandby, "this is not the journal's writer");
    RETURN_IF_ERROR(writer_->Append(last_.Next(), std::move(payload)));
    WakeLanes();
    return last_ = last_.Next();
  }

  void SetStance(Stance /*stance*/) override {}
  bool HoldsLease() const override { return true; }
  void Resign(const std::string& /*successor*/) override {}
  Result<std::vector<Member>> Members() const override { return Unbuilt(); }
  void AddMember(const Address& /*address*/, Done done) override { done(Unbuilt()); }
  void RemoveMember(const Address& /*address*/, Done done) override { done(Unbuilt()); }
  static Error Unbuilt() { return Fail(Code::kUnsupported, "the membership is fixed"); }

  Result<void> CheckAvailable() const override {
    const std::scoped_lock lock(mutex_);
    return writer_ == nullptr ? Result<void>() : writer_->CheckAvailable();
  }

  void Purge(TxId flushed) override {
    const std::scoped_lock lock(mutex_);
    if (writer_ == nullptr) return;
    writer_->Purge(flushed);
    WakeLanes();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Lane {
    std::unique_ptr<Link> link;
    std::thread thread;
    std::condition_variable wake;
    std::optional<Instant> calling_since;
    std::optional<Code> logged_fault;
  };

  bool HasRequest(std::size_t voter) const {
    return writer_ != nullptr && writer_->HasRequest(voter);
  }
  bool CanDeliver() const {
    return !stopping_ && !delivering_ && writer_ != nullptr && writer_->HasEvent();
  }

  void WakeLanes() {
    for (std::size_t voter = 0; voter < lanes_.size(); ++voter) {
      if (HasRequest(voter)) lanes_[voter].wake.notify_one();
    }
  }

  void RunLane(std::size_t voter) {
    NameThisThread(fmt::format("journal-{}", voter));
    Lock lock(mutex_);
    while (true) {
      lanes_[voter].wake.wait(lock, [&] { return stopping_ || HasRequest(voter); });
      if (stopping_) return;
      Exchange(voter, lock);
      // An idle lane saves a lone writer the hop to another thread; a busy one keeps its disk busy.
      if (CanDeliver() && !HasRequest(voter)) Deliver(lock);
      if (CanDeliver()) steward_wake_.notify_one();
    }
  }

  void Exchange(std::size_t voter, Lock& lock) {
    Lane& lane = lanes_[voter];
    const std::shared_ptr<quorum::Writer> asker = writer_;
    quorum::Request request = asker->TakeRequest(voter);
    lane.calling_since = clock_.Now();
    lock.unlock();
    Result<quorum::Response> response = lane.link->Call(std::move(request));
    lock.lock();
    lane.calling_since.reset();
    if (stopping_ || asker != writer_) return;
    asker->OnResponse(voter, std::move(response));
    LogChange(lane, asker->fault(voter));
    WakeLanes();
  }

  static void LogChange(Lane& lane, const std::optional<Error>& fault) {
    const std::optional<Code> code = fault ? std::optional(fault->code()) : std::nullopt;
    if (code == std::exchange(lane.logged_fault, code)) return;
    if (fault) {
      LogWarning("journal: {}: {}", lane.link->name(), fault->message());
    } else {
      LogInfo("journal: {} is back", lane.link->name());
    }
  }

  void RunSteward() {
    NameThisThread("journal");
    Lock lock(mutex_);
    auto next_tick = std::chrono::steady_clock::now() + kTickPeriod;
    while (true) {
      steward_wake_.wait_until(lock, next_tick, [&] { return stopping_ || CanDeliver(); });
      if (stopping_) return;
      if (CanDeliver()) Deliver(lock);
      if (const auto now = std::chrono::steady_clock::now(); now >= next_tick) {
        next_tick = now + kTickPeriod;
        Tick();
      }
    }
  }

  void Tick() {
    for (const Lane& lane : lanes_) {
      if (lane.calling_since && clock_.Now() - *lane.calling_since > call_timeout_) {
        lane.link->Interrupt();
      }
    }
    if (writer_ != nullptr) writer_->Tick();
    WakeLanes();
  }

  void Deliver(Lock& lock) {
    const quorum::Event event = writer_->TakeEvent();
    Listener& listener = *listener_;
    if (const auto* elected = std::get_if<quorum::Elected>(&event)) last_ = elected->last;
    if (std::holds_alternative<quorum::Ended>(event)) writer_.reset();
    WakeLanes();
    delivering_ = true;
    lock.unlock();
    Tell(event, listener);
    lock.lock();
    delivering_ = false;
  }

  // Without the lock.
  void Tell(const quorum::Event& event, Listener& listener) {
    if (const auto* committed = std::get_if<quorum::Committed>(&event)) {
      listener.OnCommitted(committed->txid);
    } else if (const auto* elected = std::get_if<quorum::Elected>(&event)) {
      LogInfo("journal: writing in epoch {}, after txid {}", elected->epoch, elected->last);
      listener.OnWriter(elected->epoch, elected->last);
    } else if (const auto* ended = std::get_if<quorum::Ended>(&event)) {
      listener.OnEnded(ended->deposed ? Ending::kDeposed : Ending::kFailed, ended->cause);
    } else if (const auto done = Replay(std::get<quorum::Replayed>(event).batch, listener); !done) {
      {
        const std::scoped_lock lock(mutex_);
        writer_.reset();
      }
      listener.OnEnded(Ending::kFailed, done.error());
    }
  }

  const Clock& clock_;
  const Duration call_timeout_;
  const std::string cluster_id_;

  mutable std::mutex mutex_;  // Guards all below, but for the links and threads.
  // Null between terms. A lane keeps the one that it calls for, to know a late response.
  std::shared_ptr<quorum::Writer> writer_;
  Listener* listener_ = nullptr;
  TxId last_;
  bool delivering_ = false;
  bool stopping_ = false;
  std::deque<Lane> lanes_;
  std::condition_variable steward_wake_;
  std::thread steward_;
};

}  // namespace

Result<std::unique_ptr<Journal>> Journal::Open(const Config& config, Disk& disk, const Clock& clock,
                                               const std::string& cluster_id,
                                               const std::string& /*name*/) {
  ASSIGN_OR_RETURN(const Location location, Location::From(config));
  ASSIGN_OR_RETURN(const auto call_timeout, config.GetDuration(kCallTimeoutKey, kDefaultCallTimeout,
                                                               std::chrono::milliseconds(1)));
  for (const std::string& directory : location.unused_directories) {
    LogWarning("journal: {} gets no copy; only the JournalNodes do", directory);
  }
  std::vector<std::unique_ptr<Link>> links = location.MakeLinks(disk);
  if (location.embedded()) {
    // Nobody will come to repair this copy, so its faults are start-up errors.
    quorum::Request probe;
    probe.set_cluster_id(cluster_id);
    probe.mutable_promise();
    RETURN_IF_ERROR(links.front()->Call(std::move(probe)));
    LogInfo("journal: embedded, with its only copy in {}", location.directory);
  }
  return std::make_unique<Driver>(std::move(links), clock, call_timeout, cluster_id);
}

}  // namespace weft::journal
