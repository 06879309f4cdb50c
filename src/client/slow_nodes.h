#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "common/address.h"
#include "common/clock.h"

namespace weft::client {

/// Counts how often each DataNode has lately kept a reader waiting. Readers prefer the nodes with
/// the fewest strikes, and wait twice as long for each strike, so they turn away from a slow node
/// quickly and still come back to it when nothing else will do. Thread-safe.
class SlowNodes {
 public:
  /// A node's strikes are forgotten this long after its last.
  static constexpr Duration kMemory = std::chrono::seconds(30);
  static constexpr int kMaxStrikes = 10;

  explicit SlowNodes(const Clock& clock) : clock_(clock) {}

  void Strike(const Address& node);
  int strikes(const Address& node) const;

 private:
  struct Record {
    int strikes = 0;
    Instant expiry;
  };

  const Clock& clock_;
  mutable std::mutex mutex_;  // Guards records_.
  std::map<Address, Record> records_;
};

}  // namespace weft::client
