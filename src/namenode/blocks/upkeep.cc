#include "namenode/blocks/upkeep.h"

#include <algorithm>
#include <thread>
#include <type_traits>

#include "common/log.h"
#include "common/pace.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::milliseconds kUpkeepTick{100};
constexpr std::size_t kUpkeepSliceRows = 250;
constexpr std::chrono::minutes kExpiryPeriod{1};
// A census rests for at least this long, and for this many times as long as it took.
constexpr std::chrono::seconds kShortestCensusRest{10};
constexpr int kCensusRestFactor = 10;
constexpr std::chrono::seconds kWatchedCensusPeriod{1};
// A census that no change has called for only counts, but for one in this time.
constexpr std::chrono::minutes kSurveyPeriod{10};

}  // namespace

template <typename T>
T Upkeep::Logged(const Result<T>& step) {
  if (!step && step.error().message() != last_failure_) {
    last_failure_ = step.error().message();
    LogError("the block manager's upkeep is held up: {}", last_failure_);
  }
  if constexpr (!std::is_void_v<T>) return step ? *step : T();
}

Upkeep::Upkeep(BlockParts& parts)
    : parts_(parts), worker_("block-upkeep", kUpkeepTick, [this] { WorkAndRest(); }) {}

Upkeep::~Upkeep() { stopping_ = true; }

void Upkeep::Assume(const ClusterIdentity& identity) {
  const std::lock_guard lock(stepping_);
  if (!std::exchange(begun_, true)) startup_.Begin();
  parts_.reclaimer.Forget();
  repairer_.Forget();
  balancer_.Assume(identity.epoch);
  mover_.Forget();
  sweep_.Forget();
  ResetCensus();
  parts_.leading = identity.epoch != Epoch();
  scan_.Assume(parts_.leading);
  if (parts_.leading) {
    parts_.safe_mode.Lead();
  } else {
    parts_.safe_mode.Follow();
  }
  parts_.roster.Assume(identity);
  // An empty namespace is out of safe mode before its first call.
  if (parts_.leading) Logged(startup_.Observe());
}

void Upkeep::ForgetCatalog() {
  const std::lock_guard lock(stepping_);
  ResetCensus();
}

void Upkeep::RecordCrcsWith(CrcRecorder recorder) {
  const std::lock_guard lock(stepping_);
  record_crcs_ = std::move(recorder);
}

void Upkeep::ResetCensus() {
  startup_.ForgetSample();
  census_.reset();
  next_census_ = parts_.clock.Now() + kShortestCensusRest;
  const std::lock_guard lock(mutex_);
  counts_.reset();
}

void Upkeep::NoteReports() {
  if (!parts_.safe_mode.on()) return;
  startup_.NoteChange();
  Wake();
}

void Upkeep::QueueNextSlice(const std::shared_ptr<Registration>& registration, Duration cost) {
  // A start-up that the stored rows have not ended needs the reports above all.
  if (parts_.safe_mode.starting() && !parts_.safe_mode.MayEndSoon()) {
    registration->AskForNextSlice();
    return;
  }
  const std::lock_guard lock(mutex_);
  // A sender that does not wait for its turn still gets only one.
  if (std::ranges::count(turns_, registration, &Turn::registration) == 0) {
    turns_.push_back({.registration = registration, .cost = cost});
  }
  Wake();
}

void Upkeep::WorkAndRest() {
  Pace pace;
  while (!stopping_) {
    const bool more = Step();
    const std::optional<Duration> admitted = AdmitSlice();
    if (!more && !admitted) return;
    // The admitted slice is applied on its session's thread, during this rest.
    pace.Rest(admitted.value_or(Duration()));
  }
}

std::optional<Duration> Upkeep::AdmitSlice() {
  const std::lock_guard lock(mutex_);
  if (turns_.empty()) return std::nullopt;
  const Turn turn = std::move(turns_.front());
  turns_.pop_front();
  turn.registration->AskForNextSlice();
  return turn.cost;
}

bool Upkeep::Step() {
  std::unique_lock lock(stepping_);
  if (!begun_) return false;
  Logged(RebuildIfDamaged());
  Logged(startup_.Observe());
  if (watch_.SeesChange() && parts_.leading) FollowChange();
  const bool worked = parts_.leading && StepAsActive();
  const bool retired = Logged(StepRetirement());
  std::vector<LearntCrcs> learnt = findings_.TakeCrcs();
  const CrcRecorder record = learnt.empty() ? nullptr : record_crcs_;
  lock.unlock();
  if (record) record(std::move(learnt));
  return worked || retired;
}

void Upkeep::FollowChange() {
  parts_.reclaimer.SuspectAll();
  repairer_.Reconsider();
  const std::lock_guard lock(mutex_);
  if (!counts_) return;
  for (const NodeRef& node : watch_.ailing()) sweep_.Add(*node, counts_->rows);
}

bool Upkeep::StepAsActive() {
  if (const Instant now = parts_.clock.Now(); now >= next_expiry_) {
    next_expiry_ = now + kExpiryPeriod;
    parts_.held_room.Expire();
    parts_.reclaimer.RetryFailures();
  }
  const bool counted = Logged(StepCensus());
  const bool swept = Logged(sweep_.Step());
  const bool reclaimed = parts_.reclaimer.Step(repairer_, moves_);
  const bool repaired = repairer_.Step();
  const bool scanned = repairer_.MayWork() && Logged(scan_.Step());
  const bool balanced = Logged(balancer_.Step());
  const bool moved = mover_.Step();
  return counted || swept || reclaimed || repaired || scanned || balanced || moved;
}

void Upkeep::CatchUp() {
  {
    const std::lock_guard lock(stepping_);
    watch_.LookAgain();
    balancer_.LookAgain();
    mover_.LookAgain();
  }
  while (!stopping_ && (Step() || AdmitSlice())) std::this_thread::yield();
}

void Upkeep::AwaitSlice() { const std::lock_guard lock(stepping_); }

Census Upkeep::NewCensus(Census::Visitor visitor) const {
  parts_.assessor.Refresh();
  return {parts_.catalog, *parts_.table, parts_.holders, parts_.assessor, std::move(visitor)};
}

Result<CensusCounts> Upkeep::Counts() {
  std::unique_lock lock(mutex_);
  const std::optional<CensusCounts> latest = counts_;
  lock.unlock();
  if (latest && latest->rows >= kMaxBlocksCountedOnRequest) return *latest;

  // Until a large namespace has had its first census, this counts its first blocks.
  Census census = NewCensus();
  for (std::size_t garbage = 0; census.counts().rows + garbage < kMaxBlocksCountedOnRequest;) {
    ASSIGN_OR_RETURN(const bool finished, census.Advance(kUpkeepSliceRows));
    if (finished) break;
    garbage += census.TakeSuspects().size();
  }
  return census.counts().finished || !latest ? census.counts() : *latest;
}

CensusCounts Upkeep::LatestCounts() {
  const std::lock_guard lock(mutex_);
  const CensusCounts latest = counts_.value_or(CensusCounts());
  watched_ = latest.rows < kMaxBlocksCountedOnRequest;
  return latest;
}

void Upkeep::BeginCensus(bool requested) {
  census_began_ = parts_.clock.Now();
  const bool surveys = requested || census_began_ >= next_survey_;
  if (surveys) next_survey_ = census_began_ + kSurveyPeriod;
  Logged(scan_.BeginWalk());
  census_.emplace(NewCensus([this, surveys](const BlockRow& row, const Assessment& assessment) {
    if (surveys && assessment.urgency) repairer_.Offer(row.id, *assessment.urgency);
    scan_.Consider(row);
  }));
}

Result<bool> Upkeep::StepCensus() {
  if (!census_) {
    const bool requested = parts_.reclaimer.TakeCensusRequest();
    const Instant due = watched_ ? census_began_ + kWatchedCensusPeriod : next_census_;
    if (!requested && parts_.clock.Now() < due) return false;
    watched_ = false;
    BeginCensus(requested);
  }
  ASSIGN_OR_RETURN(const bool finished, census_->Advance(kUpkeepSliceRows));
  parts_.reclaimer.Suspect(census_->TakeSuspects());
  if (!finished) return true;

  scan_.EndWalk();
  const Instant now = parts_.clock.Now();
  next_census_ =
      now + std::max<Duration>(kShortestCensusRest, kCensusRestFactor * (now - census_began_));
  const std::lock_guard lock(mutex_);
  counts_ = census_->counts();
  if (counts_->rows >= kMaxBlocksCountedOnRequest) watched_ = false;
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
  // In a large namespace a census would take minutes to come to them.
  if (parts_.leading) parts_.reclaimer.SuspectBlocksOf(slice);
  return true;
}

Result<void> Upkeep::RebuildIfDamaged() {
  if (!parts_.table->damaged()) return {};
  startup_.Begin();  // First, or readers would meet the empty table outside safe mode.
  RETURN_IF_ERROR(parts_.table->Rebuild(parts_.roster.pool_id()));
  parts_.roster.EndRegistrations();
  ResetCensus();
  return {};
}

}  // namespace weft::namenode
