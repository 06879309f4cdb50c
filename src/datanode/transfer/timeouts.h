#pragma once

#include <cstddef>

#include "common/clock.h"
#include "common/result.h"
#include "weft/config.h"

namespace weft::datanode {

struct TransferTimeouts {
  static Result<TransferTimeouts> From(const Config& config);

  /// How long a node waits for a mirror with `nodes` from it to the tail. Each node waits longer
  /// than the next, so that the one just before a silent node is the first to name a culprit.
  Duration MirrorTimeout(std::size_t nodes) const;

  /// How long a node waits for a writer's next packet. It outlasts the wait for a mirror: a node
  /// that gave up on a stalled predecessor would be blamed in its place.
  Duration WriterTimeout() const { return 2 * socket_timeout; }

  Duration socket_timeout{};
  /// How long a reader may leave its bytes unread.
  Duration slow_reader_timeout{};
  /// How long a group checksum waits for another DataNode before it reads around it.
  Duration checksum_peer_timeout{};
};

}  // namespace weft::datanode
