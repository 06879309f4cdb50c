#include "namenode/store/name_directory.h"

#include "common/nameservice.h"
#include "common/site.h"
#include "journal/location.h"
#include "namenode/store/store.h"

namespace weft::namenode {
namespace {

bool HasPeerCopies(const Config& config) {
  const Result<Nameservice> nameservice = LocalNameservice(config);
  return nameservice && nameservice->name_nodes.size() > 1;
}

}  // namespace

Result<NameDirectory> NameDirectory::Find(const Config& config, Disk& disk) {
  const std::string key = journal::NameNodeKey(config, journal::kNameDirectoryKey);
  ASSIGN_OR_RETURN(const auto directories, StorageDirectories(config, key, "name"));
  if (directories.size() > 1 && !HasPeerCopies(config)) {
    return Fail(Code::kUnsupported,
                "{} lists {} directories, but Weft keeps no copies in the others: name one, on "
                "mirrored storage, or add a standby NameNode",
                key, directories.size());
  }
  return NameDirectory(disk, directories.front().path);
}

Result<void> NameDirectory::Lock() {
  // Nothing may touch a newer Weft's directory, not even with -force.
  const Result<proto::NamespaceIdentity> identity = ReadIdentity();
  if (!identity && identity.error().code() == Code::kUnsupported) return identity.error();
  ASSIGN_OR_RETURN(lock_, LockDirectory(*disk_, path_));
  return disk_->Remove(incoming_path());
}

Result<bool> NameDirectory::IsBlank() const {
  ASSIGN_OR_RETURN(const bool has_identity, disk_->Exists(identity_path()));
  ASSIGN_OR_RETURN(const bool has_store, disk_->Exists(store_path()));
  ASSIGN_OR_RETURN(const bool marked, disk_->Exists(blank_mark_path()));
  return !has_identity && (marked || !has_store);
}

Result<proto::NamespaceIdentity> NameDirectory::ReadIdentity() const {
  ASSIGN_OR_RETURN(const bool formatted, disk_->Exists(identity_path()));
  if (!formatted) {
    return Fail(Code::kNotFound,
                "the name directory {} is not formatted; for a new cluster, run `hdfs namenode "
                "-format`, and to restore one, `hdfs namenode -importCheckpoint`",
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

Result<void> NameDirectory::MakeBlank() const {
  RETURN_IF_ERROR(ReplaceFile(*disk_, blank_mark_path(), ""));
  RETURN_IF_ERROR(disk_->Remove(identity_path()));
  RETURN_IF_ERROR(disk_->SyncDirectory(path_));
  RETURN_IF_ERROR(disk_->Remove(replicas_path()));
  return disk_->Remove(store_path());
}

Result<void> NameDirectory::MakePlaceholder(const proto::NamespaceEdit& first) const {
  RETURN_IF_ERROR(MakeBlank());
  RETURN_IF_ERROR(disk_->CreateDirectories(store_path()));
  return Store::Create(store_path(), first);
}

Result<void> NameDirectory::SetIdentity(const proto::NamespaceIdentity& identity) const {
  RETURN_IF_ERROR(ReplaceFile(*disk_, identity_path(), identity.SerializeAsString()));
  RETURN_IF_ERROR(disk_->Remove(blank_mark_path()));
  return disk_->SyncDirectory(path_);
}

Result<void> NameDirectory::Format(const proto::NamespaceIdentity& identity,
                                   const proto::NamespaceEdit& first) const {
  RETURN_IF_ERROR(MakePlaceholder(first));
  RETURN_IF_ERROR(disk_->Remove(images_path()));
  return SetIdentity(identity);
}

Result<void> NameDirectory::AdoptIncoming(const proto::NamespaceIdentity& identity) const {
  RETURN_IF_ERROR(MakeBlank());
  RETURN_IF_ERROR(disk_->Rename(incoming_path(), store_path()));
  RETURN_IF_ERROR(disk_->SyncDirectory(path_));
  return SetIdentity(identity);
}

}  // namespace weft::namenode
