#include "namenode/namespace/housekeeper.h"

#include <future>

#include "common/log.h"
#include "common/pace.h"
#include "namenode/namespace/operations.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::seconds kHousekeepingPeriod{1};
// Bounds what a restart has to replay.
constexpr std::uint64_t kMaxEditsBetweenCheckpoints = 100'000;
// Other changes wait while a slice of garbage is reclaimed, so slices are small. They grow with the
// rate of edits, to keep up with clients that make files and delete them as fast as they can.
constexpr std::size_t kLeastChangesPerSlice = 48;
constexpr std::size_t kMostChangesPerSlice = 4096;
constexpr std::size_t kChangesPerEdit = 4;
// To the journal's threads.
constexpr std::chrono::microseconds kCommitCost{150};

}  // namespace

Housekeeper::Housekeeper(Sequencer& sequencer, const Standing& standing, Store& store,
                         const Services& services)
    : sequencer_(sequencer),
      standing_(standing),
      store_(store),
      services_(services),
      flushed_(store.applied().txid),
      checkpointed_(store.applied().txid),
      checkpointed_at_(services.clock.Now()),
      trash_(
          store.latest(), services, [this] { return MayChange(); },
          std::bind_front(&Housekeeper::Commit, this)),
      reclaimer_("nn-reclaim", kHousekeepingPeriod, [this] { Reclaim(); }),
      lease_checker_("nn-leases", services.settings.lease_check_period, [this] { ExpireLeases(); }),
      checkpointer_("nn-checkpoint", kHousekeepingPeriod, [this] { CheckpointIfDue(); }),
      trash_emptier_("nn-trash", kHousekeepingPeriod, [this] { trash_.EmptyIfDue(); }) {}

bool Housekeeper::MayChange() const {
  return standing_.role() == Role::kActive && !services_.blocks.InSafeMode();
}

bool Housekeeper::Commit(std::string_view operation, std::function<Result<void>(Edit&)> plan) {
  const auto promise = std::make_shared<std::promise<Result<void>>>();
  std::future<Result<void>> future = promise->get_future();
  sequencer_.Submit(
      {.operation = operation,
       .caller = Caller::NameNode(),
       .plan = std::move(plan),
       .done = [promise](const Result<void>& outcome) { promise->set_value(outcome); },
       .patience = kHousekeepingPeriod});
  const Result<void> outcome = future.get();
  if (!outcome && MayChange()) LogWarning("{} failed: {}", operation, outcome.error().message());
  return outcome.ok();
}

void Housekeeper::Reclaim() {
  const auto counters = ReadCounters(store_.latest());
  bool more = counters && counters->garbage_begin() < counters->garbage_end();
  std::size_t changes = kLeastChangesPerSlice;
  const auto plan = [&](Edit& edit) -> Result<void> {
    ASSIGN_OR_RETURN(more, ops::ReclaimSlice(changes, edit));
    return {};
  };
  Pace pace;
  while (more && MayChange()) {
    const TxId before = store_.applied().txid;
    if (!Commit("reclaim", plan)) return;
    pace.Rest(kCommitCost);
    const std::uint64_t edits = store_.applied().txid.value() - before.value();
    changes = std::clamp(edits * kChangesPerEdit, kLeastChangesPerSlice, kMostChangesPerSlice);
  }
}

void Housekeeper::ExpireLeases() {
  const Duration limit = services_.settings.lease_hard_limit;
  for (const InodeId file : services_.leases.FilesOfHoldersSilentFor(limit)) {
    if (!MayChange()) return;
    Commit("expireLease", [file](Edit& edit) { return ops::ExpireLease(file, edit); });
  }
}

void Housekeeper::CheckpointIfDue() {
  const TxId applied = store_.applied().txid;
  const Instant now = services_.clock.Now();
  const std::uint64_t edits = applied.value() - checkpointed_.value();
  if (edits == 0 || (edits < kMaxEditsBetweenCheckpoints &&
                     now - checkpointed_at_ < services_.settings.flush_period)) {
    return;
  }
  checkpointed_ = applied;
  checkpointed_at_ = now;
  if (const Result<TxId> flushed = store_.Flush()) {
    flushed_ = *flushed;
  } else {
    LogWarning("The journal keeps growing: {}", flushed.error().message());
  }
}

}  // namespace weft::namenode
