#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "common/bytes.h"
#include "common/result.h"
#include "hadoop/hdfs.pb.h"
#include "weft/config.h"
#include "weft/ec_policy.h"
#include "weft/streams.h"

// Reads blocks straight from DataNodes. Needs no NameNode, so DataNodes use it too.
namespace weft::client {

/// Settings, idle connections and helper threads, shared by all transfers. Thread-safe.
class TransferContext;

/// `client_name` is what DataNodes see in each request.
Result<std::shared_ptr<TransferContext>> MakeTransferContext(const Config& config,
                                                             std::string client_name);

/// Told of a replica or internal block whose bytes failed their checksum, and of its holder.
using CorruptionHandler =
    std::function<void(const hadoop::ExtendedBlock&, const hadoop::DatanodeInfo&)>;

class ReadMeter;

struct ReadOptions {
  /// Once reads follow one another, asks for the rest of each block and keeps the streams open.
  /// Otherwise only the bytes of each read are fetched.
  bool stream_ahead = false;
  /// Called on the reading thread. May be empty.
  CorruptionHandler on_corruption{};
  /// Lets it use the domain socket of a DataNode on this host, if the settings name one.
  bool use_domain_socket = false;
  /// Counts what is fetched. It must outlive the reader.
  ReadMeter* meter = nullptr;
  /// Makes reads fail, also one that is waiting.
  std::stop_token stop{};
};

/// Reads one block or block group, checking every checksum. It remembers which DataNodes failed it.
/// One thread at a time.
class BlockReader {
 public:
  virtual ~BlockReader() = default;

  /// Fills `into` from `offset` in the user's bytes; the range must lie within the located length.
  /// kBlockMissing, naming each block and why it failed, if too few can be read.
  virtual Result<void> Read(std::uint64_t offset, MutableBytes into) = 0;

  /// Before the first Read: asks for the whole block, without waiting for it. A failure shows
  /// later.
  virtual void StartStreaming() = 0;

  /// As Read, without a copy. Nothing unless a replica of the range can be read short-circuit.
  virtual std::optional<MappedBytes> Map(std::uint64_t /*offset*/, std::size_t /*length*/) {
    return std::nullopt;
  }
};

class GroupReader : public BlockReader {
 public:
  /// As Read, but from `offset` in internal block `index`, data or parity. The bytes are decoded if
  /// the block has no location or cannot be read.
  virtual Result<void> ReadInternal(int index, std::uint64_t offset, MutableBytes into) = 0;
};

/// Tries the locations in order. For one internal block, give its own id and length.
std::unique_ptr<BlockReader> MakeReplicaReader(std::shared_ptr<TransferContext> context,
                                               const hadoop::LocatedBlock& block,
                                               ReadOptions options = {});

/// `group` carries the group's id and length, and an index (and, if any, a token) for each
/// location. Decodes around blocks that are missing, corrupt or slow. Fails on a policy or indices
/// that make no sense.
Result<std::unique_ptr<GroupReader>> MakeGroupReader(std::shared_ptr<TransferContext> context,
                                                     const hadoop::LocatedBlock& group,
                                                     const EcPolicy& policy,
                                                     ReadOptions options = {});

}  // namespace weft::client
