#pragma once

#include <map>
#include <optional>
#include <vector>

#include "namenode/namespace/edit.h"
#include "namenode/namespace/snapshots/history_keys.h"

namespace weft::namenode {

/// A snapshot, and the directory that it is of.
struct Keeper {
  Era snapshot = 0;
  InodeId root;
};

/// Says which snapshots contain an inode, wherever it has been moved since and though it may have
/// been deleted. It remembers what it reads, so it lasts for one operation.
class Lineage {
 public:
  explicit Lineage(const Rows& rows) : links_(rows), snapshots_(rows) {}
  /// An edit's own changes to links have no history yet, but the snapshots that it deletes are
  /// gone.
  explicit Lineage(const Edit& edit) : links_(edit.before()), snapshots_(edit.rows()) {}

  /// The newest snapshot among those of `eras` that contains the inode.
  Result<std::optional<Keeper>> NewestWith(InodeId id, Eras eras);

 private:
  struct Stay {
    InodeId inode;
    Eras eras;
  };
  struct Node {
    std::optional<proto::Snapshottable> snapshottable;
    std::optional<proto::InodeLink> link;
    // These two are read when first needed.
    std::optional<std::vector<Stay>> earlier_parents;
    std::map<Era, std::optional<Era>> newest_before;
  };

  Result<Node*> NodeOf(InodeId id, Heat heat);
  Result<std::optional<Era>> OwnSnapshot(const Stay& stay, Node& node) const;
  Result<void> AddParents(const Stay& stay, Node& node, std::vector<Stay>& parents) const;

  const Rows& links_;
  const Rows& snapshots_;
  std::map<InodeId, Node> nodes_;
};

/// Whether a snapshot contains the inode with a row that it has had since `since`.
Result<bool> IsInSnapshot(const Edit& edit, InodeId id, Era since = 0);

/// The inode's path if it exists, or else that in the newest snapshot that contains it.
Result<std::optional<Path>> LastKnownPath(const Rows& rows, InodeId id);

}  // namespace weft::namenode
