#include "namenode/namespace/snapshots/holdings.h"

#include <algorithm>

#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/quotas/usage.h"
#include "namenode/namespace/snapshots/past_rows.h"

namespace weft::namenode {
namespace {

// Keeps a slice of reclaiming small.
constexpr std::size_t kMaxItemsInHolding = 32;

bool TakesRoom(const HeldItem& item) { return item.has_usage(); }

Result<void> LetGo(Edit& edit, const HeldItem& item) {
  if (item.has_key()) edit.Remove(HistoryKey(item.key(), item.until()));
  if (!item.has_block_id()) return {};
  const BlockId id(item.block_id());
  ASSIGN_OR_RETURN(auto block, edit.rows().Find<proto::StoredBlock>(BlockKey(id)));
  if (!block) return {};
  if (!item.floor()) return GiveUpBlock(edit, id);
  auto& floors = *block->mutable_floors()->mutable_floors();
  const auto own = std::ranges::find(floors, item.until(), [](auto& one) { return one.until(); });
  if (own != floors.end()) floors.erase(own);
  edit.Put(BlockKey(id), *block);
  return {};
}

}  // namespace

Result<bool> Holdings::Add(InodeId inode, HeldItem item) {
  ASSIGN_OR_RETURN(const auto keeper, lineage_.NewestWith(inode, {item.since(), item.until()}));
  if (!keeper) return false;
  List& list = lists_[{keeper->snapshot, inode}];
  list.root = keeper->root;
  list.items.push_back(std::move(item));
  return true;
}

// Above the snapshot's directory nothing can have moved. Policies are the latest known, as they
// were when the usage last counted as live.
Result<Holdings::Surroundings> Holdings::SurroundingsOf(InodeId inode, const Keeper& keeper) const {
  const PastRows past(edit_.before(), keeper.snapshot);
  const Rows* links = &past;
  Surroundings found;
  for (InodeId id = inode; id != InodeId();) {
    const Heat heat = id == inode ? Heat::kOrdinary : Heat::kHot;
    if (id == keeper.root) links = &edit_.before();
    proto::InodeLink link;
    if (id != kRootId) {
      ASSIGN_OR_RETURN(link, links->Require<proto::InodeLink>(LinkKey(id), heat));
    }
    if (found.storage_policy_id == 0) {
      const std::string key = EntryKey(InodeId(link.parent()), link.name());
      proto::Inode row;
      RETURN_IF_ERROR(edit_.before().Load(key, heat, row));
      if (row.id() != id.value()) RETURN_IF_ERROR(past.Load(key, heat, row));
      found.storage_policy_id = row.storage_policy_id();
    }
    if (id != inode) found.directories.push_back(id);
    id = InodeId(link.parent());
  }
  return found;
}

void Holdings::Charge(const proto::Holding& holding, int sign) {
  proto::Usage sum;
  for (const HeldItem& item : holding.items()) AddUsage(sum, item.usage());
  for (const std::uint64_t id : holding.directories()) AddUsage(charges_[InodeId(id)], sum, sign);
}

Result<void> Holdings::StoreList(InodeId inode, const Keeper& keeper, std::span<HeldItem> items) {
  Surroundings around;
  if (std::ranges::any_of(items, TakesRoom)) {
    ASSIGN_OR_RETURN(around, SurroundingsOf(inode, keeper));
  }
  while (!items.empty()) {
    proto::Holding holding;
    for (const InodeId directory : around.directories) holding.add_directories(directory.value());
    for (HeldItem& item : items.first(std::min(items.size(), kMaxItemsInHolding))) {
      if (item.has_usage()) {
        ApplyStoragePolicy(*item.mutable_usage(), around.storage_policy_id);
        item.mutable_usage()->clear_untyped();
      }
      *holding.add_items() = std::move(item);
    }
    items = items.subspan(holding.items_size());
    Charge(holding, 1);
    const std::uint64_t number = edit_.counters().last_holding() + 1;
    edit_.ChangeCounters().set_last_holding(number);
    edit_.Put(HoldingKey(keeper.snapshot, inode, number), holding);
  }
  return {};
}

Result<void> Holdings::Store() {
  for (auto& [owner, list] : lists_) {
    const Keeper keeper{.snapshot = owner.first, .root = list.root};
    RETURN_IF_ERROR(StoreList(owner.second, keeper, list.items));
  }
  for (const auto& [directory, change] : charges_) {
    if (IsNothing(change)) continue;
    ASSIGN_OR_RETURN(proto::Usage held, HeldBelow(edit_.rows(), directory));
    AddUsage(held, change);
    if (IsNothing(held)) {
      edit_.Remove(HeldUsageKey(directory));
    } else {
      edit_.Put(HeldUsageKey(directory), held);
    }
  }
  return {};
}

Result<void> Holdings::HandDown(const std::string& key, const proto::Holding& holding) {
  edit_.Remove(key);
  Charge(holding, -1);
  for (const HeldItem& item : holding.items()) {
    ASSIGN_OR_RETURN(const bool needed, Add(InodeInHoldingKey(key), item));
    if (!needed) RETURN_IF_ERROR(LetGo(edit_, item));
  }
  return {};
}

Result<bool> ReclaimSnapshot(Edit& edit, std::size_t changes, proto::Garbage& garbage) {
  std::vector<std::pair<std::string, proto::Holding>> found;
  std::size_t planned = edit.size();
  const std::string prefix = HoldingKey(garbage.snapshot());
  const std::string from =
      garbage.has_reclaimed_through() ? KeyAfter(garbage.reclaimed_through()) : prefix;
  RETURN_IF_ERROR(edit.rows().Scan(
      prefix, from, [&](std::string_view key, std::string_view row) -> Result<bool> {
        proto::Holding& holding = found.emplace_back(key, proto::Holding()).second;
        RETURN_IF_ERROR(Rows::Parse(key, row, holding));
        planned += 1 + holding.items_size();
        return planned < changes;
      }));
  Holdings holdings(edit);
  for (const auto& [key, holding] : found) {
    RETURN_IF_ERROR(holdings.HandDown(key, holding));
    garbage.set_reclaimed_through(key);
  }
  RETURN_IF_ERROR(holdings.Store());
  if (planned >= changes) return false;
  edit.ChangeCounters().set_deleted_snapshots(edit.counters().deleted_snapshots() - 1);
  return true;
}

}  // namespace weft::namenode
