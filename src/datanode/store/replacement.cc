#include "datanode/store/replacement.h"

#include "common/log.h"

namespace weft::datanode {
namespace {

Result<void> RequireNoNewer(const Sightings& seen, GenerationStamp stamp) {
  if (seen.replicas.empty() || seen.replicas.front().row.stamp <= stamp) return {};
  const Volume::Found& newest = seen.replicas.front();
  return Fail(Code::kAlreadyExists, "blk_{} already exists here, under generation stamp {}",
              newest.block.id, newest.row.stamp);
}

}  // namespace

Result<Replacement> Replacement::Begin(DiskSet& disks, Fences& fences, const Sightings& seen,
                                       GenerationStamp stamp) {
  RETURN_IF_ERROR(RequireNoNewer(seen, stamp));
  if (seen.replicas.empty()) return Replacement(disks, fences, std::nullopt);
  return Replacement(disks, fences, seen.replicas.front().row);
}

Result<ReplicaInfo> Replacement::operator()(VolumeWriter& copy, ReplicaState state) const {
  const BlockKey& block = copy.replica()->block();
  const ReplicaInfo info = copy.replica()->info();
  Volume& home = copy.volume();
  auto held = disks_.commons().locks.Lock(block);
  // A whole copy is of a complete block, which no recovery would cut.
  if (state != ReplicaState::kFinalized) RETURN_IF_ERROR(fences_.Admit(block, info.stamp));
  const Sightings seen = Sight(disks_, block);
  RETURN_IF_ERROR(seen.RequireAnswerOf(home));
  RETURN_IF_ERROR(RequireNoNewer(seen, info.stamp));
  for (const Volume::Found& old : seen.replicas) {
    RETURN_IF_ERROR(held.Use(old.volume->health()));
    RETURN_IF_ERROR(Displace(old, info, state));
  }
  RETURN_IF_ERROR(held.Use(home.health()));
  ASSIGN_OR_RETURN(const ReplicaInfo installed, home.Install(copy, state));

  // After the copy is durable, so that a crash leaves both and never neither.
  if (!seen.unanswered.empty()) disks_.LookForTwins();
  for (const Volume::Found& old : seen.replicas) {
    if (old.volume.get() == &home) continue;
    Result<void> deleted = old.volume->health()->RequireHope(Patience::kUnlessStalling);
    if (deleted) deleted = held.Use(old.volume->health());
    if (deleted) {
      deleted = old.volume->Delete({{block, old.row.stamp}}, Volume::Successor::kOnAnotherDisk);
    }
    if (deleted) continue;
    LogWarning("the replaced blk_{} stays for now: {}", block.id, deleted.error().message());
    disks_.LookForTwins();
  }
  return installed;
}

// Some clients append without a new stamp, and what they have added is in no copy.
Result<void> Replacement::Displace(const Volume::Found& old, const ReplicaInfo& copy,
                                   ReplicaState state) const {
  const auto require_no_loss = [&](std::uint64_t length, bool has_writer) -> Result<void> {
    if (old.row.stamp < copy.stamp || length <= copy.length) return {};
    // Too long since before the copy began, it is the damage that the copy is to mend.
    const bool unchanged =
        original_ && original_->stamp == old.row.stamp && original_->content.length == length;
    if (unchanged && !has_writer && state == ReplicaState::kFinalized) return {};
    return Fail(Code::kAlreadyExists, "blk_{} has grown to {} bytes here, past the copy's {}",
                copy.id, length, copy.length);
  };
  RETURN_IF_ERROR(
      require_no_loss(old.row.content.length, old.open && old.open->status().has_writer));
  if (!old.open) return {};
  ASSIGN_OR_RETURN(const OpenReplica::Tenure tenure, old.open->Fence(Patience::kUnlessStalling));
  old.open->Release(tenure);
  return require_no_loss(old.open->info().length, /*has_writer=*/false);
}

}  // namespace weft::datanode
