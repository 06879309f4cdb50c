#pragma once

#include <map>
#include <utility>

#include "namenode/namespace/snapshots/lineage.h"

// Whatever is kept for snapshots is listed under the newest one that needs it. When that is
// deleted, each item passes to the next that does, or is let go.
namespace weft::namenode {

using HeldItem = proto::Holding::Item;

/// The items that one edit gives to snapshots.
class Holdings {
 public:
  explicit Holdings(Edit& edit) : edit_(edit), lineage_(edit) {}

  /// Among the snapshots made before this edit.
  Result<std::optional<Keeper>> NewestWith(InodeId inode) {
    return lineage_.NewestWith(inode, {0, edit_.counters_before().era()});
  }

  /// Lists an item of an inode's past. False, and nothing is done, if no snapshot needs it.
  Result<bool> Add(InodeId inode, HeldItem item);
  /// Writes the lists, and charges their usage to the directories that the snapshots have the
  /// inodes in. Call it once, last.
  Result<void> Store();

  /// Takes a stored list away from its deleted snapshot, with its charges.
  Result<void> HandDown(const std::string& key, const proto::Holding& holding);

 private:
  struct List {
    InodeId root;
    std::vector<HeldItem> items;
  };
  struct Surroundings {
    std::vector<InodeId> directories;
    std::uint32_t storage_policy_id = 0;
  };

  Result<Surroundings> SurroundingsOf(InodeId inode, const Keeper& keeper) const;
  Result<void> StoreList(InodeId inode, const Keeper& keeper, std::span<HeldItem> items);
  void Charge(const proto::Holding& holding, int sign);

  Edit& edit_;
  Lineage lineage_;
  std::map<std::pair<Era, InodeId>, List> lists_;
  std::map<InodeId, proto::Usage> charges_;
};

/// Works on a deleted snapshot until the edit has about `changes`. Says whether it finished.
Result<bool> ReclaimSnapshot(Edit& edit, std::size_t changes, proto::Garbage& garbage);

}  // namespace weft::namenode
