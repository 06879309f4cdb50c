#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "common/address.h"
#include "ledger.h"

namespace weft::bench {

inline constexpr std::uint64_t kSimulatedBlockBytes = 100'000;

/// A DataNode with one disk that keeps a session with a NameNode, as a real one does, but no bytes.
/// Thread-safe.
class SimulatedNode {
 public:
  /// `ledger` must outlive it.
  static std::unique_ptr<SimulatedNode> Start(int number, const Address& namenode, Ledger& ledger);
  static std::string UuidOf(int number);

  virtual ~SimulatedNode() = default;

  /// Reports the replicas as being written, and then as finalized.
  virtual Result<void> Write(std::span<const Ledger::Replica> replicas) = 0;
  /// Whether the NameNode has taken a full report under its epoch, in the present session.
  virtual bool reported() const = 0;
};

}  // namespace weft::bench
