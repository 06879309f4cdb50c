#include "namenode/namespace/inotify/events.h"

#include "namenode/namespace/resolve.h"

namespace weft::namenode {
namespace {

void Tell(Edit& edit, hadoop::Event::Type type, const google::protobuf::MessageLite& contents) {
  std::string event(1, static_cast<char>(type));
  contents.AppendToString(&event);
  edit.AddEvent(std::move(event));
}

void TellLength(Edit& edit, hadoop::Event::Type type, const Path& file, std::int64_t length) {
  hadoop::LengthEvent event;
  event.set_path(file.Text());
  event.set_length(length);
  event.set_time(edit.now());
  Tell(edit, type, event);
}

void TellUnlinked(Edit& edit, std::string path) {
  hadoop::UnlinkEvent event;
  event.set_path(std::move(path));
  event.set_time(edit.now());
  Tell(edit, hadoop::Event::UNLINK, event);
}

}  // namespace

void TellCreated(Edit& edit, const Path& path, bool overwrite) {
  const proto::Inode& row = path.last().row;
  // Kept, so that the commonest event allocates next to nothing.
  static thread_local hadoop::CreateEvent event;
  event.Clear();
  event.set_type(row.has_file() ? hadoop::CreateEvent::FILE : hadoop::CreateEvent::DIRECTORY);
  event.set_path(path.Text(path.inodes.size() - 1));
  event.set_time(edit.now());
  event.set_owner(row.owner());
  event.set_group(row.group());
  event.mutable_permission()->set_perm(row.mode());
  if (row.has_file()) {
    event.set_replication(static_cast<std::int32_t>(row.file().replication()));
    event.set_overwrite(overwrite);
    event.set_block_bytes(static_cast<std::int64_t>(row.file().block_bytes()));
    event.set_erasure_coded(row.file().ec_policy_id() != 0);
  }
  Tell(edit, hadoop::Event::CREATE, event);
}

void TellClosed(Edit& edit, const Path& file) {
  TellLength(edit, hadoop::Event::CLOSE, file, static_cast<std::int64_t>(file.last().length()));
}

Result<void> TellClosed(Edit& edit, const Inode& file) {
  ASSIGN_OR_RETURN(const std::optional<Path> path, ResolveId(edit, file.id()));
  if (path) TellLength(edit, hadoop::Event::CLOSE, *path, static_cast<std::int64_t>(file.length()));
  return {};
}

void TellAppended(Edit& edit, const Path& file, bool new_block) {
  hadoop::AppendEvent event;
  event.set_path(file.Text());
  event.set_new_block(new_block);
  Tell(edit, hadoop::Event::APPEND, event);
}

void TellTruncated(Edit& edit, const Path& file, std::uint64_t length) {
  TellLength(edit, hadoop::Event::TRUNCATE, file, static_cast<std::int64_t>(length));
}

void TellConcatenated(Edit& edit, const Path& target, std::span<const Inode> sources) {
  TellAppended(edit, target, false);
  std::string directory = target.Text();
  directory.resize(directory.size() - target.names.back().size());
  for (const Inode& source : sources) TellUnlinked(edit, directory + source.name);
  TellLength(edit, hadoop::Event::CLOSE, target, -1);
}

void TellRenamed(Edit& edit, const Path& from, const Path& to) {
  hadoop::RenameEvent event;
  event.set_source(from.Text());
  event.set_destination(to.Text());
  event.set_time(edit.now());
  Tell(edit, hadoop::Event::RENAME, event);
}

void TellDeleted(Edit& edit, const Path& path) { TellUnlinked(edit, path.Text()); }

void TellReplication(Edit& edit, const Path& file) {
  hadoop::MetadataEvent change;
  change.set_replication(static_cast<std::int32_t>(file.last().row.file().replication()));
  TellMetadata(edit, file, hadoop::MetadataEvent::REPLICATION, std::move(change));
}

void TellTimes(Edit& edit, const Path& path, std::int64_t modified, std::int64_t accessed) {
  hadoop::MetadataEvent change;
  change.set_modified(modified);
  change.set_accessed(accessed);
  TellMetadata(edit, path, hadoop::MetadataEvent::TIMES, std::move(change));
}

void TellMetadata(Edit& edit, const Path& path, hadoop::MetadataEvent::Type type,
                  hadoop::MetadataEvent change) {
  change.set_path(path.Text());
  change.set_type(type);
  Tell(edit, hadoop::Event::METADATA, change);
}

}  // namespace weft::namenode
