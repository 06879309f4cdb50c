#include "datanode/store/identity.h"

#include <algorithm>

#include "common/host.h"
#include "common/log.h"
#include "common/text.h"
#include "datanode/store/ballast.h"

namespace weft::datanode {
namespace {

std::string IdentityPath(const std::string& directory) { return directory + "/identity"; }

/// Nothing for a directory that holds no DataNode's data.
Result<std::optional<DiskIdentity>> ReadIdentity(Disk& disk, const std::string& directory) {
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

/// What a set of directories says, taken together.
struct IdentitySurvey {
  Result<void> Add(const std::string& path, const std::optional<DiskIdentity>& found) {
    if (found) RETURN_IF_ERROR(Merge(path, *found));
    directories.push_back({.path = path,
                           .disk_id = found ? found->disk_id : "DS-" + RandomUuid(),
                           .is_new = !found,
                           .lock = nullptr});
    return {};
  }

  Result<void> Merge(const std::string& path, const DiskIdentity& found) {
    if (shared.datanode_uuid.empty()) shared.datanode_uuid = found.datanode_uuid;
    if (shared.cluster_id.empty()) shared.cluster_id = found.cluster_id;
    if (!found.cluster_id.empty() && found.cluster_id != shared.cluster_id) {
      return Fail(Code::kInvalidArgument, "{} belongs to cluster {}, but the disks before it to {}",
                  path, found.cluster_id, shared.cluster_id);
    }
    if (found.datanode_uuid != shared.datanode_uuid) {
      return Fail(Code::kInvalidArgument,
                  "{} belongs to DataNode {}, but the disks before it to {}", path,
                  found.datanode_uuid, shared.datanode_uuid);
    }
    const auto twin =
        std::ranges::find(directories, found.disk_id, &NodeIdentity::Directory::disk_id);
    if (twin != directories.end()) {
      return Fail(Code::kInvalidArgument, "{} and {} are the same disk, or copies of it",
                  twin->path, path);
    }
    for (const auto& [pool, epoch] : found.epochs) {
      shared.epochs[pool] = std::max(shared.epochs[pool], epoch);
    }
    return {};
  }

  DiskIdentity shared;
  std::vector<NodeIdentity::Directory> directories;
};

Result<IdentitySurvey> SurveyIdentities(Disk& disk, const std::vector<std::string>& paths) {
  IdentitySurvey survey;
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const auto found, ReadIdentity(disk, path));
    RETURN_IF_ERROR(survey.Add(path, found));
  }
  return survey;
}

}  // namespace

Result<std::unique_ptr<NodeIdentity>> NodeIdentity::Claim(Disk& disk,
                                                          const std::vector<std::string>& paths) {
  // Locking writes to a directory, so look first; but only a look under the locks can be trusted.
  RETURN_IF_ERROR(SurveyIdentities(disk, paths));
  std::vector<std::unique_ptr<File>> locks;
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(auto lock, LockDirectory(disk, path));
    locks.push_back(std::move(lock));
  }
  ASSIGN_OR_RETURN(IdentitySurvey survey, SurveyIdentities(disk, paths));
  for (std::size_t i = 0; i < locks.size(); ++i) survey.directories[i].lock = std::move(locks[i]);
  if (survey.shared.datanode_uuid.empty()) survey.shared.datanode_uuid = RandomUuid();
  return std::make_unique<NodeIdentity>(disk, std::move(survey.shared),
                                        std::move(survey.directories));
}

NodeIdentity::NodeIdentity(Disk& disk, DiskIdentity shared, std::vector<Directory> directories)
    : disk_(disk),
      uuid_(shared.datanode_uuid),
      directories_(std::move(directories)),
      shared_(std::move(shared)) {}

std::string NodeIdentity::cluster_id() const {
  const std::scoped_lock lock(mutex_);
  return shared_.cluster_id;
}

Result<void> NodeIdentity::Save() {
  const std::scoped_lock lock(mutex_);
  for (const Directory& directory : directories_) {
    if (!directory.is_new) continue;
    RETURN_IF_ERROR(Write(directory, shared_));
    // In a cluster already, it is a replaced disk or the mount point of a missing one.
    Log(shared_.cluster_id.empty() ? LogLevel::kInfo : LogLevel::kWarning,
        fmt::format("{} was empty and is now a new disk; if it should hold replicas, check that "
                    "it is mounted",
                    directory.path));
  }
  return {};
}

Result<void> NodeIdentity::Join(const std::string& cluster_id) {
  const std::scoped_lock lock(mutex_);
  if (cluster_id == shared_.cluster_id) return {};
  if (!shared_.cluster_id.empty()) {
    return Fail(Code::kInvalidArgument, "{} belongs to cluster {}, not to cluster {}",
                directories_.front().path, shared_.cluster_id, Printable(cluster_id));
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

Result<void> NodeIdentity::Write(const Directory& directory, DiskIdentity identity) {
  identity.disk_id = directory.disk_id;
  Ballast(disk_, directory.path).DropIfFull();
  return ReplaceFile(disk_, IdentityPath(directory.path), EncodeIdentity(identity));
}

// One copy is enough, since start-up merges them. To insist on all would let a full disk keep the
// DataNode from the NameNode, whose deletions would free it.
Result<void> NodeIdentity::Update(const DiskIdentity& identity) {
  Result<void> outcome;
  for (const Directory& directory : directories_) {
    outcome = Write(directory, identity);
    if (outcome) {
      shared_ = identity;
    } else {
      LogWarning("{}", outcome.error().message());
    }
  }
  return shared_ == identity ? Result<void>() : outcome;
}

}  // namespace weft::datanode
