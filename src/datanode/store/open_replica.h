#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "datanode/store/disk_parts.h"

namespace weft::datanode {

/// A replica that is being written, whether or not it has a writer just now. It starts in a slot,
/// with no row, and ends in a pack; or it moves to files of its own, and then has a row.
///
/// Thread-safe. The caller holds the block's lock, except for the const methods, Release,
/// SetVisibleLength, Append and Sync.
class OpenReplica {
 public:
  /// One writer's turn. Calls under any but the latest fail.
  using Tenure = Id<struct TenureTag, std::uint64_t>;

  /// For bytes already in the replica's own files, of which `durable` is what its row records.
  OpenReplica(DiskParts& parts, const ReplicaLabel& label, const Content& durable);
  /// For bytes already in a slot.
  OpenReplica(DiskParts& parts, const ReplicaLabel& label, Slot slot);
  OpenReplica(const OpenReplica&) = delete;
  OpenReplica& operator=(const OpenReplica&) = delete;

  static Result<std::shared_ptr<OpenReplica>> Create(DiskParts& parts, const ReplicaLabel& label);
  /// Durably takes a finalized replica back to being written, under `stamp`.
  static Result<std::shared_ptr<OpenReplica>> Unfinalize(DiskParts& parts, const BlockKey& block,
                                                         const ReplicaRow& row,
                                                         GenerationStamp stamp);

  const BlockKey& block() const { return block_; }
  ReplicaLabel label() const;
  ReplicaInfo info() const;
  Result<std::unique_ptr<ReplicaReader>> Read();

  /// Interrupts the writer, waits for its call in progress, and begins a tenure without one.
  Tenure Fence();
  void SetInterrupt(Interrupt interrupt);
  /// The writer is gone; the replica stays.
  void Release(Tenure tenure);

  /// As in ReplicaWriter.
  Result<void> Append(Tenure tenure, std::uint64_t offset, ByteView data, ByteView sums);
  void SetVisibleLength(Tenure tenure, std::uint64_t length);
  /// Makes all bytes durable, and `stamp` with them if given.
  Result<void> Sync(Tenure tenure, std::optional<GenerationStamp> stamp);
  Result<ReplicaInfo> Finalize(Tenure tenure, std::optional<GenerationStamp> stamp);

  /// Lets go of the slot or files of a fenced replica that is being deleted.
  void Abandon();

 private:
  Result<void> CheckWritable(Tenure tenure) const;
  Result<void> Store(std::uint64_t offset, ByteView data, ByteView sums);
  void StartWriteback();
  Result<void> MoveToFiles();
  Result<void> PrepareFiles();
  Result<void> CommitFiles(const ReplicaRow& row);
  Result<void> CommitToPack(ReplicaRow row);
  void Publish(const Content& content);
  void Relocate(Regions regions);
  void Close(Error why);

  DiskParts& parts_;
  const BlockKey block_;

  std::mutex io_mutex_;  // Held across a writer's call, and guards the fields down to the next.
  PacketAppender appender_;
  std::optional<Slot> slot_;
  Content durable_;
  std::uint64_t writeback_end_ = 0;
  bool names_durable_ = false;
  bool needs_sync_ = true;
  /// The files may hold more than content_, or another tail CRC.
  bool ragged_ = false;
  /// Why nothing more can be written.
  std::optional<Error> failure_;

  // Never held across I/O. Changing the first three takes both mutexes, so reading takes either.
  mutable std::mutex state_mutex_;
  GenerationStamp stamp_;
  Content content_;
  /// Empty for files that no writer has open.
  Regions regions_;
  std::uint64_t visible_length_ = 0;
  bool was_read_ = false;
  Tenure tenure_;
  Interrupt interrupt_;
};

}  // namespace weft::datanode
