#include "namenode/blocks/upkeep.h"

#include <algorithm>

#include "common/log.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::milliseconds kUpkeepTick{100};
constexpr std::size_t kUpkeepSliceRows = 1000;
constexpr std::chrono::minutes kExpiryPeriod{1};
// A census rests for at least this long, and for this many times as long as it took.
constexpr std::chrono::seconds kShortestCensusRest{10};
constexpr int kCensusRestFactor = 10;

}  // namespace

Upkeep::Upkeep(BlockParts& parts)
    : parts_(parts), worker_("block-upkeep", kUpkeepTick, [this] { CatchUp(); }) {}

Upkeep::~Upkeep() { stopping_ = true; }

void Upkeep::BeginStartup(const ClusterIdentity& identity) {
  const std::lock_guard lock(stepping_);
  parts_.safe_mode.BeginStartup();
  begun_ = true;
  nodes_before_start_.clear();
  for (const NodeRef& node : parts_.roster.All()) nodes_before_start_.push_back(node->hello.uuid());
  parts_.roster.Activate(identity);
  census_.reset();
  reports_changed_ = true;
  const std::lock_guard counts_lock(counts_mutex_);
  counts_.reset();
}

void Upkeep::NoteReports() {
  reports_changed_ = true;
  if (parts_.safe_mode.on()) Wake();
}

bool Upkeep::Step() {
  const std::lock_guard lock(stepping_);
  if (!begun_) return false;
  if (const Instant now = parts_.clock.Now(); now >= next_expiry_) {
    next_expiry_ = now + kExpiryPeriod;
    parts_.held_room.Expire();
    parts_.reclaimer.RetryFailures();
  }
  const bool counted = Logged(StepCensus());
  if (parts_.safe_mode.starting()) ObserveStartup();
  const bool reclaimed = parts_.reclaimer.Step();
  const bool retired = Logged(StepRetirement());
  return counted || reclaimed || retired;
}

void Upkeep::CatchUp() {
  while (!stopping_ && Step()) std::this_thread::yield();
}

void Upkeep::AwaitSlice() { const std::lock_guard lock(stepping_); }

Result<CensusCounts> Upkeep::Counts() {
  std::unique_lock lock(counts_mutex_);
  const std::optional<CensusCounts> latest = counts_;
  lock.unlock();
  if (latest && latest->rows >= kMaxBlocksCountedOnRequest) return *latest;

  // If the namespace has only just grown large, this counts its first blocks until the next census.
  Census census(parts_.catalog, parts_.holders, parts_.roster.CountLive().racks);
  RETURN_IF_ERROR(census.Advance(kMaxBlocksCountedOnRequest));
  return census.counts();
}

Result<bool> Upkeep::StepCensus() {
  if (!census_) {
    const bool start_may_end = parts_.safe_mode.starting() && reports_changed_.exchange(false);
    if (!start_may_end && parts_.clock.Now() < next_census_) return false;
    census_.emplace(parts_.catalog, parts_.holders, parts_.roster.CountLive().racks);
    census_began_ = parts_.clock.Now();
  }
  ASSIGN_OR_RETURN(const bool finished, census_->Advance(kUpkeepSliceRows));
  if (!finished) return true;

  const Instant now = parts_.clock.Now();
  next_census_ =
      now + std::max<Duration>(kShortestCensusRest, kCensusRestFactor * (now - census_began_));
  const std::lock_guard lock(counts_mutex_);
  counts_ = census_->counts();
  census_.reset();
  return true;
}

Result<bool> Upkeep::StepRetirement() {
  for (const DiskNumber disk : parts_.roster.TakeRetiredDisks()) retired_.push_back(disk);
  if (retired_.empty()) return false;
  const DiskNumber disk = retired_.front();
  ASSIGN_OR_RETURN(const auto slice,
                   parts_.table->OnDisk(disk, retired_through_, kUpkeepSliceRows));
  if (slice.empty()) {
    retired_.erase(retired_.begin());
    retired_through_.reset();
    return true;
  }
  RETURN_IF_ERROR(parts_.table->Replace(disk, retired_through_, slice.back().id, {}));
  retired_through_ = slice.back().id;
  return true;
}

void Upkeep::ObserveStartup() {
  std::unique_lock lock(counts_mutex_);
  const std::optional<CensusCounts> counts = counts_;
  lock.unlock();
  if (!counts) return;

  const auto is_back = [&](const std::string& uuid) {
    const NodeRef node = parts_.roster.Find(uuid);
    return !node || (node->LiveAt(parts_.clock.Now()) &&
                     std::ranges::all_of(node->disks, &RosterDisk::reported));
  };
  // Having recalled no node, as when the rows were lost, we cannot tell who is still to come.
  const bool all_back =
      !nodes_before_start_.empty() && std::ranges::all_of(nodes_before_start_, is_back);
  parts_.safe_mode.Observe({.blocks = *counts,
                            .live_nodes = parts_.roster.CountLive().data_nodes,
                            .all_nodes_back = all_back});
}

bool Upkeep::Logged(const Result<bool>& step) {
  if (step) return *step;
  if (step.error().message() != last_failure_) {
    last_failure_ = step.error().message();
    LogError("the block manager's upkeep is held up: {}", last_failure_);
  }
  return false;
}

}  // namespace weft::namenode
