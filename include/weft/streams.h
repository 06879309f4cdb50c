#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/api.h"
#include "weft/result.h"

namespace weft {

struct SyncOptions {
  /// Also tells the NameNode the length, which FileStatus then shows. It costs a journal write.
  bool update_length = false;
};

/// A file being written. Calls from several threads take turns. It may outlive its FileSystem.
///
/// Only a successful Flush, Sync or Close says that the bytes are stored. Destroying an unclosed
/// stream abandons the file: it stays open until FileSystem::RecoverLease, or until the lease
/// expires, which is renewed as long as any other stream of this FileSystem is open. A stream whose
/// lease has been recovered fails with kLeaseExpired.
class WEFT_API OutputStream {
 public:
  virtual ~OutputStream() = default;

  /// Takes all of `bytes`, which the caller may reuse on return. After a failure, every later call
  /// fails in the same way.
  virtual Result<void> Write(std::span<const std::uint8_t> bytes) = 0;
  Result<void> Write(std::string_view text) {
    return Write({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  }

  /// hflush: on success every DataNode of the pipeline has all the bytes so far, and new readers
  /// see them. They outlive the writer and any daemon, but not a power cut at all those nodes.
  /// A striped stream answers kUnsupported, here and to Sync, and stays usable.
  virtual Result<void> Flush() = 0;
  /// hsync: as Flush, and the bytes are on those DataNodes' disks.
  virtual Result<void> Sync(const SyncOptions& options) = 0;
  Result<void> Sync() { return Sync({}); }

  /// On success the DataNodes have acknowledged every byte and the NameNode has closed the file.
  /// Closing again gives the same result.
  virtual Result<void> Close() = 0;

  /// The `ip:port` of each DataNode that is writing the present block, in the pipeline's order.
  /// Empty between blocks, and for a striped file.
  virtual std::vector<std::string> CurrentPipeline() = 0;
  /// The file's length, with every byte that Write has taken.
  virtual std::uint64_t Tell() const = 0;
  /// Of the file, under any name. `/.reserved/.inodes/ID` is a path to it and never to another.
  virtual std::uint64_t inode_id() const = 0;
  /// A stripe or a packet. Writes of a multiple of this size are the fastest.
  virtual std::size_t preferred_write_bytes() const = 0;
};

/// One part of a vectored read.
struct ReadRange {
  std::uint64_t offset = 0;
  std::span<std::uint8_t> into;
};

/// What a stream has fetched. Bytes that only served decoding count too.
struct ReadStatistics {
  std::uint64_t bytes = 0;
  std::uint64_t local_bytes = 0;          ///< Of those, from a DataNode on this host.
  std::uint64_t short_circuit_bytes = 0;  ///< Of those, straight from its files.
  std::uint64_t mapped_bytes = 0;         ///< Of those, by ReadMapped.
};

/// Bytes of a replica in the page cache.
struct MappedBytes {
  std::span<const std::uint8_t> bytes;
  /// They stay valid while this lives, also after their stream has gone.
  std::shared_ptr<const void> mapping;
};

/// A file being read, at the length that it had when opened or refreshed. Every byte returned has
/// passed its checksum; after a failure the buffer's contents mean nothing, and the stream is still
/// usable. Positional reads run in parallel; Read and Seek take turns. It may outlive its
/// FileSystem.
class WEFT_API InputStream {
 public:
  virtual ~InputStream() = default;

  /// Fills `into` from the current position and moves past it. The count is short only at the end
  /// of the file. A failure leaves the position as it was.
  virtual Result<std::size_t> Read(std::span<std::uint8_t> into) = 0;
  /// Fails beyond the end of the file.
  virtual Result<void> Seek(std::uint64_t offset) = 0;
  virtual std::uint64_t Tell() const = 0;

  /// As Read, but from `offset`. Fetches only these bytes, and leaves the position alone.
  virtual Result<std::size_t> ReadAt(std::uint64_t offset, std::span<std::uint8_t> into) = 0;
  /// Fills every range, several at a time. Fails if one reaches past the end of the file.
  virtual Result<void> ReadVectored(std::span<const ReadRange> ranges) = 0;

  /// As Read, but without a copy, and only as far as the end of a block. kUnsupported, with the
  /// position unchanged, unless that block is replicated and can be read short-circuit.
  virtual Result<MappedBytes> ReadMapped(std::size_t max_bytes) = 0;

  /// Gives up connections and buffers until the next read.
  virtual void Unbuffer() = 0;
  virtual ReadStatistics statistics() const = 0;
  virtual void ClearStatistics() = 0;

  /// Takes in what has been flushed or appended since. Fails, and changes nothing, if the file has
  /// been replaced or has become shorter.
  virtual Result<void> Refresh() = 0;
  /// Whether the file had a writer when it was opened or last refreshed.
  virtual bool growing() const = 0;

  virtual std::uint64_t length() const = 0;
  /// Reads of this size are the fastest, above all into memory that starts on a page.
  virtual std::size_t preferred_read_bytes() const = 0;
};

}  // namespace weft
