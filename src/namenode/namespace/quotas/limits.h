#pragma once

#include "namenode/namespace/inode.h"
#include "namenode/store/rows.h"

namespace weft::namenode {

/// All that counts against the quota of `directory.last()`: itself, what is `below` it with the
/// storage policy that applies there, and what snapshots have `held` of it.
proto::Usage ChargedUsage(const Path& directory, proto::Usage below, const proto::Usage& held);

/// Fails, with Hadoop's message, if something has grown and is then past the directory's quota.
Result<void> RequireWithinQuota(const Path& directory, const proto::Usage& before,
                                const proto::Usage& after);

}  // namespace weft::namenode
