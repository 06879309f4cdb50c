#pragma once

#include <optional>

#include "datanode/store/fences.h"
#include "datanode/store/lookup.h"
#include "datanode/store/volume_writer.h"

namespace weft::datanode {

/// Puts one temporary replica in the place of its block's others; see NewReplica::temporary.
class Replacement {
 public:
  /// Fails if a copy under `stamp` could never be installed.
  static Result<Replacement> Begin(DiskSet& disks, Fences& fences, const Sightings& seen,
                                   GenerationStamp stamp);

  Result<ReplicaInfo> operator()(VolumeWriter& copy, ReplicaState state) const;

 private:
  Replacement(DiskSet& disks, Fences& fences, std::optional<ReplicaRow> original)
      : disks_(disks), fences_(fences), original_(original) {}

  Result<void> Displace(const Volume::Found& old, const ReplicaInfo& copy,
                        ReplicaState state) const;

  DiskSet& disks_;
  Fences& fences_;
  /// What the block had here when the copy began.
  std::optional<ReplicaRow> original_;
};

}  // namespace weft::datanode
