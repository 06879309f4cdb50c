#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "client/block_reader.h"
#include "common/thread_pool.h"

namespace weft::client {

/// The threads of one client's hedged reads, and what has become of those. Thread-safe.
class Hedging {
 public:
  explicit Hedging(std::size_t max_threads) : threads("weft-hedge", max_threads, 0) {}

  /// As in HedgedReads.
  std::atomic<std::uint64_t> hedges = 0;
  std::atomic<std::uint64_t> wins = 0;
  std::atomic<std::uint64_t> on_caller = 0;
  ThreadPool threads;
};

/// As MakeReplicaReader, but each time that the threshold passes without an answer, it also asks
/// the next replica. The context must have Hedging.
std::unique_ptr<BlockReader> MakeHedgedReader(std::shared_ptr<TransferContext> context,
                                              const hadoop::LocatedBlock& block,
                                              ReadOptions options);

}  // namespace weft::client
