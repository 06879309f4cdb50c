#include "datanode/worker/replica_checker.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "common/log.h"
#include "datanode/worker/cold_read.h"
#include "datanode/worker/indexed_replica.h"

namespace weft::datanode {
namespace {

constexpr std::size_t kCheckStepBytes = 512 * kKiB;

// Whether the replica is to blame, and not the state that this process or its disk is in.
bool ShowsDamage(const Result<ReplicaInfo>& outcome) {
  if (outcome) return false;
  const Error& error = outcome.error();
  if (error.code() == Code::kChecksum || error.code() == Code::kNotFound) return true;
  return error.code() == Code::kIo &&
         std::ranges::none_of(std::array{EMFILE, ENFILE, ENOMEM}, [&](int shortage) {
           return error.message().find(std::generic_category().message(shortage)) !=
                  std::string::npos;
         });
}

Result<ReplicaInfo> IfFinalized(const ReplicaInfo& replica) {
  if (replica.state == ReplicaState::kFinalized) return replica;
  return Fail(Code::kRetryLater, "blk_{} is being written", replica.id);
}

}  // namespace

void ReplicaChecker::NoteChange(const ReplicaChange& change) {
  const std::scoped_lock lock(mutex_);
  for (Watch& watch : watches_) {
    if (watch.name.id == change.replica.id && watch.name.pool == change.pool) watch.changed = true;
  }
}

Result<ReplicaChecker::Finding> ReplicaChecker::Check(const ReplicaName& name, const Pacer& pace) {
  std::unique_lock lock(mutex_);
  const auto watch = watches_.insert(watches_.end(), {name});
  lock.unlock();
  Result<Finding> finding = Inspect(name, pace, *watch);
  lock.lock();
  watches_.erase(watch);
  if (finding) {
    ++totals_.replicas;
    totals_.bytes += finding->replica.length;
    if (finding->damaged) ++totals_.damaged;
  }
  return finding;
}

ReplicaChecker::Totals ReplicaChecker::totals() {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

Result<ReplicaChecker::Finding> ReplicaChecker::Inspect(const ReplicaName& name, const Pacer& pace,
                                                        const Watch& watch) {
  Result<ReplicaInfo> outcome = ReadThrough(name, pace);
  if (ShowsDamage(outcome)) {
    outcome = ReadThrough(name, [&](std::size_t /*paid_for*/) { return pace(0); });
  }
  if (!outcome && !ShowsDamage(outcome)) return outcome.error();
  ASSIGN_OR_RETURN(const std::string disk_id, store_.DiskOf(name));
  if (outcome) return Finding{.replica = *outcome, .disk_id = disk_id};

  ASSIGN_OR_RETURN(const ReplicaInfo replica, FindIndexed(store_, disk_id, name.pool, name.id));
  RETURN_IF_ERROR(IfFinalized(replica));
  {
    const std::scoped_lock lock(mutex_);
    if (watch.changed) return Fail(Code::kRetryLater, "blk_{} changed while it was read", name.id);
    on_damage_({.name = {name.pool, name.id, replica.stamp}, .disk_id = disk_id});
  }
  LogError("blk_{}_{} on disk {} is damaged: {}", name.id, replica.stamp, disk_id,
           outcome.error().message());
  return Finding{.replica = replica, .disk_id = disk_id, .damaged = true};
}

Result<ReplicaInfo> ReplicaChecker::ReadThrough(const ReplicaName& name, const Pacer& pace) {
  ASSIGN_OR_RETURN(const std::unique_ptr<ReplicaReader> reader, store_.Read(name));
  ASSIGN_OR_RETURN(const ReplicaInfo replica, IfFinalized(reader->info()));
  const ec::ChecksumSpec spec = reader->checksum();
  const std::uint64_t step = RoundUp(kCheckStepBytes, spec.chunk_bytes);
  AlignedBuffer data_memory;
  AlignedBuffer sums_memory;
  std::uint32_t crc = 0;
  for (std::uint64_t offset = 0; offset < replica.length; offset += step) {
    const MutableBytes data = data_memory.Fit(std::min(step, replica.length - offset));
    const MutableBytes sums = sums_memory.Fit(spec.SumsBytes(data.size()));
    RETURN_IF_ERROR(pace(data.size()));
    RETURN_IF_ERROR(ReadWithoutCaching(*reader, offset, data));
    if (!sums.empty()) RETURN_IF_ERROR(reader->ReadSums(offset, sums));
    RETURN_IF_ERROR(ec::VerifyChecksums(spec, data, sums, offset));
    crc = ec::Crc32c(data, crc);
  }
  if (crc == replica.crc32c) return replica;
  return Fail(Code::kChecksum, "its CRC is {:08x}, but it was finalized with {:08x}", crc,
              replica.crc32c);
}

}  // namespace weft::datanode
