#include "common/log.h"
#include "namenode/namespace/sequencer.h"
#include "wire/reply_batch.h"

namespace weft::namenode {
namespace {

// What has not committed by then is in doubt, and its clients repeat it with the successor.
constexpr std::chrono::milliseconds kDrainLimit{500};

}  // namespace

Result<void> Sequencer::BeginTerm(Epoch epoch, TxId last) {
  const Lock applying(apply_mutex_);
  ASSIGN_OR_RETURN(const auto counters, ReadCounters(store_.latest()));
  RETURN_IF_ERROR(watcher_.OnPromoted(epoch));
  Lock lock(mutex_);
  counters_ = counters;
  last_committed_ = last;
  standing_.SetTerm(epoch);
  lock.unlock();
  standing_.RetryAll();
  return {};
}

bool Sequencer::EndTerm(const Error& cause) {
  Lock applying(apply_mutex_);
  Lock lock(mutex_);
  if (standing_.term() == Epoch()) return false;
  standing_.SetTerm(Epoch());
  const std::vector<CommitQueue::Answer> answers = queue_.Clear();
  store_failure_.reset();
  lapse_question_ = 0;
  resigning_ = false;
  lock.unlock();
  drained_.notify_all();
  watcher_.OnDemoted();
  applying.unlock();
  FailInDoubt(answers, cause);
  standing_.RetryAll();
  return true;
}

void Sequencer::Resign(const std::string& successor) {
  Lock lock(mutex_);
  if (standing_.term() == Epoch()) return;
  resigning_ = true;
  const Instant deadline = services_.clock.Now() + kDrainLimit;
  while (!queue_.empty() && !store_failure_ && services_.clock.Now() < deadline) {
    drained_.wait_for(lock, deadline - services_.clock.Now());
  }
  lock.unlock();
  if (EndTerm({Code::kStandby, "it has handed over"})) standing_.journal().Resign(successor);
}

void Sequencer::Stop() {
  {
    const Lock lock(mutex_);
    stopped_ = true;
  }
  EndTerm({Code::kRetryLater, "the NameNode is stopping"});
}

void Sequencer::Tick() {
  ApplyCommitted();
  FailStalledCalls();
}

bool Sequencer::WillApply(TxId txid) const {
  const Lock lock(mutex_);
  return queue_.Reaches(txid);
}

Result<void> Sequencer::CheckStore() const {
  const Lock lock(mutex_);
  if (store_failure_) return *store_failure_;
  return {};
}

void Sequencer::OnCommitted(TxId txid) {
  {
    const Lock lock(mutex_);
    last_committed_ = txid;
  }
  ApplyCommitted();
}

// If the store fails, the edits stay queued, safe in the journal, and the next tick tries again.
void Sequencer::ApplyCommitted() {
  Lock applying(apply_mutex_);
  Lock lock(mutex_);
  const std::vector<const NumberedEdit*> edits = queue_.UpTo(last_committed_);
  lock.unlock();
  if (edits.empty()) return;

  std::vector<NumberedEdit> retired;
  retired.reserve(edits.size());
  const Result<void> stored = ApplyEdits(edits, store_, standing_, watcher_);
  lock.lock();
  if (!stored) {
    if (!store_failure_) LogError("Refusing changes: {}", stored.error().message());
    store_failure_ = stored.error();
    return;
  }
  store_failure_.reset();
  const std::vector<CommitQueue::Answer> answers =
      queue_.Retire(edits.back()->position.txid, retired);
  if (resigning_) drained_.notify_all();
  lock.unlock();
  applying.unlock();
  const wire::ReplyBatch together;
  for (const CommitQueue::Answer& answer : answers) answer.done(answer.outcome);
}

void Sequencer::FailStalledCalls() {
  Lock lock(mutex_);
  if (standing_.Serves(standing_.term())) lapse_question_ = 0;
  if (!queue_.has_answers()) return;
  Obstacle obstacle = ObstacleToCommitting().value_or(
      Obstacle{.cause = {Code::kIo, "the journal has not committed in time"}, .may_pass = true});
  // Cut off from the journal, it may never hear that it has been deposed.
  if (!standing_.Serves(standing_.term()) && standing_.AnotherIsActive(lapse_question_)) {
    obstacle = {.cause = {Code::kStandby, "another NameNode is active"}};
  }
  const auto answers =
      queue_.TakeOverdue(obstacle.may_pass ? services_.clock.Now() : Instant::max());
  lock.unlock();
  FailInDoubt(answers, obstacle.cause);
}

// Never kRetryLater, which promises that the call had no effect. After kStandby a client repeats
// the call elsewhere under the same id, which the retry cache knows if it has committed.
void Sequencer::FailInDoubt(const std::vector<CommitQueue::Answer>& answers,
                            const Error& cause) const {
  const Code alone = cause.code() == Code::kNoSpace ? Code::kNoSpace : Code::kIo;
  const Error error = Fail(
      standing_.has_peers() ? Code::kStandby : alone,
      "the NameNode could not confirm this call, which may yet take effect: {}", cause.message());
  for (const CommitQueue::Answer& answer : answers) answer.done(error);
}

}  // namespace weft::namenode
