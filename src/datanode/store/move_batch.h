#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "datanode/store/disk_set.h"

namespace weft::datanode {

/// Finalized replicas on their way from one disk to another, which share their syncs. Until Finish
/// the copies have no rows, so nobody sees them and a crash leaves only garbage; the replicas can
/// meanwhile be read, changed and deleted as ever. For one thread at a time.
class MoveBatch {
 public:
  /// Called before each step is written, to pace the copy or to end it.
  using Pacer = std::function<Result<void>(std::size_t bytes)>;

  /// A replica as it was when opened.
  struct Original {
    BlockKey block;
    ReplicaRow row;
    std::unique_ptr<ReplicaReader> reader;
  };

  /// Bytes count checksums too, as a disk's usage does.
  struct Tally {
    std::uint64_t replicas = 0;
    std::uint64_t bytes = 0;
  };

  MoveBatch(DiskSet& disks, std::shared_ptr<Volume> from, std::shared_ptr<Volume> to);
  ~MoveBatch();

  /// The first `limit` blocks on the old disk that follow `after`.
  Result<std::vector<BlockKey>> Blocks(const BlockKey& after, std::size_t limit);

  /// Nothing if the replica is gone or being written, or the new disk has one too.
  Result<std::optional<Original>> Open(const BlockKey& block);

  /// Fails, and leaves it out, unless its bytes match their checksums and the CRC32C in its row.
  Result<void> Copy(const Original& original, const Pacer& pace);

  /// Fails once either disk has left service, or the new one is being removed. The batch should
  /// then end, since it keeps both open.
  Result<void> RequireDisks() const;

  /// Whether it is time to finish.
  bool full() const;

  /// Makes the copies durable, and has each take the place of its original, unless that has changed
  /// or gone. The listener hears of the new replica before it hears that the old one is deleted. A
  /// failure or a crash leaves each replica on either disk or on both. Call it once.
  Result<Tally> Finish();
  /// The same, once `may_arrive` says that nothing stands in the way of new replicas on the new
  /// disk. Nothing moves after a stop.
  Result<Tally> FinishWhen(const std::function<bool()>& may_arrive, const std::stop_token& stop);

 private:
  struct Arrival {
    BlockKey block;
    ReplicaRow row;
    /// One of these two.
    std::optional<Packs::Pending> record{};
    std::optional<LooseFiles::Fresh> own_files{};
  };

  Result<void> CopyToPack(const Original& original, const Pacer& pace, Arrival& arrival);
  Result<void> CopyToFiles(const Original& original, const Pacer& pace, Arrival& arrival);
  Result<void> SyncCopies();
  void ReleaseRoom();
  /// Both need the blocks' locks.
  Result<bool> IsStillWanted(const Arrival& arrival);
  Result<Tally> Switch(const std::vector<ReplicaIndex::Change>& rows, BlockLocks::Held& held);

  DiskSet& disks_;
  const std::shared_ptr<Volume> from_;
  const std::shared_ptr<Volume> to_;
  DiskParts& target_;
  std::vector<Arrival> arrivals_;
  std::uint64_t bytes_ = 0;
  /// What counts as used on the new disk, although it has no rows.
  std::uint64_t held_bytes_ = 0;
  std::size_t with_own_files_ = 0;
};

}  // namespace weft::datanode
