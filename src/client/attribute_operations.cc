#include "client/attribute_operations.h"

#include <array>

#include "client/acl_wire.h"
#include "client/xattr_wire.h"

namespace weft::client {

Result<void> SetPermissionOperation::Prepare(const Session& session, std::string_view path,
                                             std::uint16_t mode) {
  ASSIGN_OR_RETURN(*request.mutable_src(), session.Resolve(path));
  request.mutable_permission()->set_perm(mode);
  return {};
}

Result<void> SetOwnerOperation::Prepare(const Session& session, std::string_view path,
                                        std::string_view owner, std::string_view group) {
  ASSIGN_OR_RETURN(*request.mutable_src(), session.Resolve(path));
  if (!owner.empty()) *request.mutable_username() = owner;
  if (!group.empty()) *request.mutable_groupname() = group;
  return {};
}

Result<void> ChangeAclOperation::Prepare(const Session& session, std::string_view path,
                                         const AclChange& change) {
  // In the order of AclChange::Kind.
  constexpr auto kMethods = std::to_array<std::string_view>(
      {"modifyAclEntries", "removeAclEntries", "setAcl", "removeDefaultAcl", "removeAcl"});
  method_ = kMethods.at(static_cast<std::size_t>(change.kind));
  if (change.kind >= AclChange::Kind::kRemoveDefault && !change.entries.empty()) {
    return Fail(Code::kInvalidArgument, "{} takes no entries", method_);
  }
  ASSIGN_OR_RETURN(*request.mutable_src(), session.Resolve(path));
  for (const AclEntry& entry : change.entries) *request.add_entries() = AclEntryToWire(entry);
  return {};
}

Result<void> SetXattrOperation::Prepare(const Session& session, std::string_view path,
                                        std::string_view name, std::string_view value,
                                        XattrMode mode) {
  ASSIGN_OR_RETURN(*request.mutable_src(), session.Resolve(path));
  ASSIGN_OR_RETURN(*request.mutable_xattr(), XattrNamed(name));
  if (!value.empty()) *request.mutable_xattr()->mutable_value() = value;
  request.set_flag(static_cast<std::uint32_t>(mode));
  return {};
}

Result<void> RemoveXattrOperation::Prepare(const Session& session, std::string_view path,
                                           std::string_view name) {
  ASSIGN_OR_RETURN(*request.mutable_src(), session.Resolve(path));
  ASSIGN_OR_RETURN(*request.mutable_xattr(), XattrNamed(name));
  return {};
}

Result<void> GetAclOperation::Prepare(const Session& session, std::string_view path) {
  ASSIGN_OR_RETURN(*request_.mutable_src(), session.Resolve(path));
  return {};
}

Progress<Acl> GetAclOperation::Read() const {
  // A guess, copied elsewhere, could lock the owner out.
  if (!response_.result().has_permission()) {
    return Fail(Code::kProtocol, "the ACL of {} came without its mode", request_.src());
  }
  return AclFromWire(response_.result());
}

Result<void> GetXattrsOperation::Prepare(const Session& session, std::string_view path,
                                         std::optional<std::string_view> name) {
  ASSIGN_OR_RETURN(*request_.mutable_src(), session.Resolve(path));
  if (!name) return {};
  ASSIGN_OR_RETURN(*request_.add_xattrs(), XattrNamed(*name));
  return {};
}

Progress<XattrMap> GetXattrsOperation::Read() const {
  if (response_.xattrs_size() < request_.xattrs_size()) {
    return Fail(Code::kNoSuchAttribute, "{} has no attribute {}", request_.src(),
                FullNameOf(request_.xattrs(0)));
  }
  XattrMap all;
  for (const hadoop::XAttr& xattr : response_.xattrs()) all[FullNameOf(xattr)] = xattr.value();
  return all;
}

Progress<std::string> GetXattrOperation::Read() const {
  ASSIGN_OR_RETURN(const XattrMap one, *named_.Read());
  return one.begin()->second;
}

}  // namespace weft::client
