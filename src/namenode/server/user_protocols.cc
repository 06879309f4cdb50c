#include "namenode/server/user_protocols.h"

#include "daemon/proxy_users.h"
#include "hadoop/operator_calls.pb.h"
#include "namenode/namespace/permissions.h"
#include "wire/user_protocols.h"

namespace weft::namenode {

wire::IpcProtocol GetGroupsProtocol(Namespace& names) {
  using Request = hadoop::GetGroupsForUserRequest;
  using Response = hadoop::GetGroupsForUserResponse;
  wire::IpcProtocol protocol(wire::kGetGroupsProtocol);
  protocol.Serve<Request, Response>(
      "getGroupsForUser",
      [&names](const wire::IpcCaller& caller, const Request& request) -> Result<Response> {
        RETURN_IF_ERROR(CheckNameLength("user", request.user()));
        const Caller user = names.users().Identify(request.user(), caller.ip);
        Response response;
        response.mutable_groups()->Assign(user.groups.begin(), user.groups.end());
        return response;
      });
  return protocol;
}

wire::IpcProtocol RefreshGroupsProtocol(Namespace& names, ConfigSource reread) {
  wire::IpcProtocol protocol(wire::kRefreshGroupsProtocol);
  // Open to all, as in Hadoop: one who has just joined the supergroup is no superuser until then.
  protocol.Serve<hadoop::Empty, hadoop::Empty>(
      "refreshUserToGroupsMappings",
      [&names](const wire::IpcCaller& /*caller*/, const hadoop::Empty& /*request*/) {
        names.users().ForgetGroups();
        return hadoop::Empty();
      });
  // So is this, which only brings into force what the site files already say.
  protocol.Serve<hadoop::Empty, hadoop::Empty>(
      "refreshSuperUserGroupsConfiguration",
      [&names, reread = std::move(reread)](
          const wire::IpcCaller& /*caller*/,
          const hadoop::Empty& /*request*/) -> Result<hadoop::Empty> {
        if (!reread) return Fail(Code::kIo, "this NameNode has no site files to read again");
        ASSIGN_OR_RETURN(const Config config, reread());
        names.users().proxies().Reload(config);
        return hadoop::Empty();
      });
  return protocol;
}

}  // namespace weft::namenode
