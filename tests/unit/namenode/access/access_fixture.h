#pragma once

#include "../namespace_fixture.h"
#include "hadoop/acl.pb.h"
#include "hadoop/xattr.pb.h"

namespace weft::namenode::test {

/// ACLs and extended attributes are written as the shell writes them.
class AccessFixture : public NamespaceFixture {
 protected:
  /// `method` takes an AclRequest.
  Result<hadoop::Empty> ChangeAcl(std::string_view method, const std::string& path,
                                  const std::string& spec);
  Result<hadoop::Empty> SetAcl(const std::string& path, const std::string& spec) {
    return ChangeAcl("setAcl", path, spec);
  }
  Result<hadoop::Empty> ModifyAcl(const std::string& path, const std::string& spec) {
    return ChangeAcl("modifyAclEntries", path, spec);
  }
  static std::string AclText(const google::protobuf::RepeatedPtrField<hadoop::AclEntry>& entries);
  /// The mode in octal, and then the entries beyond it.
  std::string AclOf(const std::string& path);

  static hadoop::XAttr XAttrNamed(const std::string& name);
  Result<hadoop::Empty> SetXAttr(const std::string& path, const std::string& name,
                                 const std::optional<std::string>& value, std::uint32_t flag = 3);
  Result<hadoop::Empty> RemoveXAttr(const std::string& path, const std::string& name);
  /// Each as `name=value`.
  Result<Names> XAttrsOf(const std::string& path, const Names& wanted = {});

  void TakeSnapshot(const std::string& path, const std::string& name);
};

}  // namespace weft::namenode::test
