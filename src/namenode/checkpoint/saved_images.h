#pragma once

#include <cstddef>

#include "client/checkpoint/checkpoint.h"
#include "hadoop/save_namespace.pb.h"
#include "namenode/checkpoint/service.h"

namespace weft::namenode {

/// Writes an image into the name directory, and keeps the newest `retained` there. False if the
/// request finds the newest one recent enough. One caller at a time.
Result<bool> SaveImage(const CheckpointSource& source, const hadoop::SaveNamespaceRequest& request,
                       std::size_t retained, const client::KeepGoing& keep_going);

/// Removes what a crash has left of checkpoints and images. None may be under way.
Result<void> RemoveUnfinishedCheckpoints(const NameDirectory& directory);

}  // namespace weft::namenode
