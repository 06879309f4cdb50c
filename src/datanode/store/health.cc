#include "datanode/store/health.h"

#include <algorithm>

namespace weft::datanode {
namespace {

constexpr Duration kLongestStallLimit = std::chrono::seconds(2);
constexpr Duration kShortestOpeningLimit = std::chrono::seconds(5);
constexpr Duration kProbeGap = 2 * DiskHealth::kTick;
/// In a row, so that one passing error does not cost a disk.
constexpr int kFailedProbesToLeave = 4;

}  // namespace

DiskHealth::DiskHealth(std::string directory, Duration timeout)
    : directory_(std::move(directory)),
      timeout_(timeout),
      stall_limit_(std::min(kLongestStallLimit, timeout / 2)),
      since_probe_(kProbeGap) {}

Result<void> DiskHealth::RequireService() const {
  if (in_service_) return {};
  const std::scoped_lock lock(mutex_);
  return Fail(Code::kIo, "disk {} is out of service: {}", directory_, cause_);
}

void DiskHealth::Leave(std::string_view cause) {
  const std::scoped_lock lock(mutex_);
  if (in_service_.exchange(false)) cause_ = cause;
}

Result<void> DiskHealth::RequireHope(Patience patience) const {
  RETURN_IF_ERROR(RequireService());
  if (patience == Patience::kUnlessStalling && stalling_) return Stalled();
  return {};
}

Result<void> DiskHealth::RequireRoomForCall() const {
  if (stalling_ && running_[0] + running_[1] >= kMaxStalledCalls) return Stalled();
  return {};
}

Error DiskHealth::Stalled() const {
  return Fail(Code::kRetryLater, "disk {} is not answering", directory_);
}

void DiskHealth::Tick() {
  since_probe_ += kTick;
  const std::size_t older = 1 - cohort_;
  if (running_[older] == 0) {
    cohort_ = older;
    oldest_call_ = {};
  } else {
    oldest_call_ += kTick;
  }
  stalling_ = oldest_call_ >= stall_limit_;
  if (oldest_call_ >= timeout_) {
    Leave(fmt::format("a call has hung for {} ms, the dfs.datanode.disk.check.timeout",
                      timeout_ / std::chrono::milliseconds(1)));
  } else if (keeps_others_waiting_ &&
             oldest_call_ >= std::max(timeout_ / 10, kShortestOpeningLimit)) {
    Leave(fmt::format("a call has hung for {} ms while it was being opened",
                      oldest_call_ / std::chrono::milliseconds(1)));
  }
}

bool DiskHealth::BeginProbe() {
  if (probing_ || since_probe_ < kProbeGap || !probe_wanted_.exchange(false)) return false;
  probing_ = true;
  since_probe_ = {};
  return true;
}

void DiskHealth::EndProbe(const Result<void>& outcome) {
  if (outcome) {
    failed_probes_ = 0;
  } else if (++failed_probes_ >= kFailedProbesToLeave) {
    Leave(outcome.error().message());
  } else {
    probe_wanted_ = true;
  }
  probing_ = false;
}

void DiskHealth::NoteFailure(const Error& error) {
  if (error.code() != Code::kNoSpace && error.code() != Code::kAlreadyExists) probe_wanted_ = true;
}

}  // namespace weft::datanode
