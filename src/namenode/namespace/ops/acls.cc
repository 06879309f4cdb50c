#include "namenode/namespace/ops/acls.h"

#include "namenode/namespace/acl_changes.h"
#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"

namespace weft::namenode::ops {
namespace {

using AclChange = Result<AclRules> (*)(AclRules acl, const AclRules& spec);

Result<void> RequireAclsEnabled(const View& view) {
  if (view.settings().acls_enabled) return {};
  return Fail(Code::kInvalidAcl,
              "The ACL operation has been rejected.  Support for ACLs has been disabled by setting "
              "dfs.namenode.acls.enabled to false.");
}

Result<AclRules> ChangedAcl(const Inode& inode, const hadoop::AclRequest& request,
                            AclChange change) {
  ASSIGN_OR_RETURN(const AclRules spec, AclFromWire(request.entries()));
  ASSIGN_OR_RETURN(AclRules acl, change(WholeAcl(inode.row), spec));
  if (acl.back().scope == hadoop::AclEntry::DEFAULT && !inode.is_directory()) {
    return Fail(Code::kInvalidAcl, "Invalid ACL: only directories may have a default ACL.");
  }
  return acl;
}

Result<hadoop::Empty> ChangeAcl(const hadoop::AclRequest& request, Edit& edit, AclChange change) {
  RETURN_IF_ERROR(RequireAclsEnabled(edit));
  ASSIGN_OR_RETURN(Path path, Resolve(edit, request.src()));
  RETURN_IF_ERROR(RequireOwner(edit, path));
  const Result<AclRules> acl = ChangedAcl(path.last(), request, change);
  if (!acl) return Fail(acl.error().code(), "{} Path: {}", acl.error().message(), path.Text());
  StoreAcl(*acl, path.last().row);
  edit.Put(path.last());

  hadoop::MetadataEvent event;
  const bool removes_all = change == ReplaceAclRules && request.entries().empty();
  if (!removes_all) AppendToWire(*acl, *event.mutable_acls());
  TellMetadata(edit, path, hadoop::MetadataEvent::ACLS, std::move(event));
  return hadoop::Empty();
}

hadoop::AclRequest WithoutEntries(const hadoop::PathRequest& request) {
  hadoop::AclRequest empty;
  empty.set_src(request.src());
  return empty;
}

Result<AclRules> WithoutDefaults(AclRules acl, const AclRules& /*spec*/) {
  std::erase_if(acl, [](const AclRule& rule) { return rule.scope == hadoop::AclEntry::DEFAULT; });
  return acl;
}

}  // namespace

Result<hadoop::Empty> SetAcl(const hadoop::AclRequest& request, Edit& edit) {
  return ChangeAcl(request, edit, ReplaceAclRules);
}

Result<hadoop::Empty> ModifyAclEntries(const hadoop::AclRequest& request, Edit& edit) {
  return ChangeAcl(request, edit, MergeAclRules);
}

Result<hadoop::Empty> RemoveAclEntries(const hadoop::AclRequest& request, Edit& edit) {
  return ChangeAcl(request, edit, RemoveAclRules);
}

Result<hadoop::Empty> RemoveDefaultAcl(const hadoop::PathRequest& request, Edit& edit) {
  return ChangeAcl(WithoutEntries(request), edit, WithoutDefaults);
}

Result<hadoop::Empty> RemoveAcl(const hadoop::PathRequest& request, Edit& edit) {
  return SetAcl(WithoutEntries(request), edit);
}

Result<hadoop::GetAclStatusResponse> GetAclStatus(const hadoop::PathRequest& request, View& view) {
  RETURN_IF_ERROR(RequireAclsEnabled(view));
  ASSIGN_OR_RETURN(const Path path, Resolve(view, request.src()));
  // `.snapshot` itself is nobody's.
  const bool lists_snapshots = ListsSnapshots(path);
  if (!path.exists() && !lists_snapshots) {
    return Fail(Code::kNotFound, "cannot find {}", path.Text());
  }
  const proto::Inode& row = lists_snapshots ? proto::Inode::default_instance() : path.last().row;
  hadoop::GetAclStatusResponse response;
  hadoop::AclStatus& status = *response.mutable_result();
  status.set_owner(row.owner());
  status.set_group(row.group());
  status.set_sticky((row.mode() & kStickyBit) != 0);
  if (!lists_snapshots) status.mutable_permission()->set_perm(row.mode());
  AppendToWire(StoredAcl(row), *status.mutable_entries());
  return response;
}

}  // namespace weft::namenode::ops
