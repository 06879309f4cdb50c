#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "common/disk.h"
#include "common/ids.h"
#include "common/result.h"
#include "weft/checkpoint.pb.h"

namespace weft::client {

inline constexpr std::string_view kCheckpointProtocol = "weft.CheckpointProtocol";
/// Of the protocol, the manifest and the image file.
inline constexpr std::uint32_t kCheckpointVersion = 1;
/// Small, since other calls and the journal wait while one is read or written.
inline constexpr std::size_t kCheckpointChunkBytes = 128 * kKiB;

/// Asked between the steps of a long copy. Its error ends the copy.
using KeepGoing = std::function<Result<void>()>;

/// The files of a namespace as one edit left it: on a NameNode, here, or in an image file.
class Checkpoint {
 public:
  virtual ~Checkpoint() = default;

  virtual const proto::CheckpointManifest& manifest() const = 0;

  /// The chunk at `offset` of one of the manifest's files, verified. Take them all, in order.
  virtual Result<std::string> ReadChunk(int file, std::uint64_t offset) = 0;
};

inline Position PositionOf(const proto::CheckpointOrigin& origin) {
  return {.epoch = Epoch(origin.epoch()), .txid = TxId(origin.txid())};
}

/// A cluster id may be given to -format again; a block pool id never repeats.
inline bool SameNamespace(const proto::CheckpointOrigin& a, const proto::CheckpointOrigin& b) {
  return a.cluster_id() == b.cluster_id() && a.pool_id() == b.pool_id();
}

std::size_t ChunkBytesAt(const proto::CheckpointManifest::File& file, std::uint64_t offset);

/// Refuses what a newer Weft wrote.
Result<void> CheckCheckpointVersion(std::uint32_t version);

/// Refuses a newer version, a missing identity, and a file name that could lead elsewhere.
Result<void> CheckManifest(const proto::CheckpointManifest& manifest);

/// Hands `take` each chunk of one file, with its offset.
Result<void> ReadChunks(Checkpoint& checkpoint, int file, const KeepGoing& keep_going,
                        const std::function<Result<void>(std::uint64_t, std::string)>& take);

/// Makes `directory` hold the checkpoint's files and nothing else. Durable on return; a failure
/// removes it.
Result<void> Unpack(Checkpoint& checkpoint, Disk& disk, const std::string& directory,
                    const KeepGoing& keep_going = {});

/// Removes what is no longer needed. A failure is only logged.
void RemoveLeftover(Disk& disk, const std::string& path);

}  // namespace weft::client
