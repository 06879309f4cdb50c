#pragma once

#include <span>
#include <string>

#include "namenode/blocks/holders.h"

// Blocks and their holders as tasks name them.
namespace weft::namenode {

/// What the good holders agree on, for the indices that the row has no CRC of.
BlockCrcs UnrecordedCrcs(const BlockRow& row, std::span<const ReplicaHolder> holders);

proto::BlockFacts FactsOf(const BlockRow& row, std::span<const ReplicaHolder> holders);

proto::PiecePlace PlaceOf(const RosterNode& node, const std::string& disk_id, int index);
proto::PiecePlace PlaceOf(const ReplicaHolder& holder);

}  // namespace weft::namenode
