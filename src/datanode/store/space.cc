#include "datanode/store/space.h"

#include <algorithm>

namespace weft::datanode {
namespace {

constexpr std::uint64_t kMinHeadroomBytes = 2 * kMiB;
constexpr std::uint64_t kMaxHeadroomBytes = 256 * kMiB;
constexpr std::uint64_t kCapacityPerHeadroom = 16;

// Other DataNodes and disks may share the file system, so each takes only a part of what it saw.
constexpr std::uint64_t kMaxCreditBytes = 8 * kMiB;
constexpr std::uint64_t kRemainingPerCredit = 32;

std::uint64_t LessOrZero(std::uint64_t value, std::uint64_t less) {
  return value - std::min(value, less);
}

}  // namespace

std::uint64_t SpaceBudget::HeadroomBytes(const DiskSpace& space) {
  return std::clamp(space.capacity_bytes / kCapacityPerHeadroom, kMinHeadroomBytes,
                    kMaxHeadroomBytes);
}

SpaceBudget::SpaceBudget(Disk& disk, std::string directory, const ReplicaIndex& index,
                         std::uint64_t reserved_bytes)
    : disk_(disk),
      directory_(std::move(directory)),
      index_(index),
      reserved_bytes_(reserved_bytes) {}

Result<SpaceBudget::Figures> SpaceBudget::Measure() const {
  ASSIGN_OR_RETURN(const DiskSpace space, disk_.Space(directory_));
  capacity_bytes_ = LessOrZero(space.capacity_bytes, reserved_bytes_);
  available_bytes_ = LessOrZero(space.available_bytes, HeadroomBytes(space));
  return Estimate();
}

SpaceBudget::Figures SpaceBudget::Estimate() const {
  const std::uint64_t capacity = capacity_bytes_;
  const std::uint64_t used = index_.totals().bytes + unfinished_bytes_;
  return {.capacity_bytes = capacity,
          .used_bytes = used,
          .remaining_bytes = std::min(LessOrZero(capacity, used), available_bytes_.load())};
}

Result<void> SpaceBudget::Claim(std::uint64_t bytes) {
  const auto wanted = static_cast<std::int64_t>(bytes);
  if (credit_bytes_.fetch_sub(wanted) >= wanted) return {};
  ASSIGN_OR_RETURN(const Figures figures, Measure());
  const std::uint64_t left = LessOrZero(figures.remaining_bytes, bytes);
  credit_bytes_ = static_cast<std::int64_t>(std::min(left / kRemainingPerCredit, kMaxCreditBytes));
  if (bytes > figures.remaining_bytes) return Full();
  return {};
}

Result<void> SpaceBudget::RequireFree(std::uint64_t bytes) const {
  ASSIGN_OR_RETURN(const DiskSpace space, disk_.Space(directory_));
  if (space.available_bytes < bytes) return Full();
  return {};
}

Error SpaceBudget::Full() const {
  const std::string reserve =
      reserved_bytes_ == 0 ? "" : fmt::format(" (dfs.datanode.du.reserved is {})", reserved_bytes_);
  return Fail(Code::kNoSpace, "no space left: disk {} is full{}", directory_, reserve);
}

}  // namespace weft::datanode
