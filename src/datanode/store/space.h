#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "common/disk.h"
#include "datanode/store/index.h"

namespace weft::datanode {

/// How much one disk holds and may still take. Writers are stopped while there is still headroom
/// for the index and for compaction, both of which deleting needs. Thread-safe.
class SpaceBudget {
 public:
  struct Figures {
    std::uint64_t capacity_bytes = 0;
    std::uint64_t used_bytes = 0;
    std::uint64_t remaining_bytes = 0;
  };

  static std::uint64_t HeadroomBytes(const DiskSpace& space);

  /// `reserved_bytes` of the file system are for other uses than HDFS, as in Hadoop.
  SpaceBudget(Disk& disk, std::string directory, const ReplicaIndex& index,
              std::uint64_t reserved_bytes);

  Result<Figures> Measure() const;
  /// With the file system as Measure last saw it. Never waits.
  Figures Estimate() const;
  /// Permission to write `bytes` more, or kNoSpace. Asks the file system only now and then.
  Result<void> Claim(std::uint64_t bytes);
  /// kNoSpace unless the file system has `bytes` free, the headroom included.
  Result<void> RequireFree(std::uint64_t bytes) const;
  Error Full() const;
  std::uint64_t reserved_bytes() const { return reserved_bytes_; }

  /// Accounts for a replica being written, which the index's totals leave out.
  void ResizeUnfinished(std::uint64_t from_bytes, std::uint64_t to_bytes) {
    unfinished_bytes_ += to_bytes - from_bytes;
  }

 private:
  Disk& disk_;
  const std::string directory_;
  const ReplicaIndex& index_;
  const std::uint64_t reserved_bytes_;
  std::atomic<std::uint64_t> unfinished_bytes_ = 0;
  mutable std::atomic<std::uint64_t> capacity_bytes_ = 0;
  mutable std::atomic<std::uint64_t> available_bytes_ = 0;
  /// What may be claimed before measuring again.
  std::atomic<std::int64_t> credit_bytes_ = 0;
};

}  // namespace weft::datanode
