#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "common/bytes.h"
#include "common/ids.h"
#include "common/result.h"
#include "ec/checksum.h"

namespace weft::datanode {

/// A block, or an internal block of a group, under one generation stamp.
struct ReplicaName {
  std::string pool;
  BlockId id;
  GenerationStamp stamp;
};

enum class ReplicaState : std::uint8_t { kBeingWritten, kFinalized, kDeleted };

struct ReplicaInfo {
  BlockId id;
  GenerationStamp stamp;
  /// The bytes stored.
  std::uint64_t length = 0;
  ReplicaState state = ReplicaState::kBeingWritten;
  /// Of the whole content; set once finalized, and always for a reader.
  std::uint32_t crc32c = 0;
};

/// What cutting a replica does if it cannot vouch for the bytes that it keeps.
enum class OnDamage : std::uint8_t { kRefuse, kKeep };

struct ReplicaChange {
  std::string pool;
  std::string disk_id;
  ReplicaInfo replica;
};

/// Told of each replica created, reopened, finalized or deleted, after that has taken effect, on
/// the thread that did it, and in order for any one block. It must be quick and must not call the
/// store.
using ChangeListener = std::function<void(const ReplicaChange&)>;

/// Breaks a writer's connections once a newer writer, a recovery or a deletion has fenced it, or
/// its disk has left service. It runs on the fencing thread, at most once, and never after the
/// writer's destructor has returned. It must not block or call the store.
using Interrupt = std::function<void()>;

/// The right to add to one replica. Thread-safe. Once fenced, or once a sync of its bytes has
/// failed, every call fails. Destroying it unfinalized leaves the replica being written, for a
/// later Reopen; a temporary one is dropped.
class ReplicaWriter {
 public:
  virtual ~ReplicaWriter() = default;

  /// Stores a packet whose `sums` cover `data` in chunks counted from `offset`; they are trusted.
  /// Bytes already stored are skipped. A packet may start at the start of the last, partial chunk,
  /// or in mid-chunk if it ends within that chunk. On return the bytes survive the death of this
  /// process, though not yet a power cut. A failure leaves the replica as it was: kProtocol for a
  /// gap or a misshapen packet, kNoSpace naming the disk if that is full.
  virtual Result<void> Append(std::uint64_t offset, ByteView data, ByteView sums) = 0;

  /// Records that the pipeline has acknowledged `length` bytes. Never waits for the disk, and never
  /// lowers the visible length.
  virtual void SetVisibleLength(std::uint64_t length) = 0;

  /// hsync: all that was appended is durable on return.
  virtual Result<void> Sync() = 0;

  /// Makes a temporary replica an ordinary one that is being written: durable, reported, and all of
  /// it visible. It replaces another as Finalize would.
  virtual Result<void> Reveal() = 0;

  /// Closes the replica. Its data, checksums, names and index row are durable on return.
  virtual Result<ReplicaInfo> Finalize() = 0;

  /// The bytes stored.
  virtual std::uint64_t length() const = 0;
  /// What the replica was created with; Append's `sums` must follow it.
  virtual ec::ChecksumSpec checksum() const = 0;
};

/// A replica as it was when opened. It stays readable, and the same, while the replica grows, is
/// finalized, truncated, replaced, moved or deleted, and after its disk is removed. Thread-safe.
class ReplicaReader {
 public:
  /// Where the bytes are, for sendfile: byte 0 of the replica is at `offset` of `descriptor`.
  struct FileRange {
    int descriptor = -1;
    std::uint64_t offset = 0;
  };

  virtual ~ReplicaReader() = default;

  /// All of `info().length` may be read: a client can learn from a node further down the pipeline
  /// of bytes whose acknowledgement has not yet passed this one.
  virtual const ReplicaInfo& info() const = 0;
  /// The bytes acknowledged; all of them once finalized, or after a restart.
  virtual std::uint64_t visible_length() const = 0;
  virtual ec::ChecksumSpec checksum() const = 0;
  /// Valid while this reader lives.
  virtual FileRange file() const = 0;
  /// The same for the checksums. They are in another file only if the replica has files of its own.
  virtual FileRange sums_file() const = 0;

  /// Fills `into`, unverified. kInvalidArgument past `info().length`, here and below.
  virtual Result<void> Read(std::uint64_t offset, MutableBytes into) const = 0;
  /// Fills `sums` with the stored CRCs of the chunks from `offset`, a chunk boundary. That of the
  /// last chunk covers exactly the bytes up to `info().length`.
  virtual Result<void> ReadSums(std::uint64_t offset, MutableBytes sums) const = 0;
};

struct DiskUsage {
  /// Hadoop's storage id, `DS-<uuid>`.
  std::string disk_id;
  std::string storage_type;
  std::uint64_t capacity_bytes = 0;
  std::uint64_t used_bytes = 0;
  std::uint64_t remaining_bytes = 0;
  std::uint64_t replica_count = 0;
  std::string directory{};
  /// Left to other uses, and not part of the capacity.
  std::uint64_t reserved_bytes = 0;
};

struct DiskChange {
  enum class Kind : std::uint8_t { kJoined, kRemoved, kFailed };

  Kind kind = Kind::kJoined;
  std::string disk_id;
  /// Set once more disks have failed than `dfs.datanode.failed.volumes.tolerated` allows, which
  /// must stop the DataNode.
  std::optional<Error> too_many_failed{};
};

/// Told of each disk that enters or leaves service, once Usage shows that. A disk's replica changes
/// come only between the two. It must be quick and must not call the store.
using DiskListener = std::function<void(const DiskChange&)>;

}  // namespace weft::datanode
