#include "datanode/mover/disk_balancer.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <chrono>

#include "balancer/disks/planner.h"
#include "common/log.h"
#include "common/text.h"

namespace weft::datanode {
namespace {

using balancer::PlanState;
using balancer::PlanStatus;

// A plan that a crash interrupts moves too much by what it moved in this time, at most.
constexpr std::chrono::milliseconds kPlanSavePeriod(250);
constexpr std::chrono::seconds kPatienceWithCancelled(5);
constexpr std::size_t kMaxPlanFileBytes = 8 * kKiB;

constexpr std::string_view kAutomaticPlanFile = "automatic";

bool MayGoOn(const PlanStatus& status, const balancer::DiskBalancerSettings& settings) {
  return settings.enabled && (settings.automatic || status.plan_file != kAutomaticPlanFile);
}

/// Whether it has bytes left to move, to a disk that is by now the fuller one.
bool MovesUphill(const balancer::PairWork& pair, const std::vector<balancer::DataDisk>& disks) {
  const auto source = std::ranges::find(disks, pair.source_id, &balancer::DataDisk::id);
  const auto destination = std::ranges::find(disks, pair.destination_id, &balancer::DataDisk::id);
  return pair.left_bytes() > 0 && source != disks.end() && destination != disks.end() &&
         source->used_share() < destination->used_share();
}

void LogOutcome(const PlanStatus& status) {
  for (const balancer::PairWork& pair : status.pairs) {
    LogInfo("Disk balancer plan {} has moved {} of {} bytes from {} to {}{}{}", status.plan_id,
            pair.moved_bytes, pair.planned_bytes, pair.source_path, pair.destination_path,
            pair.trouble.empty() ? "" : ": ", pair.trouble);
  }
}

}  // namespace

DiskBalancer::DiskBalancer(MoverContext context, Disk& disk)
    : context_(std::move(context)), keeper_(context_.store, disk, context_.clock) {}

Result<void> DiskBalancer::Start(const Config& config) {
  RETURN_IF_ERROR(Configure(config));
  const std::scoped_lock changing(changing_);
  ASSIGN_OR_RETURN(saved_, keeper_.Load());
  PlanStatus status = saved_;
  if (status.state == PlanState::kRunning && !MayGoOn(status, settings())) {
    status.state = PlanState::kCancelled;
  }
  {
    const std::scoped_lock lock(mutex_);
    status_ = status;
    tending_ = std::make_unique<PeriodicTask>("disk-balancer", kPlanSavePeriod, [this] { Tend(); });
  }
  if (status.state == PlanState::kRunning) Launch(status);
  return {};
}

void DiskBalancer::Stop() {
  std::unique_lock lock(mutex_);
  std::unique_ptr<PeriodicTask> tending = std::move(tending_);
  lock.unlock();
  if (!tending) return;
  tending.reset();
  const std::scoped_lock changing(changing_);
  const std::shared_ptr<PlanRun> ending = run();
  if (!ending) return;
  ending->Stop();
  while (!ending->AwaitEnd(kPlanSavePeriod)) {
  }
  FollowRun();
}

Result<void> DiskBalancer::Configure(const Config& config) {
  ASSIGN_OR_RETURN(const auto settings, balancer::DiskBalancerSettings::From(config));
  std::unique_lock lock(mutex_);
  settings_ = settings;
  if (run_) run_->SetSettings(settings);
  lock.unlock();
  const PlanStatus latest = status();
  if (MayGoOn(latest, settings) || latest.state != PlanState::kRunning) return {};
  return Cancel(latest.plan_id);
}

Result<void> DiskBalancer::Submit(const balancer::SubmittedPlan& plan) {
  if (plan.file.size() > kMaxPlanFileBytes) {
    return Fail(Code::kInvalidArgument, "the plan's file name has more than {} bytes",
                kMaxPlanFileBytes);
  }
  balancer::SubmittedPlan given = plan;
  if (given.file == kAutomaticPlanFile) given.file.insert(0, "./");
  const std::scoped_lock changing(changing_);
  return Begin(given);
}

Result<void> DiskBalancer::Begin(const balancer::SubmittedPlan& plan) {
  RETURN_IF_ERROR(RequireEnabled());
  if (const std::scoped_lock lock(mutex_); !tending_) {
    return Fail(Code::kIo, "the DataNode is stopping");
  }
  FollowRun();
  const PlanStatus latest = status();
  if (latest.state == PlanState::kRunning) {
    return Fail(Code::kAlreadyExists, "plan {} ({}) is still running", latest.plan_id,
                Printable(latest.plan_file));
  }
  if (run()) {
    return Fail(Code::kIo, "plan {} was cancelled, but still waits for a disk", latest.plan_id);
  }
  ASSIGN_OR_RETURN(const PlanStatus admitted,
                   balancer::AdmitPlan(plan, {.node = Describe(),
                                              .now_unix_ms = context_.clock.UnixMillis(),
                                              .max_age = settings().max_plan_age,
                                              .latest = latest}));
  RETURN_IF_ERROR(Record(admitted));
  Launch(admitted);
  return {};
}

void DiskBalancer::Launch(const PlanStatus& status) {
  LogInfo("Carrying out disk balancer plan {} ({})", status.plan_id, Printable(status.plan_file));
  const auto wake = [this] {
    const std::scoped_lock lock(mutex_);
    if (tending_) tending_->Wake();
  };
  auto started = std::make_shared<PlanRun>(context_, status.pairs, settings(), wake);
  const std::scoped_lock lock(mutex_);
  started->SetSettings(settings_);
  status_ = status;
  run_ = std::move(started);
}

Result<void> DiskBalancer::Cancel(const std::string& plan_id) {
  // Before changing_, which a save to a disk that hangs would keep.
  std::unique_lock lock(mutex_);
  if (status_.state == PlanState::kNone || !absl::EqualsIgnoreCase(status_.plan_id, plan_id)) {
    return Fail(Code::kNotFound, "there is no such plan here: {}",
                status_.state == PlanState::kNone ? "this DataNode has had none"
                                                  : "the latest is " + status_.plan_id);
  }
  if (status_.state == PlanState::kRunning) status_.state = PlanState::kCancelled;
  const std::shared_ptr<PlanRun> ending = run_;
  lock.unlock();
  if (ending) {
    ending->Stop();
    ending->AwaitEnd(kPatienceWithCancelled);
  }
  const std::scoped_lock changing(changing_);
  return Record(status());
}

Result<void> DiskBalancer::Record(const PlanStatus& status) {
  if (status == saved_) return {};
  RETURN_IF_ERROR(keeper_.Save(status));
  saved_ = status;
  return {};
}

void DiskBalancer::Tend() {
  const std::scoped_lock changing(changing_);
  FollowRun();
  const bool looks = IsTimeToLook();
  if (!run() && looks) return Level();
  const PlanStatus latest = status();
  if (!run() || latest.state != PlanState::kRunning) return;
  // A plan may have begun just as the settings changed.
  if (MayGoOn(latest, settings()) && !(looks && IsOutdated(latest))) return;
  LogInfo("Cancelling disk balancer plan {}: it is no longer wanted", latest.plan_id);
  const std::scoped_lock lock(mutex_);
  status_.state = PlanState::kCancelled;
  run_->Stop();
}

// A plan shows as done only once a restart would not take it up again.
void DiskBalancer::FollowRun() {
  const std::shared_ptr<PlanRun> followed = run();
  const bool ended = followed && followed->AwaitEnd();
  PlanStatus latest = status();
  const bool done = ended && latest.state == PlanState::kRunning && !followed->stopped();
  if (done) latest.state = PlanState::kDone;
  if (const Result<void> saved = Record(latest); !saved && ended) {
    LogWarning("Disk balancer plan {}: {}", latest.plan_id, saved.error().message());
  }
  if (!ended) return;
  LogOutcome(latest);
  last_looked_ = context_.clock.Now();
  const std::scoped_lock lock(mutex_);
  status_.pairs = std::move(latest.pairs);
  if (done) status_.state = PlanState::kDone;
  run_.reset();
}

bool DiskBalancer::IsTimeToLook() {
  const balancer::DiskBalancerSettings wanted = settings();
  if (!wanted.enabled || !wanted.automatic) {
    last_looked_.reset();
    return false;
  }
  const Instant now = context_.clock.Now();
  if (last_looked_ && now - *last_looked_ < wanted.automatic_interval) return false;
  last_looked_ = now;
  return true;
}

// A plan can run for days, and the next would have to undo what it moved in vain.
bool DiskBalancer::IsOutdated(const PlanStatus& status) const {
  if (status.plan_file != kAutomaticPlanFile) return false;
  const balancer::DiskNode node = Describe();
  return std::ranges::any_of(status.pairs,
                             [&](const auto& pair) { return MovesUphill(pair, node.disks); });
}

void DiskBalancer::Level() {
  const double threshold_percent = settings().threshold_percent;
  const balancer::DiskNode node = Describe();
  const balancer::DiskPlan plan{.node_uuid = node.uuid,
                                .made_unix_ms = context_.clock.UnixMillis(),
                                .steps = balancer::PlanSteps(node.disks, threshold_percent)};
  if (plan.steps.empty()) return;
  const std::string json = balancer::PlanJson(plan);
  const Result<void> begun = Begin({.id = balancer::PlanIdOf(json),
                                    .json = json,
                                    .file = std::string(kAutomaticPlanFile),
                                    .forced = true});
  if (!begun) LogWarning("The disks cannot be levelled for now: {}", begun.error().message());
}

Result<void> DiskBalancer::RequireEnabled() const {
  if (settings().enabled) return {};
  return Fail(Code::kIo, "the disk balancer is off here: dfs.disk.balancer.enabled is false");
}

balancer::DiskBalancerSettings DiskBalancer::settings() const {
  const std::scoped_lock lock(mutex_);
  return settings_;
}

std::shared_ptr<PlanRun> DiskBalancer::run() const {
  const std::scoped_lock lock(mutex_);
  return run_;
}

PlanStatus DiskBalancer::status() const {
  const std::scoped_lock lock(mutex_);
  PlanStatus status = status_;
  if (run_) status.pairs = run_->pairs();
  return status;
}

MoveProgress DiskBalancer::Progress() const {
  const PlanStatus latest = status();
  MoveProgress progress{.state = std::string(balancer::PlanStateName(latest.state)),
                        .plan_id = latest.plan_id};
  for (const balancer::PairWork& pair : latest.pairs) {
    progress.pairs.push_back({.source = pair.source_path,
                              .destination = pair.destination_path,
                              .planned_bytes = pair.planned_bytes,
                              .moved_bytes = pair.moved_bytes,
                              .moved_replicas = pair.moved_replicas,
                              .errors = pair.errors});
  }
  return progress;
}

balancer::DiskNode DiskBalancer::Describe() const {
  balancer::DiskNode node{.uuid = context_.store.uuid()};
  for (const DiskUsage& disk : context_.store.Usage()) {
    node.disks.push_back({.id = disk.disk_id,
                          .path = disk.directory,
                          .storage_type = disk.storage_type,
                          .capacity_bytes = disk.capacity_bytes,
                          .used_bytes = disk.used_bytes,
                          .remaining_bytes = disk.remaining_bytes});
  }
  return node;
}

}  // namespace weft::datanode
