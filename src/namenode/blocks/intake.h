#pragma once

#include <memory>

#include "namenode/blocks/data_node_session.h"
#include "namenode/blocks/parts.h"
#include "namenode/blocks/upkeep.h"

namespace weft::namenode {

/// A session that takes a DataNode's messages into `parts`.
std::unique_ptr<DataNodeSession> NewIntake(BlockParts& parts, Upkeep& upkeep,
                                           std::shared_ptr<DataNodeLink> link);

}  // namespace weft::namenode
