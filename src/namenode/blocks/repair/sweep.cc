#include "namenode/blocks/repair/sweep.h"

namespace weft::namenode {
namespace {

// A little less than the reclaimer examines in a step, so that other suspects do not queue.
constexpr std::size_t kSweepSliceReplicas = 50;
// A census passes this many blocks in the time that one takes to look up.
constexpr std::uint64_t kCensusBlocksPerLookup = 10;

}  // namespace

void Sweep::Add(const RosterNode& node, std::uint64_t all_blocks) {
  std::uint64_t replicas = 0;
  for (const RosterDisk& disk : node.disks) {
    disks_.erase(disk.number);
    replicas += disk.usage.replica_count();
  }
  for (const auto& [number, disk] : disks_) replicas += disk.replicas;
  if (replicas >= all_blocks / kCensusBlocksPerLookup) return;
  for (const RosterDisk& disk : node.disks) {
    disks_[disk.number] = {.replicas = disk.usage.replica_count()};
  }
}

Result<bool> Sweep::Step() {
  if (disks_.empty()) return false;
  auto& [number, disk] = *disks_.begin();
  std::vector<Replica> slice;
  const NodeRef owner = parts_.roster.OwnerOf(number);
  if (owner && !owner->TakesWrites(parts_.clock.Now())) {
    ASSIGN_OR_RETURN(slice, parts_.table->OnDisk(number, disk.after, kSweepSliceReplicas));
  }
  if (slice.empty()) {
    disks_.erase(disks_.begin());
    return true;
  }
  disk.after = slice.back().id;
  parts_.reclaimer.SuspectBlocksOf(slice);
  return true;
}

}  // namespace weft::namenode
