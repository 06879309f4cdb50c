#include "common/bytes.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/holdings.h"
#include "namenode/namespace/tree.h"
#include "namenode/store/keys.h"

namespace weft::namenode::ops {
namespace {

// Of one block.
constexpr std::size_t kChangesPerFile = 4;
constexpr std::size_t kChangesReclaimedAtOnce = 256;

// Each of these says whether it finished.

Result<bool> ReclaimBlocks(Edit& edit, std::size_t changes, proto::Inode& file) {
  while (file.file().blocks() > 0 && edit.size() < changes) {
    RETURN_IF_ERROR(RemoveLastBlock(edit, file));
  }
  return file.file().blocks() == 0;
}

Result<bool> ReclaimChildren(Edit& edit, std::size_t changes, proto::Garbage& garbage) {
  const std::size_t most = CeilDiv(changes, kChangesPerFile);
  std::vector<Inode> children;
  RETURN_IF_ERROR(ScanChildren(edit.rows(), InodeId(garbage.inode().id()),
                               garbage.reclaimed_through(), [&](Inode& child) -> Result<bool> {
                                 children.push_back(std::move(child));
                                 return children.size() < most;
                               }));
  for (const Inode& child : children) {
    if (edit.size() >= changes) return false;
    edit.Remove(EntryKey(child.parent, child.name));
    RETURN_IF_ERROR(Discard(edit, child.row));
    garbage.set_reclaimed_through(child.name);
  }
  return children.size() < most;
}

Result<bool> ReclaimSome(Edit& edit, std::size_t changes, proto::Garbage& garbage) {
  if (garbage.has_snapshot()) return ReclaimSnapshot(edit, changes, garbage);
  if (garbage.inode().has_directory()) return ReclaimChildren(edit, changes, garbage);
  return ReclaimBlocks(edit, changes, *garbage.mutable_inode());
}

}  // namespace

Result<void> BeginReclaiming(Edit& edit) {
  if (edit.counters().garbage_begin() < edit.counters_before().garbage_end()) return {};
  RETURN_IF_ERROR(ReclaimSlice(kChangesReclaimedAtOnce, edit));
  return {};
}

Result<bool> ReclaimSlice(std::size_t changes, Edit& edit) {
  while (edit.counters().garbage_begin() < edit.counters().garbage_end()) {
    if (edit.size() >= changes) return true;
    std::string key = GarbageKey(edit.counters().garbage_begin());
    ASSIGN_OR_RETURN(auto garbage, edit.rows().Require<proto::Garbage>(key));
    ASSIGN_OR_RETURN(const bool finished, ReclaimSome(edit, changes, garbage));
    if (finished) {
      edit.Remove(std::move(key));
      edit.ChangeCounters().set_garbage_begin(edit.counters().garbage_begin() + 1);
    } else {
      edit.Put(std::move(key), garbage);
    }
  }
  return false;
}

}  // namespace weft::namenode::ops
