#include "namenode/blocks/safe_mode.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/log.h"
#include "ec/geometry.h"

namespace weft::namenode {
namespace {

// DataNodes that run are back well within this.
constexpr std::chrono::seconds kUsualStartup{5};

// Keeps the lost stamps of `a`.
IssuedIds NewerOf(const IssuedIds& a, const IssuedIds& b) {
  return {.last_block = std::max(a.last_block, b.last_block),
          .last_group = std::max(a.last_group, b.last_group),
          .last_stamp = std::max(a.last_stamp, b.last_stamp),
          .lost_after_stamp = a.lost_after_stamp,
          .lost_through_stamp = a.lost_through_stamp};
}

IssuedIds IdsOf(const Replica& replica) {
  if (!ec::IsStriped(replica.id)) return {.last_block = replica.id, .last_stamp = replica.stamp};
  return {.last_group = ec::GroupOf(replica.id), .last_stamp = replica.stamp};
}

// No namespace counts this far. Skipping to such a made-up id could leave none to issue.
bool IsWithinReach(const Replica& replica) {
  constexpr std::int64_t kReach = std::int64_t{1} << 60U;
  return WasIssued({.last_block = BlockId(kReach),
                    .last_group = BlockId(ec::kFirstGroupId.value() + kReach),
                    .last_stamp = GenerationStamp(kReach)},
                   replica);
}

FutureReplicas MostOf(const FutureReplicas& a, const FutureReplicas& b) {
  return {.replicated = std::max(a.replicated, b.replicated),
          .striped = std::max(a.striped, b.striped)};
}

}  // namespace

bool SafeMode::starting() const {
  const std::lock_guard lock(mutex_);
  return starting_;
}

bool SafeMode::MayEndSoon() const {
  if (!on_) return false;
  const std::lock_guard lock(mutex_);
  return starting_ && !manual_ && !held_by_future_ && clock_.Now() < started_ + kUsualStartup;
}

bool SafeMode::NeedsOperator() const {
  const std::lock_guard lock(mutex_);
  return manual_ || held_by_future_;
}

std::string SafeMode::Tip() const {
  const std::lock_guard lock(mutex_);
  if (held_by_future_) return FutureTip();
  if (manual_) return "It was turned on manually; \"hdfs dfsadmin -safemode leave\" turns it off.";
  return starting_ ? StartupTip() : "";
}

void SafeMode::Follow() {
  const std::lock_guard lock(mutex_);
  // A deposed active may have been shown its successor's blocks.
  leading_ = held_by_future_ = false;
  Update();
}

void SafeMode::Lead() {
  const std::lock_guard lock(mutex_);
  leading_ = true;
  if (starting_) started_ = clock_.Now();
  const IssuedIds accepted = Accepted();
  std::erase_if(future_, [&](const auto& entry) {
    const DiskFuture& disk = entry.second;
    return std::ranges::all_of(
        std::array{disk.by_stamp, disk.replicated, disk.striped},
        [&](const auto& replica) { return !replica || WasIssued(accepted, *replica); });
  });
  HoldIfFuture();
}

void SafeMode::BeginStartup() {
  const std::lock_guard lock(mutex_);
  starting_ = true;
  started_ = clock_.Now();
  progress_.reset();
  grace_ends_.reset();
  Update();
}

void SafeMode::Observe(const StartupProgress& progress) {
  const std::lock_guard lock(mutex_);
  if (!starting_) return;
  progress_ = progress;
  // A follower's catalog may be empty only because it lags.
  const bool needs_a_node = !leading_ && progress.known_nodes > 0;
  if (settings_.safe_share > 1 || progress.blocks.readable < BlocksNeeded() ||
      progress.live_nodes < std::max(settings_.safe_data_nodes, needs_a_node ? 1 : 0)) {
    // A follower often falls short for a moment: it hears that a replica is gone before its block
    // is.
    if (leading_) grace_ends_.reset();
    return;
  }
  if (!grace_ends_) grace_ends_ = clock_.Now() + settings_.safe_mode_grace;
  if (MayEndWithoutGrace(progress) || clock_.Now() >= *grace_ends_) {
    starting_ = false;
    Update();
  }
}

bool SafeMode::MayEndWithoutGrace(const StartupProgress& progress) const {
  if (settings_.safe_share <= 0) return true;
  // Having recalled no node, as when the rows were lost, we cannot tell who is still to come.
  if (progress.known_nodes == 0) {
    return progress.blocks.rows == 0 && (leading_ || progress.live_nodes > 0);
  }
  return progress.absent_nodes == 0 || (leading_ && progress.blocks.rows == 0);
}

void SafeMode::InspectNewest(const std::string& disk_id, std::span<const Replica> replicas) {
  const std::lock_guard lock(mutex_);
  const FutureReplicas found = NoteFuture(disk_id, replicas);
  const auto entry = future_.find(disk_id);
  if (entry == future_.end()) return;
  entry->second.known = MostOf(entry->second.known, found);
  HoldIfFuture();
}

void SafeMode::InspectSlice(const proto::ReportSlice& slice, std::span<const Replica> replicas) {
  const std::lock_guard lock(mutex_);
  const FutureReplicas found = NoteFuture(slice.disk_id(), replicas);
  const auto entry = future_.find(slice.disk_id());
  if (entry == future_.end()) return;
  DiskFuture& disk = entry->second;
  if (!slice.has_after_id()) disk.in_report = {};
  disk.in_report.replicated += found.replicated;
  disk.in_report.striped += found.striped;
  disk.known = slice.last() ? disk.in_report : MostOf(disk.known, disk.in_report);
  if (disk.known.replicated + disk.known.striped == 0) future_.erase(entry);
  HoldIfFuture();
}

FutureReplicas SafeMode::NoteFuture(const std::string& disk_id, std::span<const Replica> replicas) {
  const IssuedIds accepted = Accepted();
  FutureReplicas found;
  for (const Replica& replica : replicas) {
    if (WasIssued(accepted, replica)) continue;
    const bool striped = ec::IsStriped(replica.id);
    ++(striped ? found.striped : found.replicated);
    DiskFuture& disk = future_[disk_id];
    std::optional<Replica>& by_id = striped ? disk.striped : disk.replicated;
    if (!by_id || by_id->id <= replica.id) by_id = replica;
    if (!disk.by_stamp || disk.by_stamp->stamp < replica.stamp) disk.by_stamp = replica;
    newest_seen_ = NewerOf(newest_seen_, IdsOf(replica));
    if (IsWithinReach(replica)) newest_in_reach_ = NewerOf(newest_in_reach_, IdsOf(replica));
  }
  return found;
}

IssuedIds SafeMode::Accepted() const { return NewerOf(catalog_.Issued(), given_up_); }

void SafeMode::HoldIfFuture() {
  if (!leading_ || held_by_future_ || future_.empty()) return;
  held_by_future_ = true;
  LogError("{}", FutureTip());
  Update();
}

FutureReplicas SafeMode::future_replicas() const {
  const std::lock_guard lock(mutex_);
  return leading_ ? CountFuture() : FutureReplicas();
}

IssuedIds SafeMode::RaiseToCoverFuture(IssuedIds issued) const {
  const std::lock_guard lock(mutex_);
  return NewerOf(issued, newest_in_reach_);
}

void SafeMode::Enter() {
  const std::lock_guard lock(mutex_);
  manual_ = true;
  Update();
}

Result<void> SafeMode::Leave() {
  const std::lock_guard lock(mutex_);
  if (held_by_future_) return Error(Code::kSafeMode, FutureTip());
  manual_ = starting_ = false;
  Update();
  return {};
}

void SafeMode::ForceExit() {
  const std::lock_guard lock(mutex_);
  given_up_ = newest_seen_;
  future_.clear();
  manual_ = starting_ = held_by_future_ = false;
  Update();
}

std::uint64_t SafeMode::BlocksNeeded() const {
  const double share = std::clamp(settings_.safe_share, 0.0, 1.0);
  const std::uint64_t complete = progress_ ? progress_->blocks.complete : 0;
  return static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(complete)));
}

std::string SafeMode::StartupTip() const {
  if (!progress_) return "The NameNode is starting. Safe mode will end by itself.";
  if (settings_.safe_share > 1) {
    return "dfs.namenode.safemode.threshold-pct is above 1, so it stays on until \"hdfs dfsadmin "
           "-safemode leave\".";
  }
  return fmt::format(
      "{} of {} {}blocks are readable, and {} must be. {} DataNodes are live, and {} must be. Safe "
      "mode will end by itself {}.",
      progress_->blocks.readable, progress_->blocks.complete,
      progress_->blocks.partial ? "sampled " : "", BlocksNeeded(), progress_->live_nodes,
      settings_.safe_data_nodes,
      grace_ends_ ? "in a moment, when the other DataNodes have had time to report"
                  : "once DataNodes have reported enough");
}

std::string SafeMode::FutureTip() const {
  const FutureReplicas future = CountFuture();
  return fmt::format(
      "DataNodes hold {} replicas that are newer than the namespace, so the NameNode may have "
      "started from old metadata. Restart it with the right metadata, or run \"hdfs dfsadmin "
      "-safemode forceExit\" to give those replicas up for good.",
      future.replicated + future.striped);
}

FutureReplicas SafeMode::CountFuture() const {
  FutureReplicas total;
  for (const auto& [disk, on_disk] : future_) {
    total.replicated += on_disk.known.replicated;
    total.striped += on_disk.known.striped;
  }
  return total;
}

void SafeMode::Update() {
  const bool on = starting_ || manual_ || held_by_future_;
  if (on_.exchange(on) != on) LogInfo("safe mode is {}", on ? "on" : "off");
}

}  // namespace weft::namenode
