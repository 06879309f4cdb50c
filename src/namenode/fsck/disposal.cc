#include "namenode/fsck/disposal.h"

#include <algorithm>

#include "common/log.h"
#include "namenode/blocks/replica.h"
#include "namenode/fsck/block_health.h"
#include "namenode/fsck/salvage.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/tree.h"

namespace weft::namenode::fsck {
namespace {

/// The file, if it is as it was found and what is known of its blocks is final.
Result<Path> Revisit(View& view, const Path& found) {
  RETURN_IF_ERROR(view.blocks().RequireAllHeardFrom());
  ASSIGN_OR_RETURN(Path path, Resolve(view, found.Text()));
  const proto::Inode& now = path.last().row;
  const proto::Inode& then = found.last().row;
  if (!path.exists() || now.id() != then.id() || now.modified() != then.modified() ||
      now.file().SerializeAsString() != then.file().SerializeAsString()) {
    return Fail(Code::kIo, "it has changed since it was checked");
  }
  return path;
}

/// As Revisit, and only if the same blocks are lost: a copy would lack one that has come back.
Result<Path> RevisitLost(View& view, const LostFile& found) {
  ASSIGN_OR_RETURN(Path path, Revisit(view, found.path));
  ASSIGN_OR_RETURN(const std::vector<BlockRow> lost, LostBlocks(view, path.last()));
  if (!std::ranges::equal(lost, found.blocks, {}, &BlockRow::id, &BlockRow::id)) {
    return Fail(Code::kIo, "blocks of it have come back or been lost since it was checked");
  }
  return path;
}

struct Whereabouts {
  BlockRow row;
  hadoop::LocatedBlock located;
  bool lost = false;
};

Result<Whereabouts> FindRemains(const Errand& errand, const Path& file, std::uint64_t index) {
  Whereabouts found;
  RETURN_IF_ERROR(errand.Read([&](View& view) -> Result<void> {
    ASSIGN_OR_RETURN(const Path path, Revisit(view, file));
    ASSIGN_OR_RETURN(const PlacedBlock block, BlockAt(view.rows(), path.last(), index));
    ASSIGN_OR_RETURN(const BlockHealth health, BlockHealth::Of(view.blocks(), block.row));
    found = {.row = block.row, .lost = health.lost()};
    ASSIGN_OR_RETURN(found.located, view.blocks().LocateForReader(block.row, block.offset, ""));
    // Readers are not sent to a node in maintenance, and what it has would pass for lost.
    if (found.located.locs_size() < std::min(health.pieces, health.needed)) {
      return Fail(Code::kIo, "part of {} is only on DataNodes that serve no readers for now",
                  BlockNameOf(block.row.id));
    }
    return {};
  }));
  return found;
}

Result<bool> NameIsTaken(const FileSystem& fs, const std::string& path) {
  const Result<FileStatus> status = fs.Stat(path);
  if (status || status.error().code() == Code::kNotFound) return status.ok();
  return status.error();
}

}  // namespace

Result<std::unique_ptr<Disposal>> Disposal::Open(const Errand& errand, const Options& options,
                                                 Config config, const Address& self) {
  // Nothing may keep a NameNode from stopping for long, or the report silent. A slow holder is
  // waited for, since it may be the last.
  RETURN_IF_ERROR(config.Set("weft.client.namenode.retry-window", "1s"));
  RETURN_IF_ERROR(config.Set("dfs.client.socket-timeout", "10s"));
  RETURN_IF_ERROR(config.Set("weft.client.read.slow-threshold", "10s"));
  ASSIGN_OR_RETURN(FileSystem fs, FileSystem::Connect(config, {.uri = "hdfs://" + self.ToString(),
                                                               .user = errand.caller().user}));
  ASSIGN_OR_RETURN(auto transfers, client::MakeTransferContext(config, "fsck"));
  return std::unique_ptr<Disposal>(
      new Disposal(errand, options, std::move(fs), std::move(transfers)));
}

Result<void> Disposal::Take(const LostFile& lost) const {
  const Path& file = lost.path;
  RETURN_IF_ERROR(errand_.Read([&](View& view) -> Result<void> {
    RETURN_IF_ERROR(RevisitLost(view, lost));
    return {};
  }));
  RETURN_IF_ERROR(options_.move ? Move(file) : RequireUnreadable(file));
  if (!options_.remove) return {};
  RETURN_IF_ERROR(errand_.Write("delete", [lost](Edit& edit) -> Result<void> {
    ASSIGN_OR_RETURN(Path path, RevisitLost(edit, lost));
    RETURN_IF_ERROR(RequireMayRemove(edit, path));
    TellDeleted(edit, path);
    return Unlink(edit, path);
  }));
  LogInfo("fsck deleted {} for {}", file.Text(), errand_.caller().user);
  return {};
}

Result<void> Disposal::Move(const Path& file) const {
  const std::string name = std::string(kLostAndFound) + file.Text();
  std::string target = name;
  for (int number = 1;; ++number) {
    RETURN_IF_ERROR(errand_.keep_going()());
    ASSIGN_OR_RETURN(const bool taken, NameIsTaken(fs_, target));
    if (!taken) break;
    // As in Hadoop, a file is salvaged once. But none is deleted on the word of an old copy.
    if (!options_.remove) return {};
    target = fmt::format("{}.{}", name, number);
  }
  ASSIGN_OR_RETURN(const auto salvage, Salvage::Begin(fs_));
  for (std::uint64_t index = 0; index < file.last().row.file().blocks(); ++index) {
    ASSIGN_OR_RETURN(const Whereabouts block, FindRemains(errand_, file, index));
    RETURN_IF_ERROR(ReadRemains(transfers_, block.located, block.row.layout.policy,
                                errand_.keep_going(), std::bind_front(&Salvage::Add, &*salvage)));
  }
  RETURN_IF_ERROR(salvage->Commit(target));
  LogInfo("fsck copied the remains of {} to {}", file.Text(), target);
  return {};
}

// A reader's word may be all that there is against a replica, and replicas that are damaged in
// different places still make a whole block.
Result<void> Disposal::RequireUnreadable(const Path& file) const {
  for (std::uint64_t index = 0; index < file.last().row.file().blocks(); ++index) {
    ASSIGN_OR_RETURN(const Whereabouts block, FindRemains(errand_, file, index));
    if (!block.lost) continue;
    if (block.located.locs_size() < PiecesToRead(block.row)) return {};
    std::uint64_t readable = 0;
    RETURN_IF_ERROR(ReadRemains(transfers_, block.located, block.row.layout.policy,
                                errand_.keep_going(),
                                [&](std::uint64_t /*offset*/, ByteView bytes) {
                                  readable += bytes.size();
                                  return Result<void>();
                                }));
    if (readable < block.row.length) return {};
  }
  return Fail(Code::kIo, "every byte of it can still be read; -move makes a sound copy");
}

}  // namespace weft::namenode::fsck
