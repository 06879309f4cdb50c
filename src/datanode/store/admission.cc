#include "datanode/store/admission.h"

#include "common/host.h"
#include "common/log.h"
#include "datanode/store/errand.h"

namespace weft::datanode {
namespace {

/// Runs `step` on a copy of each candidate that has not failed, since a step may never end.
void AdvanceCandidates(std::vector<Candidate>& candidates,
                       const std::function<Result<void>(Candidate&)>& step) {
  std::vector<std::pair<Candidate*, Errand<Candidate>>> errands;
  for (Candidate& candidate : candidates) {
    if (candidate.failure) continue;
    const auto work = [step, candidate]() -> Result<Candidate> {
      Candidate advanced = candidate;
      RETURN_IF_ERROR(step(advanced));
      return advanced;
    };
    errands.emplace_back(&candidate, Errand<Candidate>(candidate.disk->health(), work));
  }
  for (auto& [candidate, errand] : errands) {
    Result<Candidate> advanced = errand.Take(Patience::kWhileInService);
    if (advanced) {
      *candidate = *std::move(advanced);
    } else {
      candidate->failure = advanced.error();
    }
  }
}

Result<void> IdentifyCandidate(Candidate& candidate) {
  ASSIGN_OR_RETURN(candidate.identity, ReadIdentity(*candidate.disk));
  return {};
}

Result<void> LockCandidate(Candidate& candidate) {
  ASSIGN_OR_RETURN(candidate.lock, LockDirectory(*candidate.disk, candidate.disk->directory()));
  return IdentifyCandidate(candidate);
}

/// Fails for what is the operator's mistake, and not a disk's.
Result<DiskIdentity> SurveyCandidates(const std::vector<Candidate>& candidates,
                                      IdentitySurvey survey) {
  for (const Candidate& candidate : candidates) {
    if (candidate.identity)
      RETURN_IF_ERROR(survey.Add(candidate.disk->directory(), *candidate.identity));
    if (!candidate.failure) continue;
    const Code code = candidate.failure->code();
    if (code == Code::kInvalidArgument || code == Code::kUnsupported ||
        code == Code::kAlreadyExists) {
      return *candidate.failure;
    }
  }
  return survey.shared;
}

// The index, then the identity, then the rest: so a crash while formatting is told from a loss.
Result<void> OpenCandidate(Candidate& candidate, DiskIdentity shared,
                           const std::shared_ptr<VolumeCommons>& commons, std::size_t index_bytes) {
  MonitoredDisk& disk = *candidate.disk;
  const bool is_new = !candidate.identity;
  const std::string index_path = disk.directory() + "/index";
  Ballast(disk, disk.directory()).DropIfFull();
  if (is_new) RETURN_IF_ERROR(disk.CreateDirectories(index_path));
  ASSIGN_OR_RETURN(auto index, disk.health()->WatchInService([&] {
    return ReplicaIndex::Open(index_path, is_new, index_bytes, disk.health());
  }));
  if (is_new) {
    shared.disk_id = "DS-" + RandomUuid();
    RETURN_IF_ERROR(WriteIdentity(disk, candidate.identity.emplace(shared)));
    // In a cluster already, it is a replaced disk or the mount point of a missing one.
    Log(shared.cluster_id.empty() ? LogLevel::kInfo : LogLevel::kWarning,
        fmt::format("{} was empty and is now a new disk; if it should hold replicas, check that "
                    "it is mounted",
                    disk.directory()));
  }
  ASSIGN_OR_RETURN(const DiskSpace size, disk.Space(disk.directory()));
  auto parts = std::make_unique<DiskParts>(candidate.disk, std::move(index), size,
                                           candidate.reserve.BytesOf(size.capacity_bytes));
  ASSIGN_OR_RETURN(candidate.volume, Volume::Open({.disk_id = candidate.identity->disk_id,
                                                   .storage_type = candidate.storage_type,
                                                   .lock = std::move(candidate.lock)},
                                                  std::move(parts), commons));
  return {};
}

}  // namespace

Result<void> ClaimDirectories(std::vector<Candidate>& candidates, NodeIdentity& identity) {
  // Locking writes to a directory, so look first; but only a look under the locks can be trusted.
  AdvanceCandidates(candidates, IdentifyCandidate);
  RETURN_IF_ERROR(SurveyCandidates(candidates, identity.Survey()));
  AdvanceCandidates(candidates, LockCandidate);
  ASSIGN_OR_RETURN(const DiskIdentity surveyed, SurveyCandidates(candidates, identity.Survey()));
  identity.Adopt(surveyed);
  return {};
}

void OpenDirectories(std::vector<Candidate>& candidates, NodeIdentity& identity,
                     const std::shared_ptr<VolumeCommons>& commons, std::size_t index_bytes) {
  AdvanceCandidates(
      candidates, [shared = identity.Survey().shared, commons, index_bytes](Candidate& candidate) {
        return OpenCandidate(candidate, shared, commons, index_bytes);
      });
  for (const Candidate& candidate : candidates) {
    if (candidate.volume) identity.Enrol(candidate.disk, *candidate.identity);
  }
}

}  // namespace weft::datanode
