#include "balancer/cluster/run_lease.h"

namespace weft::balancer {

RunLease RunLease::Inherited(Instant now) {
  RunLease lease;
  lease.reserved_until_ = now + kTerm;
  return lease;
}

RunLease::Verdict RunLease::Claim(std::uint64_t run, bool resumes, Instant now) {
  const bool held = IsHeld(now);
  if (held ? holder_ != run : !resumes && now < reserved_until_) return Verdict::kBarred;
  holder_ = run;
  held_until_ = now + kTerm;
  reserved_until_ = Instant::min();
  ++renewals_;
  return held ? Verdict::kRenewed : Verdict::kGranted;
}

}  // namespace weft::balancer
