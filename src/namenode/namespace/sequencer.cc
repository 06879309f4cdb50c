#include "namenode/namespace/sequencer.h"

#include "common/log.h"
#include "namenode/store/keys.h"
#include "wire/reply_batch.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::milliseconds kTickPeriod{100};

// Not kRetryLater, which promises that the call had no effect.
void FailInDoubt(const std::vector<CommitQueue::Answer>& answers, const Error& cause) {
  const Error error = Fail(
      cause.code() == Code::kNoSpace ? Code::kNoSpace : Code::kIo,
      "the NameNode could not confirm this call, which may yet take effect: {}", cause.message());
  for (const CommitQueue::Answer& answer : answers) answer.done(error);
}

Done WithEffects(Done done, std::vector<std::function<void()>> effects) {
  if (effects.empty()) return done;
  return [done = std::move(done), effects = std::move(effects)](const Result<void>& outcome) {
    if (outcome) {
      for (const auto& effect : effects) effect();
    }
    done(outcome);
  };
}

}  // namespace

Sequencer::Sequencer(Store& store, const Services& services, Observer& observer,
                     std::unique_ptr<journal::Journal> journal)
    : store_(store),
      services_(services),
      observer_(observer),
      journal_(std::move(journal)),
      waiting_(services.clock),
      queue_(store.latest()) {}

Sequencer::~Sequencer() { Stop(); }

void Sequencer::Start() {
  journal_->Follow(store_.applied(), *this);
  ticker_.emplace("nn-sequencer", kTickPeriod, [this] {
    ApplyCommitted();
    FailStalledCalls();
    waiting_.RetryAll();
  });
}

void Sequencer::Stop() {
  ticker_.reset();
  End({Code::kRetryLater, "the NameNode is stopping"});
  journal_.reset();
  waiting_.Close();
}

// Taking calls.

void Sequencer::Submit(Change change) {
  const Instant deadline = services_.clock.Now() + change.patience;
  Run(std::make_shared<Call>(Call{.change = std::move(change), .deadline = deadline}));
}

void Sequencer::WhenServing(const Done& done) {
  AwaitServing(done, services_.clock.Now() + kParkLimit);
}

void Sequencer::AwaitServing(const Done& done, Instant deadline) {
  Lock lock(mutex_);
  const std::optional<Obstacle> obstacle = ObstacleToReading();
  lock.unlock();
  if (!obstacle) {
    done({});
    return;
  }
  Hinder({.retry = [this, done, deadline] { AwaitServing(done, deadline); }, .refuse = done},
         deadline, *obstacle);
}

std::optional<Sequencer::Obstacle> Sequencer::ObstacleToReading() const {
  if (ended_) return Obstacle{.cause = *ended_};
  if (serving_) return std::nullopt;
  const Result<void> journal = journal_->CheckAvailable();
  return Obstacle{
      .cause = Fail(Code::kRetryLater, "the NameNode is still starting: {}",
                    journal ? "it is replaying its journal" : journal.error().message()),
      .may_pass = true};
}

std::optional<Sequencer::Obstacle> Sequencer::ObstacleToChanging() const {
  constexpr std::string_view kRefusal = "the NameNode takes no changes for now";
  if (auto obstacle = ObstacleToReading()) return obstacle;
  if (store_failure_) return Obstacle{.cause = store_failure_->While(kRefusal)};
  const Result<void> journal = journal_->CheckAvailable();
  if (journal) return std::nullopt;
  return Obstacle{.cause = journal.error().While(kRefusal),
                  .may_pass = journal.error().code() == Code::kRetryLater};
}

// A refusal ends a writer's stream, so one that meets a restart waits for the DataNodes' return.
std::optional<Sequencer::Obstacle> Sequencer::ObstacleTo(const Change& change) const {
  if (auto obstacle = ObstacleToChanging()) return obstacle;
  const BlockManager& blocks = services_.blocks;
  // Asked first, since safe mode may end between the two questions.
  const bool may_pass = blocks.SafeModeMayEndSoon();
  if (change.allowed_in_safe_mode || !blocks.InSafeMode()) return std::nullopt;
  return Obstacle{.cause = Fail(Code::kSafeMode, "Cannot {}. Name node is in safe mode.\n{}",
                                change.operation, blocks.SafeModeTip()),
                  .may_pass = may_pass};
}

WaitingRoom::Guest Sequencer::AsGuest(const std::shared_ptr<Call>& call) {
  return {.retry = [this, call] { Run(call); },
          .refuse = [call](const Result<void>& outcome) { call->change.done(outcome); }};
}

void Sequencer::Hinder(WaitingRoom::Guest guest, Instant deadline, const Obstacle& obstacle) {
  waiting_.Park(std::move(guest), obstacle.may_pass ? deadline : Instant::min(), obstacle.cause);
}

// Planning.

void Sequencer::Run(const std::shared_ptr<Call>& call) {
  // The subtree was open to changes while this call waited.
  call->history.checked_subtree.reset();
  Run(call, Lock(mutex_));
}

void Sequencer::Run(const std::shared_ptr<Call>& call, Lock lock) {
  if (const std::optional<Obstacle> obstacle = ObstacleTo(call->change)) {
    lock.unlock();
    Hinder(AsGuest(call), call->deadline, *obstacle);
    return;
  }
  Change& change = call->change;
  Layer changes(queue_.planned(), {});
  Edit edit(changes, services_, change.caller, counters_, call->history);
  Result<void> outcome = change.plan(edit);

  if (edit.PassesThrough(locked_subtrees_)) {
    lock.unlock();
    waiting_.Park(AsGuest(call), call->deadline,
                  {Code::kRetryLater, "a directory on the path is being deleted"});
  } else if (edit.wanted_check()) {
    CheckSubtree(call, *edit.wanted_check(), std::move(lock));
  } else if (edit.awaited_block()) {
    lock.unlock();
    call->history.waited_for_reports = true;
    services_.blocks.AwaitReports(*edit.awaited_block(), kParkLimit,
                                  [this, guest = AsGuest(call)] { waiting_.Retry(guest); });
  } else {
    if (outcome || edit.keeps_changes()) {
      if (Result<void> appended = Append(change, edit); !appended) outcome = std::move(appended);
    }
    Conclude(WithEffects(std::move(change.done), edit.TakeEffects()), std::move(outcome),
             std::move(lock));
  }
}

void Sequencer::CheckSubtree(const std::shared_ptr<Call>& call, const SubtreeCheck& check,
                             Lock lock) {
  locked_subtrees_.insert(check.root);
  // Edits leave the queue only under the lock, so each is in one of the two, or in both.
  const auto stored = store_.Snapshot();
  const Layer planned(*stored, queue_.planned().changes());
  lock.unlock();

  View view(planned, services_, call->change.caller);
  Result<void> verdict = check.run(view);

  lock.lock();
  locked_subtrees_.erase(check.root);
  if (verdict) {
    call->history.checked_subtree = check.root;
    Run(call, std::move(lock));
  } else {
    Conclude(std::move(call->change.done), std::move(verdict), std::move(lock));
  }
  waiting_.RetryAll();
}

Result<void> Sequencer::Append(const Change& change, Edit& edit) {
  NumberedEdit numbered{.position = {.epoch = epoch_}, .edit = edit.Finish(change.operation)};
  if (numbered.edit.changes().empty()) return {};
  ASSIGN_OR_RETURN(numbered.position.txid, journal_->Append(numbered.edit.SerializeAsString()));
  counters_ = edit.counters();
  queue_.Push(std::move(numbered));
  return {};
}

// A refusal or a success that changed nothing may rest on an earlier edit, so it waits too.
void Sequencer::Conclude(Done done, Result<void> outcome, Lock lock) {
  if (ended_) outcome = *ended_;
  if (queue_.empty()) {
    lock.unlock();
    done(outcome);
    return;
  }
  queue_.Hold({.done = std::move(done),
               .outcome = std::move(outcome),
               .deadline = services_.clock.Now() + services_.settings.commit_timeout});
}

// Following the journal.

Result<void> Sequencer::OnEntries(std::span<const journal::Entry> entries) {
  std::vector<NumberedEdit> edits(entries.size());
  std::vector<const NumberedEdit*> parsed;
  for (const auto& [position, payload] : entries) {
    NumberedEdit& numbered = edits[parsed.size()];
    numbered.position = position;
    if (!numbered.edit.ParseFromArray(payload.data(), static_cast<int>(payload.size()))) {
      return Fail(Code::kIo, "edit {} in the journal is malformed", position.txid);
    }
    RETURN_IF_ERROR(CheckNamespaceVersion(numbered.edit.version(), "an edit in the journal"));
    parsed.push_back(&numbered);
  }
  return store_.Apply(parsed);
}

void Sequencer::OnWriter(Epoch epoch, TxId last) {
  const Result<void> recovered = [&]() -> Result<void> {
    const std::lock_guard applying(apply_mutex_);
    ASSIGN_OR_RETURN(const auto counters,
                     store_.latest().Require<proto::NamespaceCounters>(TableKey(Table::kCounters)));
    RETURN_IF_ERROR(observer_.OnRecovered(epoch));
    const Lock lock(mutex_);
    counters_ = counters;
    epoch_ = epoch;
    serving_ = !ended_;
    return {};
  }();
  if (!recovered) {
    OnEnded(journal::Ending::kFailed, recovered.error());
    return;
  }
  LogInfo("Serving in epoch {} from txid {}", epoch, last);
  waiting_.RetryAll();
}

void Sequencer::OnCommitted(TxId txid) {
  {
    const Lock lock(mutex_);
    last_committed_ = txid;
  }
  ApplyCommitted();
}

void Sequencer::OnEnded(journal::Ending ending, const Error& cause) {
  if (ending == journal::Ending::kDeposed) {
    LogError("Another NameNode has taken over the journal: {}", cause.message());
    End(Fail(Code::kStandby, "another NameNode has taken over the journal: {}", cause.message()));
    return;
  }
  LogError("Cannot recover the namespace: {}", cause.message());
  End(Fail(Code::kIo, "the NameNode could not recover its namespace, and needs a restart: {}",
           cause.message()));
}

// If the store fails, the edits stay queued, safe in the journal, and the next tick tries again.
void Sequencer::ApplyCommitted() {
  Lock applying(apply_mutex_);
  Lock lock(mutex_);
  const std::vector<const NumberedEdit*> edits = queue_.UpTo(last_committed_);
  lock.unlock();
  if (edits.empty()) return;

  if (const Result<void> stored = store_.Apply(edits); !stored) {
    lock.lock();
    if (!store_failure_) LogError("Refusing changes: {}", stored.error().message());
    store_failure_ = stored.error();
    return;
  }
  for (const NumberedEdit* applied : edits) observer_.OnApplied(applied->edit);

  lock.lock();
  store_failure_.reset();
  const std::vector<CommitQueue::Answer> answers = queue_.Retire(edits.back()->position.txid);
  lock.unlock();
  applying.unlock();
  const wire::ReplyBatch together;
  for (const CommitQueue::Answer& answer : answers) answer.done(answer.outcome);
}

void Sequencer::FailStalledCalls() {
  Lock lock(mutex_);
  if (queue_.empty()) return;
  const Obstacle obstacle = ObstacleToChanging().value_or(
      Obstacle{.cause = {Code::kIo, "the journal has not committed in time"}, .may_pass = true});
  const auto answers =
      queue_.TakeOverdue(obstacle.may_pass ? services_.clock.Now() : Instant::max());
  lock.unlock();
  FailInDoubt(answers, obstacle.cause);
}

void Sequencer::End(const Error& cause) {
  Lock applying(apply_mutex_);
  Lock lock(mutex_);
  serving_ = false;
  ended_ = cause;
  const std::vector<CommitQueue::Answer> answers = queue_.Clear();
  lock.unlock();
  applying.unlock();
  FailInDoubt(answers, cause);
}

Result<void> Sequencer::Checkpoint() {
  ASSIGN_OR_RETURN(const TxId flushed, store_.Flush());
  const Lock lock(mutex_);
  if (serving_) journal_->Purge(flushed);
  return {};
}

}  // namespace weft::namenode
