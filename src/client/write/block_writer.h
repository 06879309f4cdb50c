#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "client/write/open_file.h"
#include "weft/ec_policy.h"

namespace weft::client {

/// Lays a file's bytes out in blocks on DataNodes, on the caller's thread. Of no more use after a
/// failure.
class BlockWriter {
 public:
  virtual ~BlockWriter() = default;

  /// How much it gathers before sending: a packet or a stripe.
  virtual std::size_t unit_bytes() const = 0;
  virtual Result<void> Write(ByteView bytes) = 0;
  /// Sends what is gathered, and ends the block in progress, if any.
  virtual Result<void> Finish() = 0;
};

struct FlushOptions {
  bool to_disk = false;
  bool update_length = false;
};

class FlushingWriter : public BlockWriter {
 public:
  /// Returns once every DataNode of the pipeline has acknowledged every byte.
  virtual Result<void> Flush(FlushOptions options) = 0;
  virtual std::vector<Target> targets() const = 0;
};

/// Carries on through the loss of DataNodes, as ReplacementSettings say. It first fills `partial`,
/// if given: the file's last block, which has room.
std::unique_ptr<FlushingWriter> MakeReplicatedWriter(OpenFile& file,
                                                     std::optional<hadoop::LocatedBlock> partial);

/// Carries on without as many of a group's blocks as it has parity blocks.
Result<std::unique_ptr<BlockWriter>> MakeStripedWriter(OpenFile& file, const EcPolicy& policy);

}  // namespace weft::client
