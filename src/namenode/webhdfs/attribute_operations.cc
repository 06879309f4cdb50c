#include "client/acl_wire.h"
#include "client/xattr_text.h"
#include "client/xattr_wire.h"
#include "daemon/json_text.h"
#include "namenode/webhdfs/describe.h"

// ACLs and extended attributes.
namespace weft::namenode::web {
namespace {

Result<void> ChangeAcl(const Call& call, std::string_view method, AclChange::Kind kind) {
  ASSIGN_OR_RETURN(const std::string text, call.parameters.Required("aclspec"));
  const Result<AclChange> change = AclChange::Parse(kind, text);
  if (!change) return Parameters::Invalid("aclspec", change.error().message());
  hadoop::AclRequest request;
  request.set_src(call.path());
  for (const weft::AclEntry& entry : change->entries) {
    *request.add_entries() = client::AclEntryToWire(entry);
  }
  return call.Relay(method, request);
}

Result<void> WebSetAcl(const Call& call) {
  return ChangeAcl(call, "setAcl", AclChange::Kind::kReplace);
}

Result<void> WebModifyAcl(const Call& call) {
  return ChangeAcl(call, "modifyAclEntries", AclChange::Kind::kModify);
}

Result<void> WebRemoveAclEntries(const Call& call) {
  return ChangeAcl(call, "removeAclEntries", AclChange::Kind::kRemoveEntries);
}

Result<void> WebAclStatus(const Call& call) {
  ASSIGN_OR_RETURN(const auto response,
                   call.Ask<hadoop::GetAclStatusResponse>("getAclStatus", call.PathOnly()));
  const hadoop::AclStatus& status = response.result();
  const auto text = [](const hadoop::AclEntry& entry) {
    return client::AclEntryFromWire(entry).ToString();
  };
  return call.Answer("AclStatus", {{"entries", ArrayOf(status.entries(), text)},
                                   {"group", status.group()},
                                   {"owner", status.owner()},
                                   {"permission", ModeText(status.permission())},
                                   {"stickyBit", status.sticky()}});
}

Result<hadoop::XAttr> NamedXattr(const Call& call) {
  ASSIGN_OR_RETURN(const std::string name, call.parameters.Required("xattr.name"));
  return client::XattrNamed(name);
}

Result<void> WebSetXattr(const Call& call) {
  hadoop::SetXAttrRequest request;
  request.set_src(call.path());
  ASSIGN_OR_RETURN(const auto flags, call.parameters.Words("flag", {"CREATE", "REPLACE"}));
  if (flags.empty()) return call.parameters.Missing("flag");
  for (const std::string& flag : flags) {
    const std::uint32_t bit = flag == "CREATE" ? hadoop::SetXAttrRequest::MAY_CREATE
                                               : hadoop::SetXAttrRequest::MAY_REPLACE;
    request.set_flag(request.flag() | bit);
  }
  ASSIGN_OR_RETURN(*request.mutable_xattr(), NamedXattr(call));
  if (const std::string text = call.parameters.Text("xattr.value"); !text.empty()) {
    ASSIGN_OR_RETURN(*request.mutable_xattr()->mutable_value(), client::DecodeXattrValue(text));
  }
  return call.Relay("setXAttr", request);
}

Result<void> WebRemoveXattr(const Call& call) {
  hadoop::RemoveXAttrRequest request;
  request.set_src(call.path());
  ASSIGN_OR_RETURN(*request.mutable_xattr(), NamedXattr(call));
  return call.Relay("removeXAttr", request);
}

Result<void> WebXattrs(const Call& call) {
  const std::string name_of_encoding = call.parameters.Text("encoding");
  const auto encoding =
      client::XattrEncodingNamed(name_of_encoding.empty() ? "text" : name_of_encoding);
  if (!encoding) {
    return Parameters::Invalid("encoding", name_of_encoding + " is not text, hex or base64");
  }
  hadoop::GetXAttrsRequest request;
  request.set_src(call.path());
  for (const std::string& name : call.parameters.All("xattr.name")) {
    ASSIGN_OR_RETURN(*request.add_xattrs(), client::XattrNamed(name));
  }
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::XAttrs>("getXAttrs", request));
  const auto describe = [&encoding](const hadoop::XAttr& xattr) {
    json::object object = Under("name", json::string(client::FullNameOf(xattr)));
    object["value"] = nullptr;
    if (!xattr.value().empty())
      object["value"] = client::EncodeXattrValue(xattr.value(), *encoding);
    return object;
  };
  return call.Answer("XAttrs", ArrayOf(response.xattrs(), describe));
}

// The list is JSON within a JSON string.
Result<void> WebXattrNames(const Call& call) {
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::XAttrs>("listXAttrs", call.PathOnly()));
  const std::string names = JsonText(ArrayOf(response.xattrs(), client::FullNameOf));
  return call.Answer("XAttrNames", json::string(names));
}

}  // namespace

Operations AttributeOperations() {
  return {{"GET", "GETACLSTATUS", WebAclStatus},
          {"PUT", "SETACL", WebSetAcl},
          {"PUT", "MODIFYACLENTRIES", WebModifyAcl},
          {"PUT", "REMOVEACLENTRIES", WebRemoveAclEntries},
          {"PUT", "REMOVEACL",
           [](const Call& call) { return call.Relay("removeAcl", call.PathOnly()); }},
          {"PUT", "REMOVEDEFAULTACL",
           [](const Call& call) { return call.Relay("removeDefaultAcl", call.PathOnly()); }},
          {"GET", "GETXATTRS", WebXattrs},
          {"GET", "LISTXATTRS", WebXattrNames},
          {"PUT", "SETXATTR", WebSetXattr},
          {"PUT", "REMOVEXATTR", WebRemoveXattr}};
}

}  // namespace weft::namenode::web
