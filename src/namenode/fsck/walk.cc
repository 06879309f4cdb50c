#include "namenode/fsck/walk.h"

#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/registry.h"
#include "namenode/store/keys.h"

namespace weft::namenode::fsck {
namespace {

constexpr std::uint64_t kRowsInWalkSlice = 1000;

void StepDown(Path& path, Inode child) {
  path.names.push_back(child.name);
  path.inodes.push_back(std::move(child));
}

/// Returns the name that was left.
std::string StepUp(Path& path) {
  std::string name = std::move(path.names.back());
  path.names.pop_back();
  path.inodes.pop_back();
  return name;
}

Result<void> RequireMayInspect(const View& view, const Path& path) {
  return RequireAccess(view, path, path.last().is_directory() ? kRead | kExecute : kRead);
}

/// Goes down as far as the names are still directories. Returns the name to go on after.
Result<std::string> Retrace(const View& view, Path& path, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const InodeId parent = path.last().id();
    ASSIGN_OR_RETURN(auto row, view.rows().Find<proto::Inode>(EntryKey(parent, name)));
    if (!row || !row->has_directory()) return name;
    StepDown(path, {.parent = parent, .name = name, .row = *std::move(row)});
    RETURN_IF_ERROR(RequireMayInspect(view, path));
  }
  return "";
}

}  // namespace

Result<void> SlicedWalk::Slice(View& view, const Visitor& visit) {
  ASSIGN_OR_RETURN(Path path, Resolve(view, top_));
  ended_ = !path.exists();
  if (ended_) return {};
  RETURN_IF_ERROR(RequireMayInspect(view, path));
  const auto depth = std::ssize(path.names);

  std::uint64_t rows = 0;
  bool goes_on = true;
  const auto take_last = [&]() -> Result<void> {
    ASSIGN_OR_RETURN(goes_on, visit(path));
    rows += 1 + path.last().row.file().blocks();
    goes_on = goes_on && rows < kRowsInWalkSlice;
    if (!goes_on) position_.emplace(path.names.begin() + depth, path.names.end());
    return {};
  };
  std::string after;
  if (position_) {
    ASSIGN_OR_RETURN(after, Retrace(view, path, *position_));
  } else {
    position_.emplace();
    RETURN_IF_ERROR(take_last());
  }

  while (goes_on) {
    bool went_down = false;
    const auto take_child = [&](Inode& child) -> Result<bool> {
      StepDown(path, std::move(child));
      RETURN_IF_ERROR(RequireMayInspect(view, path));
      RETURN_IF_ERROR(take_last());
      went_down = path.last().has_children();
      if (!went_down) StepUp(path);
      return goes_on && !went_down;
    };
    if (path.last().has_children()) {
      RETURN_IF_ERROR(ScanChildren(view.rows(), path.last().id(), after, take_child));
    }
    if (went_down || !goes_on) {
      after.clear();
    } else if (std::ssize(path.names) > depth) {
      after = StepUp(path);
    } else {
      ended_ = true;
      break;
    }
  }
  return {};
}

Result<void> TreeWalk::Slice(View& view, const SlicedWalk::Visitor& visit) {
  RETURN_IF_ERROR(walk_->Slice(view, [&](const Path& path) -> Result<bool> {
    if (with_snapshots_) {
      ASSIGN_OR_RETURN(const auto roots, SnapshotRootsOf(view.present(), path));
      snapshots_.insert(snapshots_.end(), roots.begin(), roots.end());
    }
    return visit(path);
  }));
  if (walk_->ended() && !snapshots_.empty()) {
    walk_.emplace(std::move(snapshots_.front()));
    snapshots_.pop_front();
  }
  return {};
}

}  // namespace weft::namenode::fsck
