#include "namenode/tiering/block_walk.h"

#include "namenode/namespace/ancestry.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/snapshots/registry.h"
#include "namenode/namespace/storage_policies.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

// Past this many, a block may be visited once for each snapshot that holds it.
constexpr std::size_t kMaxRememberedKeptBlocks = 1'000'000;

Result<void> VisitBlocksOf(const View& view, const Path& path, const BlockWalk::Visitor& visit) {
  const std::uint32_t policy_id = StoragePolicyIdOf(path);
  for (std::uint64_t index = 0; index < path.last().row.file().blocks(); ++index) {
    ASSIGN_OR_RETURN(const PlacedBlock block, UpheldBlockAt(view.rows(), path.last(), index));
    RETURN_IF_ERROR(visit(block.row, policy_id));
  }
  return {};
}

}  // namespace

Result<void> BlockWalk::Slice(View& view, const Visitor& visit) {
  if (!walk_) {
    walk_.emplace(std::move(tops_.front()));
    tops_.pop_front();
    at_top_ = true;
  }
  const Result<void> walked = walk_->Slice(view, [&](const Path& path) -> Result<bool> {
    if (path.in_snapshot) {
      RETURN_IF_ERROR(VisitKept(view, path.last(), visit));
    } else {
      RETURN_IF_ERROR(AddSnapshots(view, path, std::exchange(at_top_, false)));
      RETURN_IF_ERROR(VisitBlocksOf(view, path, visit));
    }
    return true;
  });
  // The second is what a file in the way gives.
  const bool missing = !walked && (walked.error().code() == Code::kNotFound ||
                                   walked.error().code() == Code::kPermissionDenied);
  if (!missing) RETURN_IF_ERROR(walked);
  if (missing || walk_->ended()) walk_.reset();
  return {};
}

// A top is also in the snapshots of a directory above it.
Result<void> BlockWalk::AddSnapshots(const View& view, const Path& path, bool is_top) {
  if (!is_top && !path.last().row.directory().snapshottable()) return {};
  const std::optional<std::size_t> depth = SnapshottableDepth(path);
  if (!depth) return {};
  Path directory = path;
  directory.names.resize(*depth);
  directory.inodes.resize(*depth + 1);
  std::string below;
  for (std::size_t i = *depth; i < path.names.size(); ++i) below += "/" + path.names[i];
  ASSIGN_OR_RETURN(const auto roots, SnapshotRootsOf(view.present(), directory));
  for (const std::string& root : roots) tops_.push_front(root + below);
  return {};
}

// What a file still has is reached by the path that it has now.
Result<void> BlockWalk::VisitKept(const View& view, const Inode& file, const Visitor& visit) {
  const std::uint64_t blocks = file.row.file().blocks();
  if (blocks == 0) return {};
  ASSIGN_OR_RETURN(const std::optional<Path> live, PathOf(view.present(), file.id()));
  for (std::uint64_t index = 0; index < blocks; ++index) {
    ASSIGN_OR_RETURN(const PlacedBlock block, UpheldBlockAt(view.rows(), file, index));
    const BlockId id = block.row.id;
    if (live) {
      ASSIGN_OR_RETURN(const auto now,
                       view.present().Find<proto::FileBlock>(FileBlockKey(file.id(), index)));
      if (now && now->block_id() == id.value()) continue;
    }
    if (kept_.contains(id.value())) continue;
    ASSIGN_OR_RETURN(const std::uint32_t policy_id, StoragePolicyIdOfBlock(view.present(), id));
    RETURN_IF_ERROR(visit(block.row, policy_id));
    if (kept_.size() == kMaxRememberedKeptBlocks) kept_.clear();
    kept_.insert(id.value());
  }
  return {};
}

}  // namespace weft::namenode
