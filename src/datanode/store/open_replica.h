#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "datanode/store/disk_parts.h"

namespace weft::datanode {

/// A replica that is being written, whether or not it has a writer just now. It starts in a slot,
/// with no row, and ends in a pack; or it moves to files of its own, and then has a row. A
/// temporary one has neither a label nor a row, so a restart finds nothing of it.
///
/// Thread-safe. The caller holds the block's lock, except for the const methods, Expel, Release,
/// SetVisibleLength, Append and Sync.
class OpenReplica {
 public:
  /// One writer's turn. Calls under any but the latest fail.
  using Tenure = Id<struct TenureTag, std::uint64_t>;

  struct Status {
    bool has_writer = false;
    bool in_slot = false;
    /// A sync has failed, so the bytes may be in memory only, and no more can be added.
    bool broken = false;
    /// As FencedReplica::survived_restart.
    bool may_lack_flushed_bytes = false;
  };

  /// Use the functions below.
  OpenReplica(DiskParts& parts, const ReplicaLabel& label);
  OpenReplica(const OpenReplica&) = delete;
  OpenReplica& operator=(const OpenReplica&) = delete;

  static Result<std::shared_ptr<OpenReplica>> Create(DiskParts& parts, const ReplicaLabel& label,
                                                     bool temporary);
  /// Durably takes a finalized replica back to being written, under `stamp`.
  static Result<std::shared_ptr<OpenReplica>> Unfinalize(DiskParts& parts, const BlockKey& block,
                                                         ReplicaRow row, GenerationStamp stamp);
  /// What the last process left in a slot.
  static std::shared_ptr<OpenReplica> Recover(DiskParts& parts, Slots::Occupied occupied);
  /// What it left under an unfinished row; null if nothing of that had become durable.
  static std::shared_ptr<OpenReplica> Recover(DiskParts& parts, const BlockKey& block,
                                              const ReplicaRow& row);

  const BlockKey& block() const { return block_; }
  ReplicaLabel label() const;
  ReplicaInfo info() const;
  Status status() const;
  /// Fails if bytes that were synced could not be recovered, so that its length would mislead.
  const Result<void>& recovered() const { return recovered_; }
  std::uint64_t visible_length() const;
  /// Where the bytes are, and how many.
  Result<std::pair<Regions, ReplicaLabel>> View();

  /// Interrupts the writer, whose further calls fail.
  Tenure Expel();
  /// Also waits for its call in progress, and begins a tenure.
  Result<Tenure> Fence(Patience patience);
  void SetInterrupt(Tenure tenure, Interrupt interrupt);
  /// The writer is gone; the replica stays, unless it is temporary.
  void Release(Tenure tenure);

  /// As in ReplicaWriter.
  Result<void> Append(Tenure tenure, std::uint64_t offset, ByteView data, ByteView sums);
  void SetVisibleLength(Tenure tenure, std::uint64_t length);
  Result<void> Sync(Tenure tenure);
  /// Fills an empty temporary replica with a copy, byte for byte, of `content`.
  Result<void> Fill(Tenure tenure, const Regions& from, const Content& content);
  /// Makes the files and the row durable, under `stamp`. The row takes the place of any other.
  Result<void> Commit(Tenure tenure, GenerationStamp stamp);
  /// Its writer has found in it all that was acknowledged.
  void NoteResumed();
  Result<ReplicaInfo> Finalize(Tenure tenure, GenerationStamp stamp);

  /// Lets go of the slot or files of a fenced replica whose row is durably gone or replaced.
  void Abandon();

 private:
  FileKey file_key() const { return {block_, edition_}; }
  Result<void> CheckWritable(Tenure tenure) const;
  Result<void> MakeRoom(std::uint64_t length, std::uint64_t more_bytes);
  Result<void> Store(std::uint64_t offset, ByteView data, ByteView sums);
  void StartWriteback();
  Result<void> MoveToFiles();
  Result<void> PrepareFiles();
  Result<void> RecoverBytes(const ReplicaRow& row, const Regions& files);
  Result<void> CommitFiles(GenerationStamp stamp, bool finalized);
  Result<void> CommitToPack(GenerationStamp stamp);
  Error DropUnsynced(const Error& failed_sync);
  Error Break(const Error& failed_sync);
  void Publish(const Content& content);
  void Relocate(Regions regions);
  void Close(Error why);

  DiskParts& parts_;
  const BlockKey block_;
  Result<void> recovered_;

  // Held across a writer's call, and guards the fields down to the next.
  std::timed_mutex io_mutex_;
  PacketAppender appender_;
  std::optional<Slot> slot_;
  bool temporary_ = false;
  /// On the files of a temporary replica.
  std::optional<LooseFiles::Claim> claim_;
  std::optional<TailLog> tail_log_;
  /// What the files and the tail log hold durably.
  Content durable_;
  std::uint64_t writeback_end_ = 0;
  bool names_durable_ = false;
  bool needs_sync_ = true;
  bool has_hsynced_ = false;
  /// The files may hold more than content_, or another tail CRC.
  bool ragged_ = false;
  /// Why nothing more can be written.
  std::optional<Error> failure_;

  // Never held across I/O. Changing the first four takes both mutexes, so reading takes either.
  mutable std::mutex state_mutex_;
  GenerationStamp stamp_;
  Content content_;
  /// Empty for files that no writer has open.
  Regions regions_;
  std::uint32_t edition_ = 0;
  Status status_;
  std::uint64_t visible_length_ = 0;
  bool was_read_ = false;
  Tenure tenure_;
  Interrupt interrupt_;
};

}  // namespace weft::datanode
