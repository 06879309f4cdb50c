#include "namenode/namespace/storage_policies.h"

#include "namenode/namespace/ancestry.h"
#include "namenode/namespace/snapshots/lineage.h"
#include "namenode/store/keys.h"

namespace weft::namenode {

std::uint32_t StoragePolicyIdOf(const proto::Inode& inode, std::uint32_t inherited) {
  const std::uint32_t id = inode.has_storage_policy_id() ? inode.storage_policy_id() : inherited;
  if (id == 0 || inode.file().ec_policy_id() == 0) return id;
  const StoragePolicy* policy = StoragePolicyById(id);
  return policy != nullptr && policy->suits_stripes ? id : 0;
}

std::uint32_t StoragePolicyIdOf(const Path& path) {
  std::uint32_t id = 0;
  for (const Inode& inode : path.inodes) id = StoragePolicyIdOf(inode.row, id);
  return id;
}

Result<std::uint32_t> StoragePolicyIdOfBlock(const Rows& rows, BlockId id) {
  ASSIGN_OR_RETURN(const auto block, rows.Find<proto::StoredBlock>(BlockKey(id)));
  if (!block) return 0;
  ASSIGN_OR_RETURN(const std::optional<Path> path, LastKnownPath(rows, InodeId(block->file_id())));
  if (!path) return 0;
  if (!path->in_snapshot) return StoragePolicyIdOf(*path);
  // As in Hadoop, a deleted file goes on inheriting from its nearest directory that is still there.
  std::uint32_t policy_id = 0;
  for (const Inode& inode : path->inodes) {
    ASSIGN_OR_RETURN(const std::optional<Path> live, PathOf(rows, inode.id()));
    policy_id = live ? StoragePolicyIdOf(*live) : StoragePolicyIdOf(inode.row, policy_id);
  }
  return policy_id;
}

Result<const StoragePolicy*> RequireStoragePolicy(std::string_view name) {
  if (const StoragePolicy* policy = StoragePolicyNamed(name)) return policy;
  return Fail(Code::kInvalidArgument, "Cannot find a block policy with the name {}", name);
}

Result<void> ChooseOwnStoragePolicy(const Path& path, std::string_view name, bool lazy,
                                    proto::Inode& file) {
  if (!name.empty()) {
    ASSIGN_OR_RETURN(const StoragePolicy* named, RequireStoragePolicy(name));
    file.set_storage_policy_id(named->id);
  }
  std::uint32_t inherited = 0;
  for (const Inode& inode : path.inodes) {
    // The last may be a file that this one replaces.
    if (inode.is_directory()) inherited = StoragePolicyIdOf(inode.row, inherited);
  }
  if (lazy || StoragePolicyIdOf(file, inherited) == kLazyPersistPolicyId) {
    file.set_storage_policy_id(kLazyPersistPolicyId);
  }
  return {};
}

Result<void> RequireNotLazyPersist(const Path& path, std::string_view action) {
  if (StoragePolicyIdOf(path) != kLazyPersistPolicyId) return {};
  return Fail(Code::kUnsupported, "Cannot {} lazy persist file {}", action, path.Text());
}

}  // namespace weft::namenode
