#pragma once

#include <cstdint>
#include <optional>

#include "common/clock.h"

namespace weft::balancer {

/// Lets one balancer run at a time. It lives in the active NameNode's memory alone: a new active
/// keeps newcomers out for one term, in which the balancer that was running finds it.
class RunLease {
 public:
  static constexpr std::chrono::seconds kTerm{10};

  enum class Verdict : std::uint8_t { kBarred, kGranted, kRenewed };

  /// For a NameNode that takes over from another, or from its own earlier life.
  static RunLease Inherited(Instant now);

  /// A run `resumes` if any NameNode has granted it before.
  Verdict Claim(std::uint64_t run, bool resumes, Instant now);
  void Release() { holder_.reset(); }

  bool IsHeld(Instant now) const { return holder_ && now < held_until_; }
  /// Rises with each claim that succeeds, which shows a rival that the holder is alive.
  std::uint64_t renewals() const { return renewals_; }

 private:
  std::optional<std::uint64_t> holder_;
  Instant held_until_;
  Instant reserved_until_ = Instant::min();
  std::uint64_t renewals_ = 0;
};

}  // namespace weft::balancer
