#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "datanode/store/records.h"

namespace weft::datanode {

/// A replica stays out of files of its own only while it is shorter than this.
inline constexpr std::uint64_t kSmallReplicaBytes = 256 * kKiB;

/// A scratch file that holds a small replica while it is being written. It is never synced and is
/// used over and over, so for the price of a copy into the page cache the bytes outlive the
/// process.
struct Slot {
  static bool Fits(ec::ChecksumSpec checksum, std::uint64_t length);

  /// Has a restart take the slot's first `label.content.length` bytes for that replica.
  Result<void> WriteLabel(const ReplicaLabel& label);
  /// Likewise, and in the same write stores `sums` at `offset` among the checksums. All earlier
  /// ones must have been stored so.
  Result<void> WriteLabel(const ReplicaLabel& label, std::uint64_t offset, ByteView sums);

  std::string path;
  Regions regions;
  /// A copy of the file's start: the label and the checksums.
  std::string head{};
};

/// One disk's slots. Thread-safe.
class Slots {
 public:
  struct Occupied {
    Slot slot;
    ReplicaLabel label;
  };

  Slots(Disk& disk, std::string directory);

  /// The replicas that the last process left whole; other slots are removed. Call it first.
  Result<std::vector<Occupied>> Recover();

  /// Nothing if all are taken.
  Result<std::optional<Slot>> Take();
  /// Empties the slot for another replica.
  void Recycle(Slot slot);
  /// For a slot that has had a reader: its pages may be queued on a socket, even after it closes.
  void Discard(const Slot& slot);
  /// Removes the slots that no one has needed since the last call.
  void RemoveIdle();

 private:
  Result<Slot> OpenSlot(const std::string& path, OpenMode mode);

  Disk& disk_;
  const std::string directory_;
  std::mutex mutex_;  // Guards all below.
  std::vector<Slot> free_;
  /// How many at the front of free_ have lain there since RemoveIdle.
  std::size_t idle_ = 0;
  std::size_t count_ = 0;
  std::uint64_t next_number_ = 0;
};

}  // namespace weft::datanode
