#pragma once

#include <memory>

#include "client/write/open_file.h"
#include "weft/ec_policy.h"

namespace weft::client {

/// Lays a file's bytes out in blocks on DataNodes, on the caller's thread. Of no more use after a
/// failure.
class BlockWriter {
 public:
  virtual ~BlockWriter() = default;

  /// The size of what Write takes: a packet or a stripe.
  virtual std::size_t unit_bytes() const = 0;
  /// Where the caller may gather the next unit, to spare a copy.
  virtual MutableBytes NextUnit() = 0;
  /// Takes the next unit. Only the file's last may be short, and it must lie in NextUnit.
  virtual Result<void> Write(ByteView unit) = 0;
  /// Ends the block in progress, if any.
  virtual Result<void> EndBlock() = 0;
};

/// Carries on with the surviving nodes of a pipeline, down to one.
std::unique_ptr<BlockWriter> MakeReplicatedWriter(OpenFile& file);

/// Carries on without as many of a group's blocks as it has parity blocks.
Result<std::unique_ptr<BlockWriter>> MakeStripedWriter(OpenFile& file, const EcPolicy& policy);

}  // namespace weft::client
