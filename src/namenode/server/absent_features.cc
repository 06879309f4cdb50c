#include "hadoop/absent_features.pb.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/server/method_table.h"

// Of a feature that Weft lacks, changes are refused and queries answer that there is nothing.
namespace weft::namenode {
namespace {

Result<hadoop::EmptyPage> ListNothing(const hadoop::Empty& /*request*/, View& /*view*/) {
  hadoop::EmptyPage page;
  page.set_has_more(false);
  return page;
}

Result<hadoop::EmptyPage> ListZones(const hadoop::Empty& request, View& view) {
  RETURN_IF_ERROR(RequireSuperuser(view, "listEncryptionZones"));
  return ListNothing(request, view);
}

Result<hadoop::EmptyPage> ListReencryptions(const hadoop::Empty& request, View& view) {
  RETURN_IF_ERROR(RequireSuperuser(view, "listReencryptionStatus"));
  return ListNothing(request, view);
}

Result<hadoop::GetEnclosingRootResponse> GetEnclosingRoot(
    const hadoop::GetEnclosingRootRequest& request, View& view) {
  hadoop::PathRequest path;
  path.set_src(request.src());
  RETURN_IF_ERROR(ops::GetEzForPath(path, view));
  hadoop::GetEnclosingRootResponse response;
  response.set_root("/");
  return response;
}

Result<hadoop::Empty> GetLinkTarget(const hadoop::PathRequest& request, View& view) {
  RETURN_IF_ERROR(ResolveExisting(view, request.src()));
  return Fail(Code::kIo, "Path {} is not a symbolic link", request.src());
}

Result<hadoop::Empty> AnswerNoSecret(const hadoop::Empty& /*request*/, View& /*view*/) {
  return hadoop::Empty();
}

}  // namespace

void AddAbsentFeatures(MethodTable& table) {
  table.Refuse("encryption zones", {"createEncryptionZone", "reencryptEncryptionZone"});
  table.Add("getEZForPath", ops::GetEzForPath);
  table.Add("getEnclosingRoot", GetEnclosingRoot);
  table.Add("listEncryptionZones", ListZones);
  table.Add("listReencryptionStatus", ListReencryptions);

  table.Refuse("cache directives",
               {"addCacheDirective", "modifyCacheDirective", "removeCacheDirective"});
  table.Refuse("cache pools", {"addCachePool", "modifyCachePool", "removeCachePool"});
  table.Add("listCacheDirectives", ListNothing);
  table.Add("listCachePools", ListNothing);

  table.Refuse("symbolic links", {"createSymlink"});
  table.Add("getLinkTarget", GetLinkTarget);

  // Without security there are no tokens or keys, and clients expect to hear so without an error.
  table.Refuse("delegation tokens", {"renewDelegationToken", "cancelDelegationToken"});
  table.Add("getDelegationToken", AnswerNoSecret, ServedBy::kActive);
  table.Add("getDataEncryptionKey", AnswerNoSecret, ServedBy::kAny);

  table.Refuse("dumps of its memory", {"metaSave"});
  table.Refuse("several name directories", {"restoreFailedStorage"});
}

}  // namespace weft::namenode
