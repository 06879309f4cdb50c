#include "datanode/store/reclaimer.h"

#include <chrono>

#include "common/log.h"
#include "datanode/store/identity.h"
#include "datanode/store/set_aside.h"

namespace weft::datanode {
namespace {

constexpr std::chrono::milliseconds kReclaimPeriod(500);
constexpr std::size_t kBlocksPerStep = 256;

}  // namespace

Reclaimer::Reclaimer(DiskParts& parts, BlockLocks& locks)
    : parts_(parts), locks_(locks), task_("disk-reclaim", kReclaimPeriod, [this] { Run(); }) {}

void Reclaimer::Run() {
  if (!parts_.health().in_service()) return;
  // Files that are open take writes without complaint after their directory has been wiped.
  const Result<bool> marked = parts_.disk->Exists(IdentityPath(parts_.disk->directory()));
  if (!marked || !*marked) return parts_.health().RequestProbe();
  parts_.slots.RemoveIdle();
  parts_.ballast.Restore();
  if (may_have_set_aside_) {
    const Result<bool> none_left = ExpireSetAside(*parts_.disk);
    may_have_set_aside_ = !none_left || !*none_left;
  }
  if (!parts_.has_garbage.exchange(false)) return;
  std::string failure;
  for (const Result<void>& outcome : {SweepLooseFiles(), CompactPacks()}) {
    if (!outcome) failure = outcome.error().message();
  }
  if (!failure.empty()) {
    parts_.has_garbage = true;
    if (failure != last_failure_) LogWarning("cannot reclaim space yet: {}", failure);
  }
  last_failure_ = failure;
}

Result<void> Reclaimer::SweepLooseFiles() {
  ASSIGN_OR_RETURN(const bool none_left, parts_.loose.Sweep(stopping_));
  if (!none_left) parts_.has_garbage = true;
  return {};
}

Result<void> Reclaimer::CompactPacks() {
  std::vector<std::uint64_t> wasteful = parts_.packs.Wasteful();
  std::map<std::uint64_t, std::uint64_t> live_bytes = parts_.index->LiveBytesByPack();
  std::erase_if(unreadable_,
                [&](const auto& entry) { return live_bytes[entry.first] != entry.second; });
  std::erase_if(wasteful, [&](std::uint64_t pack) { return unreadable_.contains(pack); });
  // Deletions during a move leave garbage in the new pack, so any work calls for another look.
  if (!wasteful.empty()) parts_.has_garbage = true;
  std::erase_if(wasteful, [&](std::uint64_t pack) {
    return live_bytes[pack] > 0 && parts_.packs.IsBeingEmptied(pack);
  });
  // All are sealed first, or records would be moved into a pack that is about to be emptied.
  std::vector<std::uint64_t> sealed;
  for (const std::uint64_t pack : wasteful) {
    if (parts_.packs.Seal(pack)) sealed.push_back(pack);
  }
  Result<void> outcome;
  for (const std::uint64_t pack : sealed) {
    if (auto compacted = Compact(pack, live_bytes[pack]); !compacted)
      outcome = std::move(compacted);
  }
  return outcome;
}

Result<void> Reclaimer::Compact(std::uint64_t pack, std::uint64_t live_bytes) {
  // A copy that ran out of room would leave the index none in which to drop it again.
  if (live_bytes > 0) RETURN_IF_ERROR(parts_.space.RequireFree(live_bytes + Ballast::kBytes));
  std::optional<Error> unreadable;
  for (std::uint64_t offset = 0;;) {
    if (stopping_) return {};
    ASSIGN_OR_RETURN(const auto members, parts_.index->Members(pack, offset, kBlocksPerStep));
    if (members.empty()) break;
    ASSIGN_OR_RETURN(auto left, Move(members));
    if (left) unreadable = std::move(left);
    offset = members.back().place.offset + 1;
  }
  const std::uint64_t still_live = parts_.index->LiveBytesByPack()[pack];
  ASSIGN_OR_RETURN(const auto members, parts_.index->Members(pack, 0, 1));
  if (members.empty()) return parts_.packs.Remove(pack);
  if (unreadable) {
    unreadable_[pack] = still_live;
    LogWarning("a pack stays until its unreadable replicas are deleted: {}", unreadable->message());
  }
  return {};
}

Result<std::optional<Error>> Reclaimer::Move(const std::vector<ReplicaIndex::PackMember>& members) {
  std::optional<Error> unreadable;
  std::vector<std::pair<ReplicaIndex::PackMember, Packs::Pending>> copies;
  std::set<BlockKey> blocks;
  for (const auto& member : members) {
    const Result<std::string> record = parts_.packs.ReadRecord(member.place);
    if (!record) {
      unreadable = record.error();
      continue;
    }
    ASSIGN_OR_RETURN(Packs::Pending copy, parts_.packs.AddRecord(*record));
    if (!copies.empty() && copies.back().second.place().pack != copy.place().pack) {
      RETURN_IF_ERROR(copies.back().second.Sync());
    }
    copies.emplace_back(member, std::move(copy));
    blocks.insert(member.block);
  }
  if (copies.empty()) return unreadable;
  RETURN_IF_ERROR(copies.back().second.Sync());

  const auto held = locks_.LockAll(std::move(blocks), parts_.disk->health());
  std::vector<ReplicaIndex::Change> changes;
  for (const auto& [member, copy] : copies) {
    ASSIGN_OR_RETURN(auto row, parts_.index->Find(member.block));
    if (!row || row->packed != member.place) continue;
    row->packed = copy.place();
    changes.push_back({member.block, row});
  }
  RETURN_IF_ERROR(parts_.index->Commit(changes, ReplicaIndex::Durability::kSynced));
  return unreadable;
}

}  // namespace weft::datanode
