#include "client/slow_nodes.h"

#include <algorithm>

namespace weft::client {

void SlowNodes::Strike(const Address& node) {
  const Instant now = clock_.Now();
  const std::scoped_lock lock(mutex_);
  std::erase_if(records_, [now](const auto& entry) { return entry.second.expiry <= now; });
  Record& record = records_[node];
  record = {.strikes = std::min(record.strikes + 1, kMaxStrikes), .expiry = now + kMemory};
}

int SlowNodes::strikes(const Address& node) const {
  const std::scoped_lock lock(mutex_);
  const auto found = records_.find(node);
  if (found == records_.end() || found->second.expiry <= clock_.Now()) return 0;
  return found->second.strikes;
}

}  // namespace weft::client
