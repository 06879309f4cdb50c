#include "namenode/store/name_directory.h"

#include "common/site.h"
#include "journal/location.h"
#include "namenode/store/store.h"

namespace weft::namenode {

Result<NameDirectory> NameDirectory::Find(const Config& config, Disk& disk) {
  const std::string key = journal::NameNodeKey(config, journal::kNameDirectoryKey);
  ASSIGN_OR_RETURN(const auto directories, StorageDirectories(config, key, "name"));
  if (directories.size() != 1) {
    return Fail(Code::kUnsupported,
                "{} lists {} directories, but Weft keeps no copies in the others: name one, on "
                "mirrored storage",
                key, directories.size());
  }
  return NameDirectory(disk, directories.front().path);
}

Result<void> NameDirectory::Lock() {
  ASSIGN_OR_RETURN(lock_, LockDirectory(*disk_, path_));
  return {};
}

Result<bool> NameDirectory::HoldsData() const {
  ASSIGN_OR_RETURN(const bool has_identity, disk_->Exists(identity_path()));
  if (has_identity) return true;
  return disk_->Exists(store_path());
}

Result<proto::NamespaceIdentity> NameDirectory::ReadIdentity() const {
  ASSIGN_OR_RETURN(const bool formatted, disk_->Exists(identity_path()));
  if (!formatted) {
    return Fail(Code::kNotFound,
                "the name directory {} is not formatted; for a new cluster, run `hdfs namenode "
                "-format`",
                path_);
  }
  ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(*disk_, identity_path()));
  proto::NamespaceIdentity identity;
  const bool parsed = identity.ParseFromString(bytes);
  if (parsed) RETURN_IF_ERROR(CheckNamespaceVersion(identity.version(), path_));
  if (!parsed || identity.cluster_id().empty() || identity.pool_id().empty()) {
    return Fail(Code::kIo, "{} is damaged", identity_path());
  }
  return identity;
}

Result<void> NameDirectory::Format(const proto::NamespaceIdentity& identity,
                                   const proto::NamespaceEdit& first) {
  RETURN_IF_ERROR(disk_->Remove(identity_path()));
  RETURN_IF_ERROR(disk_->SyncDirectory(path_));
  RETURN_IF_ERROR(disk_->Remove(replicas_path()));
  RETURN_IF_ERROR(disk_->Remove(store_path()));
  RETURN_IF_ERROR(disk_->CreateDirectories(store_path()));
  RETURN_IF_ERROR(Store::Create(store_path(), first));
  return ReplaceFile(*disk_, identity_path(), identity.SerializeAsString());
}

}  // namespace weft::namenode
