#include "namenode/blocks/admin/departure.h"

#include <algorithm>

#include "common/log.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kDepartureSliceBlocks = 100;
// Those past this are found again by the next walk.
constexpr std::size_t kMaxWatchedBlocks = 100'000;
// While no watched block becomes safe, a walk is repeated after this long, and after this many
// times as long as it took.
constexpr std::chrono::seconds kShortestWalkRest{3};
constexpr int kWalkRestFactor = 10;

}  // namespace

Result<Departure::Progress> Departure::Step() {
  if (!KnowsItsDisks()) return Progress::kWaiting;
  if (walk_) return StepWalk();
  if (parts_.clock.Now() < next_walk_) return StepWatch();
  watched_.clear();
  walk_ = Walk{.began = parts_.clock.Now()};
  return Progress::kMore;
}

// One without a stream is judged by its old rows, and by the check in EndWalk.
bool Departure::KnowsItsDisks() const {
  return !node_->registration || (!node_->registration->rows_lag() && !node_->disks.empty() &&
                                  std::ranges::all_of(node_->disks, &RosterDisk::reported));
}

Result<Departure::Progress> Departure::StepWalk() {
  // A slice that fails is taken again.
  Walk walk = *walk_;
  ASSIGN_OR_RETURN(const auto blocks, NextBlocks(walk));
  if (!blocks) return EndWalk();
  std::vector<BlockId> needy;
  for (const BlockId id : *blocks) {
    ASSIGN_OR_RETURN(const auto need, NeedOf(id));
    if (!need) continue;
    if (walk.example.empty()) walk.example = fmt::format("blk_{}, which {}", id, *need);
    needy.push_back(id);
  }
  walk.needy += needy.size();
  if (!walk_->past_open_blocks) walk.needy_and_open += needy.size();
  walk_ = std::move(walk);
  if (watched_.size() < kMaxWatchedBlocks) {
    watched_.insert(watched_.end(), needy.begin(), needy.end());
  }
  return Progress::kMore;
}

Result<std::optional<std::vector<BlockId>>> Departure::NextBlocks(Walk& walk) const {
  std::vector<BlockId> ids;
  if (!walk.past_open_blocks) {
    // A writer may have been sent here, and have stored nothing yet.
    ASSIGN_OR_RETURN(const OpenBlocks open,
                     parts_.catalog.ScanOpenBlocks(walk.next_open_file, kDepartureSliceBlocks));
    for (const BlockRow& row : open.rows) {
      if (IsTargetOf(row)) ids.push_back(row.id);
    }
    walk.next_open_file = open.next;
    walk.past_open_blocks = !open.next;
    return ids;
  }
  if (walk.disk == node_->disks.size()) return std::nullopt;
  ASSIGN_OR_RETURN(const auto replicas, parts_.table->OnDisk(node_->disks[walk.disk].number,
                                                             walk.after, kDepartureSliceBlocks));
  for (const Replica& replica : replicas) ids.push_back(RowIdOf(replica.id));
  if (replicas.empty()) {
    ++walk.disk;
    walk.after.reset();
  } else {
    walk.after = replicas.back().id;
  }
  return ids;
}

Result<Departure::Progress> Departure::EndWalk() {
  if (walk_->needy > 0) {
    Explain(fmt::format("it is needed for {} block(s), such as {}", walk_->needy, walk_->example));
  } else if (node_->registration) {
    return Progress::kSafe;
  } else {
    ASSIGN_OR_RETURN(const CensusCounts counts, upkeep_.Counts());
    if (counts.finished && counts.replicated.missing + counts.striped.missing == 0) {
      return Progress::kSafe;
    }
    Explain(counts.finished ? "it is not connected, and may hold blocks that are missing"
                            : "it is not connected, and missing blocks are still being counted");
  }
  const Instant now = parts_.clock.Now();
  rest_ = std::max<Duration>(kShortestWalkRest, kWalkRestFactor * (now - walk_->began));
  next_walk_ = now + rest_;
  left_ = {.all = walk_->needy, .being_written = walk_->needy_and_open};
  walk_.reset();
  return Progress::kMore;
}

Result<Departure::Progress> Departure::StepWatch() {
  std::size_t safe = 0;
  for (; safe < kDepartureSliceBlocks && !watched_.empty(); ++safe) {
    ASSIGN_OR_RETURN(const auto need, NeedOf(watched_.front()));
    if (need) break;
    watched_.pop_front();
  }
  if (safe == 0) return Progress::kWaiting;
  if (left_) {
    left_->all -= std::min<std::uint64_t>(safe, left_->all);
    left_->being_written -= std::min<std::uint64_t>(safe, left_->being_written);
  }
  next_walk_ = parts_.clock.Now() + (watched_.empty() ? Duration() : rest_);
  return Progress::kMore;
}

Result<std::optional<std::string_view>> Departure::NeedOf(BlockId id) const {
  ASSIGN_OR_RETURN(const auto row, parts_.catalog.FindBlock(id));
  if (!row) return std::nullopt;
  ASSIGN_OR_RETURN(const bool safe, parts_.assessor.MayLeave(*row, *node_));
  if (safe) return std::nullopt;
  return row->state == BlockState::kComplete ? "has too few copies elsewhere" : "is being written";
}

bool Departure::IsTargetOf(const BlockRow& row) const {
  return std::ranges::count(row.targets, node_->hello.uuid(), &BlockTarget::node_uuid) > 0;
}

void Departure::Explain(const std::string& obstacle) {
  if (obstacle == explained_) return;
  explained_ = obstacle;
  LogInfo("DataNode {}:{} cannot leave yet: {}", node_->hello.ip(), node_->hello.transfer_port(),
          obstacle);
}

}  // namespace weft::namenode
