#include "namenode/store/rollback_copy.h"

#include "common/text.h"

namespace weft::namenode {

std::string RollbackCopy::PathFor(std::int64_t started) const {
  return fmt::format("{}/{}", path_, started);
}

Result<void> RollbackCopy::Save(const proto::RollingUpgrade& upgrade,
                                const proto::NamespaceIdentity& identity, Store& store) const {
  Disk& disk = directory_.disk();
  const NameDirectory draft(disk, path_ + "/draft");
  RETURN_IF_ERROR(disk.Remove(path_));
  RETURN_IF_ERROR(disk.CreateDirectories(draft.path()));
  RETURN_IF_ERROR(store.SaveCheckpoint(draft.store_path()));
  RETURN_IF_ERROR(draft.SetIdentity(identity));
  RETURN_IF_ERROR(disk.Rename(draft.path(), PathFor(upgrade.started())));
  return disk.SyncDirectory(path_);
}

Result<bool> RollbackCopy::IsFor(std::int64_t started) const {
  return directory_.disk().Exists(PathFor(started));
}

Result<void> RollbackCopy::KeepOnlyFor(const std::optional<proto::RollingUpgrade>& current) const {
  ASSIGN_OR_RETURN(const bool needed, current ? IsFor(current->started()) : Result<bool>(false));
  return needed ? Result<void>() : directory_.disk().Remove(path_);
}

Result<RollbackCopy::Opened> RollbackCopy::Open() const {
  Disk& disk = directory_.disk();
  std::vector<std::string> names;
  ASSIGN_OR_RETURN(const bool exists, disk.Exists(path_));
  if (exists) {
    ASSIGN_OR_RETURN(names, disk.List(path_));
  }
  for (const std::string& name : names) {
    const std::optional<std::int64_t> started = ParseInteger<std::int64_t>(name);
    if (!started) continue;
    const NameDirectory saved(disk, PathFor(*started));
    Opened opened{.started = *started};
    ASSIGN_OR_RETURN(opened.identity, saved.ReadIdentity());
    ASSIGN_OR_RETURN(opened.store, Store::Open(saved.store_path(), kOfflineStoreBytes));
    return opened;
  }
  return Fail(Code::kNotFound,
              "{} holds nothing to roll back to: no upgrade was prepared, or it has been "
              "finalized or rolled back, or this NameNode has joined since it was prepared",
              directory_.path());
}

}  // namespace weft::namenode
