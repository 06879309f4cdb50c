#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/result.h"

namespace weft::bench {

/// Which simulated DataNodes hold each block, in 8 bytes a block. It is a mapped file, so that a
/// cluster can be used again. Thread-safe.
class Ledger {
 public:
  static constexpr int kMaxNodes = 32;

  struct Replica {
    std::int64_t id = 0;
    std::uint64_t stamp = 0;
  };

  static Result<std::unique_ptr<Ledger>> Open(const std::string& path);
  ~Ledger();

  Result<void> Add(int node, const Replica& replica);
  void Remove(int node, std::int64_t id);

  /// Up to `limit` with ids above `after`, in order.
  std::vector<Replica> List(int node, std::optional<std::int64_t> after, std::size_t limit) const;
  std::optional<Replica> Newest(int node) const;
  /// On all nodes together.
  std::uint64_t replicas() const;

 private:
  struct Contents;

  explicit Ledger(Contents* contents) : contents_(contents) {}

  mutable std::mutex mutex_;  // Guards what contents_ points to.
  Contents* const contents_;
};

}  // namespace weft::bench
