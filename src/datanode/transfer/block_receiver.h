#pragma once

#include <functional>

#include "common/latency.h"
#include "common/result.h"
#include "datanode/store/replica.h"
#include "datanode/transfer/buffer_budget.h"
#include "datanode/transfer/inlet.h"
#include "datanode/transfer/pipeline.h"

namespace weft::datanode {

struct Reception {
  /// The writer's. That of an appender need not be the replica's.
  ec::ChecksumSpec checksum;
  /// The packets are a copy of a replica that is being written, so the last does not finalize it.
  bool stays_open = false;
  /// Hadoop's client sends none for a LAZY_PERSIST file of one replica. They are then made here.
  bool sums_optional = false;
  /// Told of the size of each packet. May be empty.
  std::function<void(std::size_t bytes)> on_packet{};
  /// Counts the data of the packets that are stored. May be null.
  Counter* bytes_written = nullptr;
};

enum class Received : std::uint8_t { kAll, kUntilHandover };

/// Verifies, forwards and stores packets up to the last. On success every packet that was read is
/// acked, and after the last the replica is durable. A failure leaves what was stored, for
/// recovery, and has been acked as one.
Result<Received> ReceiveBlock(Inlet& upstream, ReplicaWriter& replica, Pipeline& pipeline,
                              BufferBudget& budget, const Reception& reception);

}  // namespace weft::datanode
