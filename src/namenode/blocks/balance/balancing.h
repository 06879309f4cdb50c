#pragma once

#include <cstdint>
#include <string>

#include "common/result.h"

namespace weft::proto {
class BalanceRequest;
class BalanceResponse;
}  // namespace weft::proto

namespace weft::namenode {

struct BalancingProgress {
  bool running = false;
  /// By all runs since this NameNode started. A piece is a replica or an internal block.
  std::uint64_t moved_bytes = 0;
  std::uint64_t moved_pieces = 0;
  std::uint64_t failed_moves = 0;
  /// Of the present run; zero if there is none.
  std::uint64_t run_moved_bytes = 0;
  std::uint64_t left_bytes = 0;
  std::uint64_t moving_bytes = 0;
};

/// The cluster balancer, as calls see it. Thread-safe; nothing here waits for a disk or a DataNode.
class Balancing {
 public:
  virtual ~Balancing() = default;

  /// See balancer.proto. `caller` is how a second balancer is told of this one.
  virtual Result<proto::BalanceResponse> Hold(const proto::BalanceRequest& request,
                                              const std::string& caller) = 0;
  /// For the DataNodes that are connected, until they restart.
  virtual void SetBandwidth(std::uint64_t bytes_per_second) = 0;
  virtual BalancingProgress Progress() const = 0;
};

}  // namespace weft::namenode
