#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/tree.h"
#include "namenode/store/keys.h"

namespace weft::namenode::ops {
namespace {

// Other changes wait while a slice is planned.
constexpr std::size_t kChangesPerSlice = 256;

bool SliceHasRoom(const Edit& edit) { return edit.size() < kChangesPerSlice; }

// Each of these says whether it finished.

Result<bool> ReclaimBlocks(Edit& edit, proto::Inode& file) {
  while (file.file().blocks() > 0 && SliceHasRoom(edit)) {
    RETURN_IF_ERROR(RemoveLastBlock(edit, file));
  }
  return file.file().blocks() == 0;
}

Result<bool> ReclaimChildren(Edit& edit, proto::Garbage& garbage) {
  constexpr std::size_t kChildrenPerScan = kChangesPerSlice / 8;
  std::vector<Inode> children;
  RETURN_IF_ERROR(ScanChildren(edit.rows(), InodeId(garbage.inode().id()),
                               garbage.reclaimed_through(), [&](Inode& child) -> Result<bool> {
                                 children.push_back(std::move(child));
                                 return children.size() < kChildrenPerScan;
                               }));
  for (const Inode& child : children) {
    edit.Remove(EntryKey(child.parent, child.name));
    RETURN_IF_ERROR(Discard(edit, child.row));
    garbage.set_reclaimed_through(child.name);
  }
  return children.size() < kChildrenPerScan;
}

}  // namespace

Result<bool> ReclaimSlice(Edit& edit) {
  while (edit.counters().garbage_begin() < edit.counters().garbage_end()) {
    if (!SliceHasRoom(edit)) return true;
    std::string key = GarbageKey(edit.counters().garbage_begin());
    ASSIGN_OR_RETURN(auto garbage, edit.rows().Require<proto::Garbage>(key));
    ASSIGN_OR_RETURN(const bool finished, garbage.inode().has_directory()
                                              ? ReclaimChildren(edit, garbage)
                                              : ReclaimBlocks(edit, *garbage.mutable_inode()));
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
