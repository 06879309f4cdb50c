#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "datanode/store/disk_set.h"

// Choices among a DataNode's disks, none of which waits long for a disk that stalls.
namespace weft::datanode {

Error StaleReplica(const Volume::Found& found, GenerationStamp wanted);

/// What the disks say of one block.
struct Sightings {
  /// The one to use first.
  std::vector<Volume::Found> replicas;
  std::vector<std::pair<const Volume*, Error>> unanswered;

  /// Fails if this disk could hold a replica that is not listed.
  Result<void> RequireAnswerOf(const Volume& volume) const;
  /// The replica under `name.stamp` or a newer one; kReplicaNotFound only if every disk answered.
  Result<Volume::Found> Current(const ReplicaName& name) &&;
};

/// The caller holds the block's lock. If memory has a replica under `enough` or a newer stamp, no
/// device is read.
Sightings Sight(const DiskSet& disks, const BlockKey& block,
                std::optional<GenerationStamp> enough = std::nullopt);

/// Has each disk's space measured anew.
void MeasureSpace(const Volumes& volumes);

/// Where a new replica goes; `turn` counts the disks that have had theirs.
Result<std::shared_ptr<Volume>> ChooseVolume(const DiskSet& disks, const NewReplica& request,
                                             std::atomic<std::size_t>& turn);

}  // namespace weft::datanode
