#include <algorithm>

#include "namenode/namespace/ops/quotas.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/registry.h"

namespace weft::namenode::ops {
namespace {

constexpr std::int64_t kLeaveQuota = INT64_MAX;
constexpr std::int64_t kClearQuota = -1;

Result<Path> ResolveForQuota(Edit& edit, const std::string& text) {
  if (!edit.settings().owners_set_quotas) RETURN_IF_ERROR(RequireSuperuser(edit));
  ASSIGN_OR_RETURN(Path path, Resolve(edit, text));
  if (!IsRestricted(edit)) return path;
  if (path.has_parent() && path.parent().row.owner() == edit.caller().user) return path;
  return Fail(Code::kPermissionDenied,
              "Access denied for user {}. Superuser or owner of parent folder privilege is "
              "required",
              edit.caller().user);
}

void SetTypeQuota(proto::Quota& quota, std::uint32_t type, std::int64_t space) {
  auto& types = *quota.mutable_types();
  const auto old = std::ranges::find(types, type, [](const auto& one) { return one.type(); });
  if (old != types.end()) types.erase(old);
  if (space == kClearQuota) return;
  proto::Quota::OfType& added = *types.Add();
  added.set_type(type);
  added.set_space(space);
  std::sort(types.pointer_begin(), types.pointer_end(),
            [](const auto* one, const auto* other) { return one->type() < other->type(); });
}

void ChangeQuota(const hadoop::SetQuotaRequest& request, proto::Quota& quota) {
  const auto names = static_cast<std::int64_t>(request.name_quota());
  const auto space = static_cast<std::int64_t>(request.space_quota());
  if (names != kLeaveQuota) names == kClearQuota ? quota.clear_names() : quota.set_names(names);
  if (space == kLeaveQuota) return;
  if (request.has_storage_type()) return SetTypeQuota(quota, request.storage_type(), space);
  space == kClearQuota ? quota.clear_space() : quota.set_space(space);
}

}  // namespace

Result<hadoop::Empty> SetQuota(const hadoop::SetQuotaRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path, ResolveForQuota(edit, request.path()));
  const auto names = static_cast<std::int64_t>(request.name_quota());
  const auto space = static_cast<std::int64_t>(request.space_quota());
  if (names < kClearQuota || space < kClearQuota) {
    return Fail(Code::kPrecondition, "Illegal value for nsQuota or ssQuota : {} and {}", names,
                space);
  }
  if (request.has_storage_type() &&
      (!edit.settings().type_quotas_enabled || names != kLeaveQuota)) {
    return Fail(Code::kUnsupported,
                "Failed to set quota by storage type because either "
                "dfs.quota.by.storage.type.enabled is set to {} or nsQuota value is illegal {}",
                edit.settings().type_quotas_enabled, names);
  }
  RETURN_IF_ERROR(RequireDirectory(path));
  proto::Inode::Directory& directory = *path.last().row.mutable_directory();
  const std::string before = directory.quota().SerializeAsString();
  ChangeQuota(request, *directory.mutable_quota());
  const std::string after = directory.quota().SerializeAsString();
  if (after.empty()) directory.clear_quota();
  if (after != before) edit.Put(path.last());
  return hadoop::Empty();
}

}  // namespace weft::namenode::ops
