#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "datanode/store/volume.h"

namespace weft::datanode {

/// Of two replicas of one block, whether the first is the one to use.
bool Outranks(const Volume::Found& one, const Volume::Found& other);

/// Finds the blocks that are on two disks, as after a disk was away or a crash interrupted a
/// replacement, and deletes a replica that the other is proven to make needless. Any other stays
/// for the NameNode to judge. It waits for the disks, and passes over those that close.
void RemoveTwins(const std::vector<std::weak_ptr<Volume>>& volumes, BlockLocks& locks,
                 const std::stop_token& stop);

}  // namespace weft::datanode
