#include "namenode/webhdfs/call.h"

namespace weft::namenode::web {
namespace {

Result<void> RefuseSymlink(const Call& /*call*/) {
  return Fail(Code::kUnsupported, "Weft does not support symlinks");
}

Result<void> WebLinkTarget(const Call& call) {
  RETURN_IF_ERROR(call.StatusOf(call.path()));
  return Fail(Code::kIo, "Path {} is not a symbolic link", call.path());
}

// Without security there are none, and clients expect to be told so without an error.
Result<void> WebDelegationToken(const Call& call) { return call.Answer("Token", nullptr); }

Result<void> RefuseToken(const Call& /*call*/) {
  return Fail(Code::kUnsupported, "Weft does not support delegation tokens");
}

}  // namespace

Operations AbsentFeatures() {
  return {{"PUT", "CREATESYMLINK", RefuseSymlink},
          {"GET", "GETLINKTARGET", WebLinkTarget},
          {"GET", "GETDELEGATIONTOKEN", WebDelegationToken},
          {"PUT", "RENEWDELEGATIONTOKEN", RefuseToken},
          {"PUT", "CANCELDELEGATIONTOKEN", RefuseToken}};
}

}  // namespace weft::namenode::web
