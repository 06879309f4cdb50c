#include "namenode/namespace/snapshots/lineage.h"

#include <algorithm>

#include "namenode/namespace/ancestry.h"
#include "namenode/namespace/snapshots/past_rows.h"
#include "namenode/namespace/snapshots/registry.h"

namespace weft::namenode {
namespace {

constexpr Era kEndOfTime = UINT64_MAX;

}  // namespace

Result<Lineage::Node*> Lineage::NodeOf(InodeId id, Heat heat) {
  if (const auto known = nodes_.find(id); known != nodes_.end()) return &known->second;
  Node node;
  ASSIGN_OR_RETURN(node.snapshottable,
                   snapshots_.Find<proto::Snapshottable>(SnapshottableKey(id), heat));
  ASSIGN_OR_RETURN(node.link, links_.Find<proto::InodeLink>(LinkKey(id), heat));
  return &nodes_.emplace(id, std::move(node)).first->second;
}

Result<std::optional<Era>> Lineage::OwnSnapshot(const Stay& stay, Node& node) const {
  if (!node.snapshottable || node.snapshottable->snapshots() == 0) return std::nullopt;
  const Era newest = node.snapshottable->newest();
  if (newest < stay.eras.since) return std::nullopt;
  if (newest < stay.eras.until) return newest;
  const auto [earlier, is_new] = node.newest_before.try_emplace(stay.eras.until);
  if (is_new) {
    ASSIGN_OR_RETURN(const auto snapshot,
                     NewestSnapshotIn(snapshots_, stay.inode, {0, stay.eras.until}));
    if (snapshot) earlier->second = snapshot->id();
  }
  if (earlier->second < stay.eras.since) return std::nullopt;
  return earlier->second;
}

// The newest comes last.
Result<void> Lineage::AddParents(const Stay& stay, Node& node, std::vector<Stay>& parents) const {
  const auto add = [&](InodeId parent, Eras eras) {
    eras = {std::max(eras.since, stay.eras.since), std::min(eras.until, stay.eras.until)};
    if (!eras.empty()) parents.push_back({parent, eras});
  };
  const auto& link = node.link;
  const bool moved = !link || (link->has_born() && link->since() > stay.eras.since);
  if (moved && !node.earlier_parents) {
    std::vector<Stay>& earlier = node.earlier_parents.emplace();
    const std::string prefix = VersionsPrefix(LinkKey(stay.inode));
    RETURN_IF_ERROR(links_.Scan(
        prefix, prefix, [&](std::string_view key, std::string_view row) -> Result<bool> {
          proto::InodeLink old;
          RETURN_IF_ERROR(Rows::Parse(key, row, old));
          earlier.push_back({InodeId(old.parent()), {old.since(), EraInHistoryKey(key)}});
          return true;
        }));
  }
  if (moved) {
    for (const Stay& earlier : *node.earlier_parents) add(earlier.inode, earlier.eras);
  }
  if (link) add(InodeId(link->parent()), {link->since(), kEndOfTime});
  return {};
}

// Each step up divides the eras among the parents that the inode had in them. Since the newest are
// tried first, so is the answer.
Result<std::optional<Keeper>> Lineage::NewestWith(InodeId id, Eras eras) {
  std::vector<Stay> pending;
  if (!eras.empty()) pending.push_back({id, eras});
  while (!pending.empty()) {
    const Stay stay = pending.back();
    pending.pop_back();
    ASSIGN_OR_RETURN(Node* const node,
                     NodeOf(stay.inode, stay.inode == id ? Heat::kOrdinary : Heat::kHot));
    // No directory above can have had this one in a later snapshot, for they do not nest.
    ASSIGN_OR_RETURN(const std::optional<Era> own, OwnSnapshot(stay, *node));
    if (own) return Keeper{.snapshot = *own, .root = stay.inode};
    if (stay.inode != kRootId) RETURN_IF_ERROR(AddParents(stay, *node, pending));
  }
  return std::nullopt;
}

Result<bool> IsInSnapshot(const Edit& edit, InodeId id, Era since) {
  const proto::NamespaceCounters& counters = edit.counters_before();
  if (counters.snapshots() == 0) return false;
  ASSIGN_OR_RETURN(const auto keeper, Lineage(edit).NewestWith(id, {since, counters.era()}));
  return keeper.has_value();
}

Result<std::optional<Path>> LastKnownPath(const Rows& rows, InodeId id) {
  ASSIGN_OR_RETURN(std::optional<Path> path, PathOf(rows, id));
  if (path) return path;
  ASSIGN_OR_RETURN(const auto keeper, Lineage(rows).NewestWith(id, {0, kEndOfTime}));
  if (!keeper) return std::nullopt;
  ASSIGN_OR_RETURN(path, PathOf(rows, keeper->root));
  if (!path) return std::nullopt;
  ASSIGN_OR_RETURN(const auto snapshot,
                   rows.Require<proto::Snapshot>(SnapshotOrderKey(keeper->root, keeper->snapshot)));
  const SnapshotRows shown(rows, snapshot);
  ASSIGN_OR_RETURN(Path root, SnapshotRoot(shown, snapshot, *std::move(path)));
  return PathBelow(shown, std::move(root), id);
}

}  // namespace weft::namenode
