#pragma once

#include <memory>

#include "client/checkpoint/checkpoint.h"
#include "namenode/checkpoint/service.h"

namespace weft::namenode {

/// Links the store's files under the directory's outgoing path, until the result is destroyed. It
/// reads them through first, so that a damaged store is not passed on. Chunks may then be read in
/// any order, on any thread.
Result<std::unique_ptr<client::Checkpoint>> TakeCheckpoint(const CheckpointSource& source,
                                                           const client::KeepGoing& keep_going);

}  // namespace weft::namenode
