#include "namenode/namespace/ops/storage_policy.h"

#include "namenode/namespace/permissions.h"
#include "namenode/namespace/policy_wishes.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/storage_policies.h"

namespace weft::namenode::ops {
namespace {

hadoop::BlockStoragePolicy StoragePolicyOnWire(const StoragePolicy& policy) {
  hadoop::BlockStoragePolicy sent;
  sent.set_id(policy.id);
  sent.set_name(std::string(policy.name));
  for (const auto type : policy.types) sent.mutable_creation()->add_types(type);
  for (const auto type : policy.creation_fallbacks) {
    sent.mutable_creation_fallback()->add_types(type);
  }
  for (const auto type : policy.replication_fallbacks) {
    sent.mutable_replication_fallback()->add_types(type);
  }
  return sent;
}

Result<Path> ResolveForStoragePolicy(View& view, const std::string& src, Access access) {
  ASSIGN_OR_RETURN(Path path, Resolve(view, src));
  if (!path.exists()) return Fail(Code::kNotFound, "File/Directory does not exist: {}", src);
  RETURN_IF_ERROR(RequireAccess(view, path, access));
  return path;
}

Result<void> RequireStoragePoliciesOn(const View& view, std::string_view action) {
  if (view.settings().storage_policies.enabled) return {};
  return Fail(Code::kIo,
              "Failed to {} storage policy since dfs.storage.policy.enabled is set to false.",
              action);
}

Result<void> RequireMayChangeStoragePolicy(const View& view, std::string_view action) {
  RETURN_IF_ERROR(RequireStoragePoliciesOn(view, action));
  return view.settings().storage_policies.superuser_only ? RequireSuperuser(view) : Result<void>();
}

// A null `policy` takes the inode's own away.
Result<hadoop::Empty> ChangeStoragePolicy(Edit& edit, const std::string& src,
                                          const StoragePolicy* policy) {
  ASSIGN_OR_RETURN(Path path, ResolveForStoragePolicy(edit, src, kWrite));
  Inode& inode = path.last();
  if (!inode.is_directory()) {
    if (policy != nullptr && policy->id == kLazyPersistPolicyId) {
      return Fail(Code::kInvalidArgument, "Policy {} cannot be set after file creation.",
                  policy->name);
    }
    if (inode.row.storage_policy_id() == kLazyPersistPolicyId) {
      return Fail(Code::kInvalidArgument,
                  "Existing policy LAZY_PERSIST cannot be changed after file creation.");
    }
  }
  inode.row.clear_storage_policy_id();
  if (policy != nullptr) inode.row.set_storage_policy_id(policy->id);
  edit.Put(inode);
  return hadoop::Empty();
}

}  // namespace

Result<hadoop::GetStoragePoliciesResponse> GetStoragePolicies(const hadoop::Empty& /*request*/,
                                                              View& /*view*/) {
  hadoop::GetStoragePoliciesResponse response;
  for (const StoragePolicy& policy : AllStoragePolicies()) {
    *response.add_policies() = StoragePolicyOnWire(policy);
  }
  return response;
}

Result<hadoop::GetStoragePolicyResponse> GetStoragePolicy(const hadoop::PathRequest& request,
                                                          View& view) {
  ASSIGN_OR_RETURN(const Path path, ResolveForStoragePolicy(view, request.src(), kRead));
  hadoop::GetStoragePolicyResponse response;
  *response.mutable_policy() = StoragePolicyOnWire(
      StoragePolicyOr(StoragePolicyIdOf(path), view.settings().storage_policies.default_id));
  return response;
}

Result<hadoop::Empty> SetStoragePolicy(const hadoop::SetStoragePolicyRequest& request, Edit& edit) {
  RETURN_IF_ERROR(RequireMayChangeStoragePolicy(edit, "set"));
  ASSIGN_OR_RETURN(const StoragePolicy* policy, RequireStoragePolicy(request.policy_name()));
  return ChangeStoragePolicy(edit, request.src(), policy);
}

Result<hadoop::Empty> UnsetStoragePolicy(const hadoop::PathRequest& request, Edit& edit) {
  RETURN_IF_ERROR(RequireMayChangeStoragePolicy(edit, "unset"));
  return ChangeStoragePolicy(edit, request.src(), nullptr);
}

Result<hadoop::Empty> SatisfyStoragePolicy(const hadoop::PathRequest& request, Edit& edit) {
  RETURN_IF_ERROR(RequireStoragePoliciesOn(edit, "satisfy"));
  if (!edit.settings().storage_policies.satisfies) {
    return Fail(Code::kIo,
                "Cannot request to satisfy storage policy, since "
                "dfs.storage.policy.satisfier.mode is none; use hdfs mover");
  }
  ASSIGN_OR_RETURN(const Path path, ResolveForStoragePolicy(edit, request.src(), kWrite));
  RETURN_IF_ERROR(AddPolicyWish(edit, path.last().id()));
  return hadoop::Empty();
}

}  // namespace weft::namenode::ops
