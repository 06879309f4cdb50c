#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/resolve.h"
#include "wire/convert.h"

namespace weft::namenode::ops {
namespace {

Result<Path> ResolvePolicyDirectory(Edit& edit, const std::string& src, std::string_view verb) {
  ASSIGN_OR_RETURN(Path path, ResolveExisting(edit, src));
  RETURN_IF_ERROR(RequireAccess(edit, path, kWrite));
  if (path.last().is_directory()) return path;
  return Fail(Code::kIo, "Cannot {} an erasure coding policy for a file: {}", verb, src);
}

}  // namespace

Result<hadoop::Empty> SetEcPolicy(const hadoop::SetErasureCodingPolicyRequest& request,
                                  Edit& edit) {
  const std::string& name =
      request.has_ec_policy_name() ? request.ec_policy_name() : edit.settings().default_ec_policy;
  ASSIGN_OR_RETURN(const std::uint32_t id, EnabledPolicyId(edit, name));
  ASSIGN_OR_RETURN(Path path, ResolvePolicyDirectory(edit, request.src(), "set"));
  path.last().row.mutable_directory()->set_ec_policy_id(id);
  edit.Put(path.last());
  return hadoop::Empty();
}

Result<hadoop::Empty> UnsetEcPolicy(const hadoop::PathRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path, ResolvePolicyDirectory(edit, request.src(), "unset"));
  proto::Inode::Directory& directory = *path.last().row.mutable_directory();
  if (!directory.has_ec_policy_id()) {
    return Fail(Code::kNoEcPolicySet, "No erasure coding policy explicitly set on {}", path.Text());
  }
  directory.clear_ec_policy_id();
  edit.Put(path.last());
  return hadoop::Empty();
}

Result<hadoop::GetErasureCodingPolicyResponse> GetEcPolicy(const hadoop::PathRequest& request,
                                                           View& view) {
  ASSIGN_OR_RETURN(const Path path, ResolveExisting(view, request.src()));
  RETURN_IF_ERROR(RequireAccess(view, path, kRead));
  ASSIGN_OR_RETURN(const auto policy, PolicyById(view.rows(), PolicyIdOf(path)));
  hadoop::GetErasureCodingPolicyResponse response;
  if (policy) *response.mutable_ec_policy() = wire::ToWire(*policy);
  return response;
}

}  // namespace weft::namenode::ops
