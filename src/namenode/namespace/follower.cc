#include "namenode/namespace/follower.h"

#include "common/log.h"
#include "namenode/store/entries.h"

namespace weft::namenode {
namespace {

// Longer than a lease, so that a sound NameNode wins the election meanwhile.
constexpr std::chrono::seconds kPauseAfterFault{2};

}  // namespace

void Follower::Start() {
  const std::lock_guard lock(mutex_);
  needs_checkpoint_ = false;
  standing_.SetFault({});
  Follow();
}

void Follower::Stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
}

void Follower::Tick() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || stopped_) return;
  const Instant now = clock_.Now();
  if (follow_at_ && now >= *follow_at_) {
    follow_at_.reset();
    recovered_at_ = now + kPauseAfterFault;
    Follow();
  } else if (recovered_at_ && now >= *recovered_at_) {
    recovered_at_.reset();
    standing_.SetFault({});
  }
}

Result<void> Follower::SetObserving(bool observing) {
  const std::lock_guard lock(mutex_);
  if (observing && standing_.term() != Epoch()) {
    return Fail(Code::kIo,
                "Cannot transition from 'active' to 'observer'; make it a standby first");
  }
  standing_.SetObserving(observing);
  standing_.RetryAll();
  return {};
}

void Follower::Follow() {
  const Position applied = store_.applied();
  standing_.WillApply(applied.txid);
  standing_.HasApplied(applied.txid);
  standing_.journal().Follow(applied, *this);
}

void Follower::NoteFault(const Error& cause) {
  const std::optional<Error> known = standing_.fault();
  if (!known || known->message() != cause.message()) {
    LogError("Cannot follow the journal: {}", cause.message());
  }
  standing_.SetFault(cause);
  recovered_at_.reset();
}

Result<void> Follower::OnEntries(std::span<const journal::Entry> entries) {
  return WithParsedEntries(entries, [this](auto edits) -> Result<void> {
    const std::lock_guard lock(mutex_);
    if (stopped_) return Fail(Code::kRetryLater, "the NameNode is stopping");
    return ApplyEdits(edits, store_, standing_, watcher_);
  });
}

void Follower::OnWriter(Epoch epoch, TxId last) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return;
  // It may have bid just before it was made an observer.
  if (standing_.observing()) {
    standing_.journal().Resign("");
  } else if (const Result<void> begun = sequencer_.BeginTerm(epoch, last); !begun) {
    NoteFault(begun.error());
    promotion_failed_ = true;
    standing_.journal().Resign("");
  } else {
    standing_.SetFault({});
    LogInfo("Serving in epoch {} from txid {}", epoch, last);
  }
}

void Follower::OnEnded(journal::Ending ending, const Error& cause) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return;
  if (sequencer_.EndTerm(cause)) LogWarning("No longer active: {}", cause.message());
  if (ending != journal::Ending::kDeposed) NoteFault(cause);
  const bool failed = std::exchange(promotion_failed_, false) || ending == journal::Ending::kFailed;
  if (ending == journal::Ending::kPurged) {
    needs_checkpoint_ = true;
  } else if (failed) {
    follow_at_ = clock_.Now() + kPauseAfterFault;
  } else {
    Follow();
  }
  standing_.RetryAll();
}

}  // namespace weft::namenode
