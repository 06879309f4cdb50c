#include "datanode/store/identity.h"

#include <algorithm>
#include <tuple>

#include "common/host.h"
#include "common/log.h"
#include "common/text.h"
#include "datanode/store/ballast.h"
#include "datanode/store/errand.h"

namespace weft::datanode {
namespace {

void MergeIdentity(const DiskIdentity& from, DiskIdentity& into) {
  if (into.datanode_uuid.empty()) into.datanode_uuid = from.datanode_uuid;
  if (into.cluster_id.empty()) into.cluster_id = from.cluster_id;
  for (const auto& [pool, epoch] : from.epochs)
    into.epochs[pool] = std::max(into.epochs[pool], epoch);
}

}  // namespace

Result<std::optional<DiskIdentity>> ReadIdentity(MonitoredDisk& disk) {
  const std::string& directory = disk.directory();
  ASSIGN_OR_RETURN(const bool is_apache, disk.Exists(directory + "/current/VERSION"));
  if (is_apache) {
    return Fail(Code::kInvalidArgument,
                "{} holds data of Apache HDFS; give dfs.datanode.data.dir a directory of its own",
                directory);
  }
  const std::string path = IdentityPath(directory);
  ASSIGN_OR_RETURN(const bool has_identity, disk.Exists(path));
  if (!has_identity) {
    for (const char* folder : {"/blocks", "/packs"}) {
      ASSIGN_OR_RETURN(const bool has_replicas, disk.Exists(directory + folder));
      if (has_replicas)
        return Fail(Code::kIo, "{} holds replicas, but {} is gone", directory, path);
    }
    return std::nullopt;
  }
  ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(disk, path));
  auto identity = DecodeIdentity(bytes);
  if (!identity) return identity.error().While("reading " + path);
  return *std::move(identity);
}

Result<void> WriteIdentity(MonitoredDisk& disk, const DiskIdentity& identity) {
  Ballast(disk, disk.directory()).DropIfFull();
  return ReplaceFile(disk, IdentityPath(disk.directory()), EncodeIdentity(identity));
}

Result<void> IdentitySurvey::Add(const std::string& path, const DiskIdentity& found) {
  MergeIdentity(found, shared);
  if (!found.cluster_id.empty() && found.cluster_id != shared.cluster_id) {
    return Fail(Code::kInvalidArgument, "{} belongs to cluster {}, but the disks before it to {}",
                path, found.cluster_id, shared.cluster_id);
  }
  if (found.datanode_uuid != shared.datanode_uuid) {
    return Fail(Code::kInvalidArgument, "{} belongs to DataNode {}, but the disks before it to {}",
                path, found.datanode_uuid, shared.datanode_uuid);
  }
  const auto [twin, is_first] = paths_by_disk_id.emplace(found.disk_id, path);
  if (is_first) return {};
  return Fail(Code::kInvalidArgument, "{} and {} are the same disk, or copies of it", twin->second,
              path);
}

std::string NodeIdentity::cluster_id() const {
  const std::scoped_lock lock(mutex_);
  return shared_.cluster_id;
}

IdentitySurvey NodeIdentity::Survey() const {
  const std::scoped_lock lock(mutex_);
  IdentitySurvey survey{.shared = shared_};
  for (const auto& [disk, disk_id] : members_) {
    if (disk->health()->in_service()) survey.paths_by_disk_id[disk_id] = disk->directory();
  }
  return survey;
}

DiskIdentity NodeIdentity::Adopt(const DiskIdentity& surveyed) {
  const std::scoped_lock lock(mutex_);
  MergeIdentity(surveyed, shared_);
  if (shared_.datanode_uuid.empty()) shared_.datanode_uuid = RandomUuid();
  if (uuid_.empty()) uuid_ = shared_.datanode_uuid;
  return shared_;
}

void NodeIdentity::Enrol(std::shared_ptr<MonitoredDisk> disk, const DiskIdentity& stored) {
  const std::scoped_lock lock(mutex_);
  const Member& member = members_.emplace_back(Member{std::move(disk), stored.disk_id});
  // The others may be taken away, and their epochs with them. Store logs a failure.
  if (stored.cluster_id != shared_.cluster_id || stored.epochs != shared_.epochs) {
    std::ignore = Store({member}, shared_, Patience::kUnlessStalling);
  }
}

Result<void> NodeIdentity::Join(const std::string& cluster_id) {
  const std::scoped_lock lock(mutex_);
  if (cluster_id == shared_.cluster_id) return {};
  if (!shared_.cluster_id.empty()) {
    return Fail(Code::kInvalidArgument, "{} belongs to cluster {}, not to cluster {}",
                members_.empty() ? "this DataNode" : members_.front().disk->directory(),
                shared_.cluster_id, Printable(cluster_id));
  }
  DiskIdentity joined = shared_;
  joined.cluster_id = cluster_id;
  return Update(joined);
}

Result<void> NodeIdentity::AcceptEpoch(const std::string& pool, Epoch epoch) {
  RETURN_IF_ERROR(CheckPoolName(pool));
  const std::scoped_lock lock(mutex_);
  DiskIdentity raised = shared_;
  const Epoch highest = std::exchange(raised.epochs[pool], epoch);
  if (epoch < highest) {
    return Fail(Code::kStandby,
                "epoch {} of block pool {} is over: this DataNode has seen epoch {}", epoch, pool,
                highest);
  }
  if (epoch == highest) return {};
  return Update(raised);
}

Result<void> NodeIdentity::Update(const DiskIdentity& identity) {
  std::erase_if(members_,
                [](const Member& member) { return !member.disk->health()->in_service(); });
  RETURN_IF_ERROR(Store(members_, identity, Patience::kWhileInService));
  shared_ = identity;
  return {};
}

// One copy is enough, since start-up merges them. To insist on all would let a full disk keep the
// DataNode from the NameNode, whose deletions would free it.
Result<void> NodeIdentity::Store(const std::vector<Member>& members, const DiskIdentity& identity,
                                 Patience patience) {
  std::vector<Errand<void>> writes;
  writes.reserve(members.size());
  for (const Member& member : members) {
    DiskIdentity own = identity;
    own.disk_id = member.disk_id;
    writes.emplace_back(member.disk->health(),
                        [disk = member.disk, own] { return WriteIdentity(*disk, own); });
  }
  Result<void> outcome = Fail(Code::kIo, "no disk is left");
  for (Errand<void>& write : writes) {
    const bool needed = !outcome && &write == &writes.back();
    const Result<void> written = write.Take(needed ? patience : Patience::kUnlessStalling);
    if (!written) LogWarning("{}", written.error().message());
    if (!outcome) outcome = written;
  }
  return outcome;
}

}  // namespace weft::datanode
