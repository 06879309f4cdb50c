#include "access_fixture.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "hadoop/snapshots.pb.h"
#include "namenode/namespace/mode_text.h"
#include "namenode/namespace/xattr_rows.h"

namespace weft::namenode::test {

Result<hadoop::Empty> AccessFixture::ChangeAcl(std::string_view method, const std::string& path,
                                               const std::string& spec) {
  hadoop::AclRequest request;
  request.set_src(path);
  for (const auto text : absl::StrSplit(spec, ',', absl::SkipEmpty())) {
    Names parts = absl::StrSplit(text, ':');
    hadoop::AclEntry& entry = *request.add_entries();
    entry.set_scope(parts[0] == "default" ? hadoop::AclEntry::DEFAULT : hadoop::AclEntry::ACCESS);
    if (parts[0] == "default") parts.erase(parts.begin());
    parts.resize(3);
    hadoop::AclEntry::Type type{};
    EXPECT_TRUE(hadoop::AclEntry::Type_Parse(absl::AsciiStrToUpper(parts[0]), &type));
    entry.set_type(type);
    if (!parts[1].empty()) entry.set_name(parts[1]);
    std::uint32_t bits = 0;
    for (const char letter : parts[2]) bits = (bits * 2) + (letter == '-' ? 0 : 1);
    entry.set_permissions(bits);
  }
  return Call(method, request);
}

std::string AccessFixture::AclText(
    const google::protobuf::RepeatedPtrField<hadoop::AclEntry>& entries) {
  Names texts;
  for (const hadoop::AclEntry& entry : entries) {
    texts.push_back(fmt::format("{}{}:{}:{}",
                                entry.scope() == hadoop::AclEntry::DEFAULT ? "default:" : "",
                                absl::AsciiStrToLower(hadoop::AclEntry::Type_Name(entry.type())),
                                entry.name(), ModeText(entry.permissions()).substr(6)));
  }
  return fmt::format("{}", fmt::join(texts, ","));
}

std::string AccessFixture::AclOf(const std::string& path) {
  const auto status = Must(Call<hadoop::GetAclStatusResponse>("getAclStatus", At(path))).result();
  return fmt::format("{:o}{}{}", status.permission().perm(), status.entries().empty() ? "" : " ",
                     AclText(status.entries()));
}

hadoop::XAttr AccessFixture::XAttrNamed(const std::string& name) {
  const std::size_t dot = name.find('.');
  hadoop::XAttr::Space space{};
  EXPECT_TRUE(hadoop::XAttr::Space_Parse(absl::AsciiStrToUpper(name.substr(0, dot)), &space));
  hadoop::XAttr xattr;
  xattr.set_space(space);
  xattr.set_name(name.substr(dot + 1));
  return xattr;
}

Result<hadoop::Empty> AccessFixture::SetXAttr(const std::string& path, const std::string& name,
                                              const std::optional<std::string>& value,
                                              std::uint32_t flag) {
  hadoop::SetXAttrRequest request;
  request.set_src(path);
  *request.mutable_xattr() = XAttrNamed(name);
  if (value) request.mutable_xattr()->set_value(*value);
  request.set_flag(flag);
  return Call("setXAttr", request);
}

Result<hadoop::Empty> AccessFixture::RemoveXAttr(const std::string& path, const std::string& name) {
  hadoop::RemoveXAttrRequest request;
  request.set_src(path);
  *request.mutable_xattr() = XAttrNamed(name);
  return Call("removeXAttr", request);
}

Result<Names> AccessFixture::XAttrsOf(const std::string& path, const Names& wanted) {
  hadoop::GetXAttrsRequest request;
  request.set_src(path);
  for (const std::string& name : wanted) *request.add_xattrs() = XAttrNamed(name);
  ASSIGN_OR_RETURN(const auto response, Call<hadoop::XAttrs>("getXAttrs", request));
  Names texts;
  for (const auto& xattr : response.xattrs()) {
    texts.push_back(PrefixedName(xattr) + '=' + xattr.value());
  }
  return texts;
}

void AccessFixture::TakeSnapshot(const std::string& path, const std::string& name) {
  Must(Call("allowSnapshot", At(path)));
  hadoop::SnapshotRequest request;
  request.set_snapshot_root(path);
  request.set_snapshot_name(name);
  Must(Call("createSnapshot", request));
}

}  // namespace weft::namenode::test
