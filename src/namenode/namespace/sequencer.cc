#include "namenode/namespace/sequencer.h"

#include <tuple>

#include "common/taken.h"
#include "namenode/namespace/recoveries.h"
#include "namenode/namespace/settle.h"
#include "namenode/store/resident_rows.h"

namespace weft::namenode {
namespace {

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

void Sequencer::Submit(Change change) {
  const Instant deadline = services_.clock.Now() + change.patience;
  Run(std::make_shared<Call>(Call{.change = std::move(change), .deadline = deadline}));
}

std::optional<Obstacle> Sequencer::ObstacleToCommitting() const {
  constexpr std::string_view kRefusal = "the NameNode takes no changes for now";
  if (store_failure_) {
    const Error cause = store_failure_->While(kRefusal);
    if (!standing_.has_peers()) return Obstacle{.cause = cause};
    // A peer is about to take over.
    return Obstacle{.cause = {Code::kStandby, cause.message()}, .may_pass = true};
  }
  const Result<void> journal = standing_.journal().CheckAvailable();
  if (journal) return std::nullopt;
  return Obstacle{.cause = journal.error().While(kRefusal),
                  .may_pass = journal.error().code() == Code::kRetryLater};
}

// The lease is asked for here, under the lock that the plan then reads under, so it also fences
// the answers that commit nothing.
std::optional<Obstacle> Sequencer::ObstacleTo(Call& call) const {
  if (stopped_) return Obstacle{.cause = {Code::kRetryLater, "the NameNode is stopping"}};
  if (!standing_.Serves(standing_.term())) return standing_.ObstacleToActing(call.question);
  if (resigning_) {
    return Obstacle{.cause = {Code::kStandby, "the NameNode is handing over"}, .may_pass = true};
  }
  if (auto obstacle = ObstacleToCommitting()) return obstacle;

  // A refusal ends a writer's stream, so one that meets a restart waits for the DataNodes' return.
  const BlockManager& blocks = services_.blocks;
  // Asked first, since safe mode may end between the two questions.
  const bool may_pass = blocks.SafeModeMayEndSoon();
  if (call.change.allowed_in_safe_mode || !blocks.InSafeMode()) return std::nullopt;
  const bool retriable = standing_.has_peers() && !blocks.SafeModeNeedsOperator();
  return Obstacle{.cause = Fail(retriable ? Code::kRetryLater : Code::kSafeMode,
                                "Cannot {}. Name node is in safe mode.\n{}", call.change.operation,
                                blocks.SafeModeTip()),
                  .may_pass = may_pass};
}

WaitingRoom::Guest Sequencer::AsGuest(const std::shared_ptr<Call>& call) {
  return {.retry = [this, call] { Run(call); },
          .refuse = [call](const Result<void>& outcome) { call->change.done(outcome); },
          .deadline = call->deadline,
          .round = call->round};
}

void Sequencer::Run(const std::shared_ptr<Call>& call) {
  // The subtree was open to changes while this call waited.
  call->history.checked_subtree.reset();
  call->history.counted_subtree.reset();
  Run(call, Lock(mutex_));
}

void Sequencer::Run(const std::shared_ptr<Call>& call, Lock lock) {
  WaitingRoom& waiting = standing_.waiting();
  call->round = waiting.round();
  if (const std::optional<Obstacle> obstacle = ObstacleTo(*call)) {
    lock.unlock();
    waiting.Park(AsGuest(call), *obstacle);
    return;
  }
  if (std::exchange(call->term, standing_.term()) != standing_.term()) call->history = {};
  Change& change = call->change;
  // Edits leave the queue only under the lock, so each is in one of the two, or in both.
  const auto stored = store_.Snapshot();
  const ResidentRows resident(*stored);
  const Layer planned(call->rehearsed ? static_cast<const Rows&>(*stored) : resident,
                      queue_.planned());
  Draft changes(planned);
  Edit edit(changes, services_, change.caller, counters_, call->history);
  Result<void> outcome = Settle(edit, change.plan(edit));

  if (resident.missed()) {
    lock.unlock();
    Rehearse(*call);
    Run(call);
  } else if (edit.PassesThrough(locked_subtrees_)) {
    lock.unlock();
    waiting.Park(AsGuest(call), {.cause = {Code::kRetryLater,
                                           "a directory on the path is being deleted or counted"},
                                 .may_pass = true});
  } else if (edit.wanted_check()) {
    CheckSubtree(call, *edit.wanted_check(), std::move(lock));
  } else if (edit.awaited_block()) {
    lock.unlock();
    call->history.waited_for_reports = true;
    services_.blocks.AwaitReports(*edit.awaited_block(), kParkLimit,
                                  [&waiting, guest = AsGuest(call)] { waiting.Retry(guest); });
  } else {
    if (outcome || edit.keeps_changes()) {
      if (Result<void> appended = Append(change, edit); !appended) outcome = std::move(appended);
    }
    const std::optional<InodeId> recovering = edit.awaited_recovery();
    Done done = recovering ? AfterRecovery(call, *recovering) : std::move(change.done);
    Conclude(WithEffects(std::move(done), edit.TakeEffects()), std::move(outcome), std::move(lock));
  }
}

Done Sequencer::AfterRecovery(const std::shared_ptr<Call>& call, InodeId file) {
  return [this, call, file](const Result<void>& outcome) {
    const auto answer = [call, outcome] { call->change.done(outcome); };
    const bool taken = !outcome && HasOtherWriter(outcome.error().code());
    if (!outcome && !taken) return answer();
    services_.recoveries.Await(file, call->deadline, [this, call, outcome, answer](bool over) {
      // The end of a term forgets recoveries without finishing them.
      const bool deposed = standing_.term() != call->term;
      const bool recovered = over && !deposed;
      if (recovered && outcome && call->change.on_recovered) call->change.on_recovered();
      WaitingRoom::Guest guest = AsGuest(call);
      guest.refuse = [answer](const Result<void>& /*turned_away*/) { answer(); };
      if (deposed && standing_.has_peers()) {
        guest.retry = [call] {
          call->change.done(Error(Code::kStandby, "the next active NameNode ends this recovery"));
        };
      } else if (outcome || !recovered) {
        guest.retry = answer;
      }
      standing_.waiting().Retry(guest);
    });
  };
}

// Reads from the disk what the plan needs, so that no other call waits for that.
void Sequencer::Rehearse(Call& call) const {
  call.rehearsed = true;
  const auto stored = store_.Snapshot();
  const auto counters = ReadCounters(*stored);
  if (!counters) return;
  Draft changes(*stored);
  Edit edit(changes, services_, call.change.caller, *counters, call.history);
  std::ignore = Settle(edit, call.change.plan(edit));
}

void Sequencer::CheckSubtree(const std::shared_ptr<Call>& call, const SubtreeCheck& check,
                             Lock lock) {
  locked_subtrees_.insert(check.root);
  const auto stored = store_.Snapshot();
  Draft planned(*stored);
  for (const RowChange* change : queue_.planned().Range({}, {})) {
    RowChange& copy = planned.ChangeOf(change->key());
    if (change->has_row()) copy.set_row(change->row());
  }
  lock.unlock();

  View view(planned.rows(), services_, call->change.caller);
  Result<void> verdict = check.run(view);

  lock.lock();
  locked_subtrees_.erase(check.root);
  // A verdict from an earlier term may rest on plans that were dropped, so Run forgets it.
  if (verdict || call->term != standing_.term()) {
    if (check.counted) {
      call->history.counted_subtree = {check.root, *check.counted};
    } else {
      call->history.checked_subtree = check.root;
    }
    Run(call, std::move(lock));
  } else {
    Conclude(std::move(call->change.done), std::move(verdict), std::move(lock));
  }
  standing_.waiting().RetryAll();
}

Result<void> Sequencer::Append(const Change& change, Edit& edit) {
  NumberedEdit numbered{.position = {.epoch = standing_.term()},
                        .edit = edit.Finish(change.operation)};
  if (numbered.edit.changes().empty()) return {};
  ASSIGN_OR_RETURN(numbered.position.txid,
                   standing_.journal().Append(numbered.edit.SerializeAsString()));
  counters_ = edit.counters();
  queue_.Push(std::move(numbered));
  return {};
}

// A refusal or a success that changed nothing may rest on an earlier edit, so it waits too.
void Sequencer::Conclude(Done done, Result<void> outcome, Lock lock) {
  if (queue_.empty()) {
    lock.unlock();
    done(outcome);
    return;
  }
  queue_.Hold({.done = std::move(done),
               .outcome = std::move(outcome),
               .deadline = services_.clock.Now() + services_.settings.commit_timeout});
}

}  // namespace weft::namenode
