#pragma once

#include <cstdint>
#include <span>

#include "hadoop/inotify.pb.h"
#include "namenode/namespace/edit.h"

// How an operation tells inotify's readers what it does. The events travel in its edit, each as a
// byte for its type and then Hadoop's message.
namespace weft::namenode {

/// Of `path.last()`.
void TellCreated(Edit& edit, const Path& path, bool overwrite = false);
void TellClosed(Edit& edit, const Path& file);
/// For one who does not have the path.
Result<void> TellClosed(Edit& edit, const Inode& file);
void TellAppended(Edit& edit, const Path& file, bool new_block);
void TellTruncated(Edit& edit, const Path& file, std::uint64_t length);
void TellConcatenated(Edit& edit, const Path& target, std::span<const Inode> sources);
void TellRenamed(Edit& edit, const Path& from, const Path& to);
void TellDeleted(Edit& edit, const Path& path);
void TellReplication(Edit& edit, const Path& file);
/// -1 for one that stays as it is.
void TellTimes(Edit& edit, const Path& path, std::int64_t modified, std::int64_t accessed);
/// `change` has the fields of its type.
void TellMetadata(Edit& edit, const Path& path, hadoop::MetadataEvent::Type type,
                  hadoop::MetadataEvent change);

}  // namespace weft::namenode
