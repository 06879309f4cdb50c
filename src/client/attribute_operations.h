#pragma once

#include "client/operations.h"
#include "hadoop/acl.pb.h"
#include "hadoop/xattr.pb.h"
#include "weft/acls.h"
#include "weft/xattrs.h"

// Further operations, as in operations.h: on a path's owner, mode, ACL and extended attributes.
namespace weft::client {

/// One call that returns nothing.
template <typename Request>
class ChangeOperation {
 public:
  using Value = void;
  static Progress<Value> Read() { return Result<void>(); }

 protected:
  Exchange CallOf(std::string_view method, CallKind kind) {
    return {method, request, response_, kind};
  }

  Request request;

 private:
  hadoop::Empty response_;
};

class SetPermissionOperation : public ChangeOperation<hadoop::SetPermissionRequest> {
 public:
  Result<void> Prepare(const Session& session, std::string_view path, std::uint16_t mode);
  Exchange exchange() { return CallOf("setPermission", CallKind::kRepeatable); }
};

class SetOwnerOperation : public ChangeOperation<hadoop::SetOwnerRequest> {
 public:
  Result<void> Prepare(const Session& session, std::string_view path, std::string_view owner,
                       std::string_view group);
  Exchange exchange() { return CallOf("setOwner", CallKind::kRepeatable); }
};

/// Without entries, its request is the PathRequest that two of the calls take.
class ChangeAclOperation : public ChangeOperation<hadoop::AclRequest> {
 public:
  Result<void> Prepare(const Session& session, std::string_view path, const AclChange& change);
  Exchange exchange() { return CallOf(method_, CallKind::kRepeatable); }

 private:
  std::string_view method_;
};

class SetXattrOperation : public ChangeOperation<hadoop::SetXAttrRequest> {
 public:
  Result<void> Prepare(const Session& session, std::string_view path, std::string_view name,
                       std::string_view value, XattrMode mode);
  Exchange exchange() { return CallOf("setXAttr", CallKind::kAtMostOnce); }
};

class RemoveXattrOperation : public ChangeOperation<hadoop::RemoveXAttrRequest> {
 public:
  Result<void> Prepare(const Session& session, std::string_view path, std::string_view name);
  Exchange exchange() { return CallOf("removeXAttr", CallKind::kAtMostOnce); }
};

class GetAclOperation {
 public:
  using Value = Acl;
  Result<void> Prepare(const Session& session, std::string_view path);
  Exchange exchange() { return {"getAclStatus", request_, response_, CallKind::kRead}; }
  Progress<Value> Read() const;

 private:
  hadoop::PathRequest request_;
  hadoop::GetAclStatusResponse response_;
};

class GetXattrsOperation {
 public:
  using Value = XattrMap;
  /// Without a name, asks for all.
  Result<void> Prepare(const Session& session, std::string_view path,
                       std::optional<std::string_view> name = {});
  Exchange exchange() { return {"getXAttrs", request_, response_, CallKind::kRead}; }
  Progress<Value> Read() const;

 private:
  hadoop::GetXAttrsRequest request_;
  hadoop::XAttrs response_;
};

class GetXattrOperation {
 public:
  using Value = std::string;
  Result<void> Prepare(const Session& session, std::string_view path, std::string_view name) {
    return named_.Prepare(session, path, name);
  }
  Exchange exchange() { return named_.exchange(); }
  Progress<Value> Read() const;

 private:
  GetXattrsOperation named_;
};

}  // namespace weft::client
