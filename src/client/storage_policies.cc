#include "weft/storage_policies.h"

#include "client/session.h"
#include "hadoop/storage_policy.pb.h"

namespace weft {
namespace {

std::vector<StorageType> StorageTypesFrom(const hadoop::BlockStoragePolicy::Types& listed) {
  std::vector<StorageType> types;
  for (const int type : listed.types()) types.push_back(static_cast<StorageType>(type));
  return types;
}

StoragePolicyInfo StoragePolicyFrom(const hadoop::BlockStoragePolicy& policy) {
  return {.id = static_cast<std::uint8_t>(policy.id()),
          .name = policy.name(),
          .types = StorageTypesFrom(policy.creation()),
          .creation_fallbacks = StorageTypesFrom(policy.creation_fallback()),
          .replication_fallbacks = StorageTypesFrom(policy.replication_fallback()),
          // The wire does not say.
          .fixed_at_creation = policy.name() == "LAZY_PERSIST"};
}

}  // namespace

Result<std::vector<StoragePolicyInfo>> StoragePolicies::List() const {
  ASSIGN_OR_RETURN(const auto response,
                   session_->namenode.Call<hadoop::GetStoragePoliciesResponse>(
                       "getStoragePolicies", hadoop::Empty(), client::CallKind::kRead));
  std::vector<StoragePolicyInfo> policies;
  for (const auto& policy : response.policies()) policies.push_back(StoragePolicyFrom(policy));
  return policies;
}

Result<StoragePolicyInfo> StoragePolicies::Get(std::string_view path) const {
  ASSIGN_OR_RETURN(const auto request, session_->RequestFor<hadoop::PathRequest>(path));
  ASSIGN_OR_RETURN(const auto response, session_->namenode.Call<hadoop::GetStoragePolicyResponse>(
                                            "getStoragePolicy", request, client::CallKind::kRead));
  return StoragePolicyFrom(response.policy());
}

Result<void> StoragePolicies::Set(std::string_view path, std::string_view name) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::SetStoragePolicyRequest>(path));
  *request.mutable_policy_name() = name;
  return session_->namenode.Run("setStoragePolicy", request, client::CallKind::kRepeatable);
}

Result<void> StoragePolicies::Unset(std::string_view path) const {
  ASSIGN_OR_RETURN(const auto request, session_->RequestFor<hadoop::PathRequest>(path));
  return session_->namenode.Run("unsetStoragePolicy", request, client::CallKind::kRepeatable);
}

Result<void> StoragePolicies::Satisfy(std::string_view path) const {
  ASSIGN_OR_RETURN(const auto request, session_->RequestFor<hadoop::PathRequest>(path));
  return session_->namenode.Run("satisfyStoragePolicy", request, client::CallKind::kAtMostOnce);
}

}  // namespace weft
