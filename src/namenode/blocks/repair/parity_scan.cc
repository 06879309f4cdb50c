#include "namenode/blocks/repair/parity_scan.h"

#include <absl/numeric/int128.h>

#include <algorithm>

#include "common/log.h"
#include "namenode/blocks/repair/task_parts.h"

namespace weft::namenode {
namespace {

// A stretch is cut to hold about this many groups.
constexpr std::int64_t kGroupsPerStretch = 100'000;
constexpr int kScanSliceGroups = 16;
constexpr int kScanAttempts = 3;
// DataNodes scan slowly, and behind all other work.
constexpr std::chrono::hours kScanPatience{6};

// Multiples of the golden ratio spread consecutive groups evenly.
std::int64_t MomentOf(BlockId group, std::int64_t period_ms) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const std::uint64_t share =
      static_cast<std::uint64_t>(group.value()) / ec::kMaxWidth * kGoldenRatio;
  return static_cast<std::int64_t>(absl::Uint128High64(absl::uint128(share) * period_ms));
}

}  // namespace

void ParityScan::Assume(bool leading) {
  const Instant now = parts_.clock.Now();
  if (following_since_) followed_ += now - *following_since_;
  following_since_ = leading ? std::nullopt : std::optional(now);
  stretch_.reset();
  walking_ = false;
  due_.clear();
  checks_.Forget();
  busy_nodes_.clear();
}

Result<void> ParityScan::BeginWalk() {
  const std::int64_t groups = std::exchange(groups_seen_, 0);
  // A walk that was cut short is made again.
  if (std::exchange(walking_, false)) stretch_.reset();
  if (!parts_.settings.scan_period || stretch_) return {};

  const std::int64_t period = parts_.settings.scan_period->count();
  const std::int64_t now = parts_.clock.UnixMillis();
  ASSIGN_OR_RETURN(const auto mark, parts_.table->ScanMark());
  const auto followed = std::chrono::floor<std::chrono::milliseconds>(followed_);
  std::int64_t from = std::min(mark.value_or(now) + followed.count(), now);
  // Whole periods that were missed are not made up for one by one.
  from += std::max<std::int64_t>(((now - from) / period) - 1, 0) * period;
  if (from != mark) RETURN_IF_ERROR(parts_.table->SetScanMark(from));
  followed_ = {};
  const std::int64_t longest =
      std::max<std::int64_t>(period / ((groups / kGroupsPerStretch) + 1), 1);
  stretch_ = {.from = from, .until = std::min(now, from + longest)};
  walking_ = true;
  return {};
}

void ParityScan::Consider(const BlockRow& row) {
  if (!row.layout.policy) return;
  ++groups_seen_;
  if (!walking_) return;
  const std::int64_t period = parts_.settings.scan_period->count();
  const std::int64_t wait =
      (MomentOf(row.id, period) + period - (stretch_->from % period)) % period;
  if (wait >= stretch_->until - stretch_->from) return;
  // Only the first walk, which has no count to go by, can find so many. The next one has.
  if (std::ssize(due_) >= 2 * kGroupsPerStretch) {
    due_.clear();
    stretch_.reset();
    walking_ = false;
    return;
  }
  due_.push_back({.id = row.id});
}

Result<bool> ParityScan::Step() {
  const auto arrived = checks_.TakeEnded();
  Result<void> finished;
  for (const auto& [check, outcome] : arrived) {
    if (auto taken = Finish(check, outcome); !taken) finished = std::move(taken);
  }
  RETURN_IF_ERROR(finished);

  int started = 0;
  for (; started < kScanSliceGroups && !due_.empty(); ++started) {
    ASSIGN_OR_RETURN(const bool taken, Start(due_.front()));
    if (!taken) break;
    due_.pop_front();
  }
  if (stretch_ && !walking_ && due_.empty() && checks_.empty()) {
    RETURN_IF_ERROR(parts_.table->SetScanMark(stretch_->until));
    stretch_.reset();
  }
  return started > 0 || !arrived.empty();
}

Result<bool> ParityScan::Start(const Due& due) {
  ASSIGN_OR_RETURN(auto row, parts_.catalog.FindBlock(due.id));
  if (!row || row->state != BlockState::kComplete) return true;
  ASSIGN_OR_RETURN(auto holders, parts_.holders.Of(due.id));
  const Instant now = parts_.clock.Now();
  std::erase_if(holders, [&](const ReplicaHolder& holder) {
    return !Responds(*holder.node, now) || PresenceOf(*row, holder, now) == Presence::kNone;
  });
  if (CountGoodPieces(*row, holders) <= PiecesToRead(*row)) return true;  // Nothing to compare.
  const auto idle = std::ranges::find_if(holders, [&](const ReplicaHolder& holder) {
    return !busy_nodes_.contains(holder.node->hello.uuid());
  });
  if (idle == holders.end()) return false;

  proto::Task task;
  proto::VerifyGroupTask& verify = *task.mutable_verify_group();
  *verify.mutable_block() = FactsOf(*row, holders);
  for (const ReplicaHolder& holder : holders) *verify.add_sources() = PlaceOf(holder);
  checks_.Queue(std::move(task), {.row = *std::move(row),
                                  .runner = idle->node,
                                  .patience = Patience(now + kScanPatience),
                                  .note = due});
  idle->node->registration->SendTasks();
  busy_nodes_.insert(idle->node->hello.uuid());
  return true;
}

Result<void> ParityScan::Finish(const Check& check, const Result<proto::TaskResult>& outcome) {
  busy_nodes_.erase(check.runner->hello.uuid());
  if (!outcome || !outcome->failure().empty() || !outcome->unreachable().empty()) {
    if (check.note.failures + 1 < kScanAttempts) {
      due_.push_back({.id = check.note.id, .failures = check.note.failures + 1});
    } else {
      const std::string& cause = outcome ? outcome->failure() : outcome.error().message();
      LogWarning("the parity of blk_{} goes unchecked for this period: {}", check.note.id,
                 cause.empty() ? "an internal block cannot be read" : cause);
    }
  }
  if (!outcome) return {};
  RETURN_IF_ERROR(findings_.Note(check.row, *outcome));
  if (!outcome->damaged().empty()) parts_.reclaimer.Suspect({&check.row.id, 1});
  return {};
}

}  // namespace weft::namenode
