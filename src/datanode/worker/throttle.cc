#include "datanode/worker/throttle.h"

#include <algorithm>
#include <chrono>

#include "common/bytes.h"

namespace weft::datanode {
namespace {

using FractionalSeconds = std::chrono::duration<double>;

// How much of a pause may be made up for afterwards.
constexpr FractionalSeconds kLongestCredit{0.1};
constexpr std::uint64_t kDefaultMoveLimit = 100 * kMiB;

}  // namespace

Error Stopped() { return {Code::kRetryLater, "it was stopped"}; }

bool IsNegative(const Config& config, std::string_view key) {
  const Result<std::int64_t> number = config.GetInt(key, 0, INT64_MIN);
  return number && *number < 0;
}

void Throttle::SetLimit(std::uint64_t bytes_per_second) {
  const std::scoped_lock lock(mutex_);
  Accrue();
  if (static_cast<double>(bytes_per_second) == limit_) return;
  limit_ = static_cast<double>(bytes_per_second);
  if (bytes_per_second == 0) credit_bytes_ = 0;
  changed_.notify_all();
}

std::uint64_t Throttle::limit() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<std::uint64_t>(limit_);
}

void Throttle::Accrue() {
  const Instant now = clock_.Now();
  const FractionalSeconds elapsed = now - std::exchange(accrued_at_, now);
  credit_bytes_ =
      std::min(credit_bytes_ + (limit_ * elapsed.count()), limit_ * kLongestCredit.count());
}

Result<void> Throttle::Pass(std::uint64_t bytes, const std::stop_token& stop) {
  if (stop.stop_requested()) return Stopped();
  std::unique_lock lock(mutex_);
  if (limit_ == 0) return {};
  Accrue();
  const std::uint64_t turn = asked_bytes_ += bytes;
  credit_bytes_ -= static_cast<double>(bytes);
  while (true) {
    const double lacking = -credit_bytes_ - static_cast<double>(asked_bytes_ - turn);
    if (lacking <= 0) return {};
    const double limit = limit_;
    changed_.wait_for(lock, stop, std::chrono::ceil<Duration>(FractionalSeconds(lacking / limit)),
                      [&] { return limit_ != limit; });
    if (stop.stop_requested()) {
      credit_bytes_ += static_cast<double>(bytes);
      return Stopped();
    }
    Accrue();
  }
}

Result<void> RepairLimits::Set(const Config& config, std::string_view key) {
  const std::array throttles = {&copies, &rebuild_reads, &rebuild_writes, &moves};
  const std::uint64_t fallback = key == kMovesKey ? kDefaultMoveLimit : 0;
  ASSIGN_OR_RETURN(const std::uint64_t limit,
                   IsNegative(config, key) ? 0 : config.GetBytes(key, fallback));
  throttles.at(std::ranges::find(kKeys, key) - kKeys.begin())->SetLimit(limit);
  return {};
}

Result<void> RepairLimits::SetAll(const Config& config) {
  for (const std::string_view key : kKeys) RETURN_IF_ERROR(Set(config, key));
  return Set(config, kMovesKey);
}

std::uint64_t RepairLimits::Lowest() const {
  std::uint64_t lowest = 0;
  for (const Throttle* throttle : {&copies, &rebuild_reads, &rebuild_writes}) {
    const std::uint64_t limit = throttle->limit();
    if (limit > 0 && (lowest == 0 || limit < lowest)) lowest = limit;
  }
  return lowest;
}

}  // namespace weft::datanode
