#include "datanode/store/reclaimer.h"

#include <chrono>

#include "common/log.h"

namespace weft::datanode {
namespace {

constexpr std::chrono::milliseconds kReclaimPeriod(500);
constexpr std::size_t kBlocksPerStep = 256;

}  // namespace

Reclaimer::Reclaimer(DiskParts& parts, BlockLocks& locks, IsBeingWritten is_being_written)
    : parts_(parts),
      locks_(locks),
      is_being_written_(std::move(is_being_written)),
      task_("disk-reclaim", kReclaimPeriod, [this] { Run(); }) {}

void Reclaimer::Run() {
  parts_.slots.RemoveIdle();
  parts_.ballast.Restore();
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
  ASSIGN_OR_RETURN(const auto marked, parts_.index->Loose(kBlocksPerStep));
  if (marked.empty()) return {};
  parts_.has_garbage = true;
  for (const BlockKey& block : marked) {
    const auto held = locks_.Lock(block);
    if (is_being_written_(block)) continue;
    ASSIGN_OR_RETURN(const bool still_loose, parts_.index->IsLoose(block));
    if (!still_loose) continue;
    // Should a damaged index hold both a mark and a row, the row wins.
    ASSIGN_OR_RETURN(const auto row, parts_.index->Find(block));
    if (!row || row->packed) {
      // A commit that failed could surface after a crash and own the files; a synced one buries it.
      RETURN_IF_ERROR(parts_.index->MarkLoose(block));
      RETURN_IF_ERROR(parts_.files.Remove({block}));
    }
    RETURN_IF_ERROR(parts_.index->UnmarkLoose({block}));
    if (stopping_) break;
  }
  return {};
}

Result<void> Reclaimer::CompactPacks() {
  ASSIGN_OR_RETURN(const auto wasteful, parts_.packs.Wasteful());
  // All are sealed first, or records would be moved into a pack that is about to be emptied.
  std::vector<std::uint64_t> sealed;
  for (const std::uint64_t pack : wasteful) {
    if (parts_.packs.Seal(pack)) sealed.push_back(pack);
  }
  // Deletions during a move leave garbage in the new pack, so any work calls for another look.
  if (!wasteful.empty()) parts_.has_garbage = true;
  std::map<std::uint64_t, std::uint64_t> live_bytes = parts_.index->LiveBytesByPack();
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
  while (!stopping_) {
    ASSIGN_OR_RETURN(const auto members, parts_.index->Members(pack, kBlocksPerStep));
    if (members.empty()) return parts_.packs.Remove(pack);
    RETURN_IF_ERROR(Move(members));
  }
  return {};
}

Result<void> Reclaimer::Move(const std::vector<ReplicaIndex::PackMember>& members) {
  std::vector<Packs::Pending> copies;
  std::set<BlockKey> blocks;
  for (const auto& member : members) {
    ASSIGN_OR_RETURN(Packs::Pending copy, parts_.packs.AddCopy(member.place));
    if (!copies.empty() && copies.back().place().pack != copy.place().pack) {
      RETURN_IF_ERROR(copies.back().Sync());
    }
    copies.push_back(std::move(copy));
    blocks.insert(member.block);
  }
  RETURN_IF_ERROR(copies.back().Sync());

  const auto held = locks_.LockAll(std::move(blocks));
  std::vector<ReplicaIndex::Change> changes;
  for (std::size_t i = 0; i < members.size(); ++i) {
    ASSIGN_OR_RETURN(auto row, parts_.index->Find(members[i].block));
    if (!row || row->packed != members[i].place) continue;
    row->packed = copies[i].place();
    changes.push_back({members[i].block, row});
  }
  return parts_.index->Commit(changes, ReplicaIndex::Durability::kSynced);
}

}  // namespace weft::datanode
