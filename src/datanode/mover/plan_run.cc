#include "datanode/mover/plan_run.h"

#include <algorithm>
#include <chrono>
#include <tuple>

#include "common/log.h"
#include "datanode/store/move_batch.h"

namespace weft::datanode {
namespace {

// One copies while the other waits for its syncs.
constexpr std::size_t kLanesPerPair = 2;
constexpr std::size_t kBlocksPerListing = 1024;
// Under a low limit a batch ends early, so that progress shows and a crash undoes little.
constexpr std::chrono::seconds kLongestBatch(1);

double WithTolerance(std::uint64_t bytes, const balancer::StepLimits& limits) {
  return static_cast<double>(bytes) * (1 + (static_cast<double>(limits.tolerance_percent) / 100));
}

}  // namespace

/// One thread's work for a pair, batch after batch.
class PlanRun::Lane {
 public:
  Lane(PlanRun& run, Pair& pair)
      : run_(run),
        pair_(pair),
        stop_(run.stop_.get_token()),
        source_id_(pair.work.source_id),
        destination_id_(pair.work.destination_id) {}

  void Run() {
    while (!stop_.stop_requested() && WantsMore()) {
      const auto batch = run_.context_.store.BeginMove(source_id_, destination_id_);
      if (!batch) return NoteError(batch.error(), /*hopeless=*/true);
      const Result<bool> more = Fill(**batch);
      if (!more) NoteError(more.error(), /*hopeless=*/more.error().code() == Code::kNoSpace);
      const Result<MoveBatch::Tally> moved =
          (*batch)->FinishWhen([this] { return run_.context_.may_arrive(destination_id_); }, stop_);
      if (!moved) NoteError(moved.error(), /*hopeless=*/moved.error().code() == Code::kNoSpace);
      Settle(moved ? *moved : MoveBatch::Tally());
      if (more && !*more && std::exchange(lost_bytes_, 0) == 0) return;
    }
  }

 private:
  enum class Fit : std::uint8_t { kTake, kPass, kEnough };

  /// False once there is nothing more to take.
  Result<bool> Fill(MoveBatch& batch) {
    const auto deadline = std::chrono::steady_clock::now() + kLongestBatch;
    while (!batch.full() && std::chrono::steady_clock::now() < deadline) {
      if (!WantsMore()) return false;
      ASSIGN_OR_RETURN(const std::optional<BlockKey> block, NextBlock(batch));
      if (!block) return false;
      if (!Take(*block)) continue;
      const Result<Fit> fit = Copy(batch, *block);
      if (!fit) return Investigate(batch, *block, fit.error());
      if (*fit == Fit::kEnough) return false;
    }
    return true;
  }

  Result<std::optional<BlockKey>> NextBlock(MoveBatch& batch) {
    const std::scoped_lock lock(pair_.listing_mutex);
    if (pair_.listed.empty()) {
      ASSIGN_OR_RETURN(const auto blocks, batch.Blocks(pair_.listed_through, kBlocksPerListing));
      if (blocks.empty()) return std::nullopt;
      pair_.listed.assign(blocks.begin(), blocks.end());
      pair_.listed_through = blocks.back();
    }
    BlockKey block = std::move(pair_.listed.front());
    pair_.listed.pop_front();
    return block;
  }

  Result<Fit> Copy(MoveBatch& batch, const BlockKey& block) {
    ASSIGN_OR_RETURN(const auto original, batch.Open(block));
    const Fit fit = original ? Reserve(original->row.content.stored_bytes()) : Fit::kPass;
    if (fit != Fit::kTake) {
      const std::scoped_lock lock(run_.mutex_);
      run_.taken_.erase(block);
      taken_.pop_back();
      return fit;
    }
    RETURN_IF_ERROR(batch.Copy(*original, [this](std::size_t bytes) -> Result<void> {
      RETURN_IF_ERROR(Pace(source_id_, bytes));
      return Pace(destination_id_, bytes);
    }));
    return fit;
  }

  /// If the replica is to blame, the checker tells the NameNodes.
  Error Investigate(const MoveBatch& batch, const BlockKey& block, const Error& error) {
    if (error.code() != Code::kNoSpace && !stop_.stop_requested()) {
      // Not kIo, which the checker would take for damage.
      const auto pace = [&](std::size_t bytes) {
        return batch.RequireDisks() ? Pace(source_id_, bytes) : Stopped();
      };
      std::ignore =
          run_.context_.checker.Check({.pool = block.pool, .id = block.id, .stamp = {}}, pace);
    }
    return error.While(fmt::format("blk_{}", block.id));
  }

  Result<void> Pace(const std::string& disk_id, std::size_t bytes) {
    return run_.throttles_.at(disk_id).Pass(bytes, stop_);
  }

  bool WantsMore() const {
    const std::scoped_lock lock(run_.mutex_);
    return !pair_.given_up && pair_.work.left_bytes() > pair_.reserved_bytes;
  }

  /// False if a lane of another pair has the block.
  bool Take(const BlockKey& block) {
    const std::scoped_lock lock(run_.mutex_);
    if (!run_.taken_.insert(block).second) return false;
    taken_.push_back(block);
    return true;
  }

  Fit Reserve(std::uint64_t bytes) {
    const std::scoped_lock lock(run_.mutex_);
    const std::uint64_t planned = pair_.work.planned_bytes;
    const std::uint64_t covered = std::min(planned, pair_.work.moved_bytes + pair_.reserved_bytes);
    if (static_cast<double>(bytes) <= WithTolerance(planned - covered, pair_.limits)) {
      pair_.reserved_bytes += bytes;
      reserved_bytes_ += bytes;
      return Fit::kTake;
    }
    // Near enough, the rest of the disk is not searched for smaller ones.
    const bool near = WithTolerance(covered, pair_.limits) >= static_cast<double>(planned);
    return near ? Fit::kEnough : Fit::kPass;
  }

  void Settle(const MoveBatch::Tally& moved) {
    const auto now = static_cast<std::uint64_t>(run_.context_.clock.UnixMillis());
    const std::scoped_lock lock(run_.mutex_);
    for (const BlockKey& block : std::exchange(taken_, {})) run_.taken_.erase(block);
    lost_bytes_ = reserved_bytes_ - moved.bytes;
    pair_.reserved_bytes -= std::exchange(reserved_bytes_, 0);
    balancer::PairWork& work = pair_.work;
    work.moved_bytes += moved.bytes;
    work.moved_replicas += moved.replicas;
    work.seconds = (now - std::min(now, work.started_unix_ms)) / 1000;
  }

  void NoteError(const Error& error, bool hopeless) {
    if (stop_.stop_requested()) return;
    LogWarning("Moving from disk {} to {}: {}", source_id_, destination_id_, error.message());
    const std::scoped_lock lock(run_.mutex_);
    if (pair_.given_up) return;
    ++pair_.work.errors;
    if (error.code() != Code::kChecksum) ++pair_.faults;
    pair_.given_up = hopeless || pair_.faults > pair_.limits.max_errors;
    pair_.work.trouble = (pair_.given_up ? error.While("given up") : error).message();
  }

  PlanRun& run_;
  Pair& pair_;
  const std::stop_token stop_;
  const std::string source_id_;
  const std::string destination_id_;
  // Of the batch under way.
  std::vector<BlockKey> taken_;
  std::uint64_t reserved_bytes_ = 0;
  /// What the last batch took on and did not move. Others may have ended, counting on it.
  std::uint64_t lost_bytes_ = 0;
};

PlanRun::PlanRun(MoverContext context, const std::vector<balancer::PairWork>& pairs,
                 const balancer::DiskBalancerSettings& settings, std::function<void()> on_end)
    : context_(std::move(context)),
      on_end_(std::move(on_end)),
      lanes_(pairs.size() * kLanesPerPair),
      threads_("disk-mover", lanes_, lanes_) {
  for (const balancer::PairWork& work : pairs) {
    Pair& pair = pairs_.emplace_back();
    pair.work = work;
    pair.lanes = kLanesPerPair;
    if (work.started_unix_ms == 0) pair.work.started_unix_ms = context_.clock.UnixMillis();
    throttles_.try_emplace(work.source_id, context_.clock);
    throttles_.try_emplace(work.destination_id, context_.clock);
  }
  SetSettings(settings);
  for (Pair& pair : pairs_) {
    const auto work = [this, &pair] {
      Lane(*this, pair).Run();
      EndLane(pair);
    };
    for (std::size_t lane = 0; lane < kLanesPerPair; ++lane) {
      if (threads_.TrySubmit(work)) continue;
      std::unique_lock lock(mutex_);
      pair.work.trouble = "no thread can be started";
      lock.unlock();
      EndLane(pair);
    }
  }
}

void PlanRun::SetSettings(const balancer::DiskBalancerSettings& settings) {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::uint64_t> lowest;
  for (Pair& pair : pairs_) {
    pair.limits = settings.Complete(pair.work.limits);
    for (const std::string& disk_id : {pair.work.source_id, pair.work.destination_id}) {
      std::uint64_t& limit = lowest.try_emplace(disk_id, UINT32_MAX).first->second;
      limit = std::min(limit, pair.limits.mib_per_second);
    }
  }
  for (const auto& [disk_id, mib] : lowest) throttles_.at(disk_id).SetLimit(mib * kMiB);
}

void PlanRun::EndLane(Pair& pair) {
  std::unique_lock lock(mutex_);
  balancer::PairWork& work = pair.work;
  if (--pair.lanes == 0 && !stopped() && work.trouble.empty() &&
      WithTolerance(work.moved_bytes, pair.limits) < static_cast<double>(work.planned_bytes)) {
    work.trouble = "no replica that fits the plan is left on the source";
  }
  if (--lanes_ > 0) return;
  lock.unlock();
  ended_.notify_all();
  on_end_();
}

bool PlanRun::AwaitEnd(Duration patience) const {
  std::unique_lock lock(mutex_);
  return ended_.wait_for(lock, patience, [this] { return lanes_ == 0; });
}

std::vector<balancer::PairWork> PlanRun::pairs() const {
  const std::scoped_lock lock(mutex_);
  std::vector<balancer::PairWork> all;
  all.reserve(pairs_.size());
  for (const Pair& pair : pairs_) all.push_back(pair.work);
  return all;
}

}  // namespace weft::datanode
