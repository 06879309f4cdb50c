#include "namenode/server/data_node_admin.h"

#include "namenode/namespace/permissions.h"

namespace weft::namenode {

void ServeDataNodeAdmin(Namespace& names, ConfigSource reread, wire::IpcProtocol& protocol) {
  // As in Hadoop, the site files may now name other hosts files.
  protocol.Serve<hadoop::Empty, hadoop::Empty>(
      "refreshNodes",
      [&names, reread = std::move(reread)](
          const wire::IpcCaller& caller,
          const hadoop::Empty& /*request*/) -> Result<hadoop::Empty> {
        RETURN_IF_ERROR(
            RequireSuperuser(names.settings(), names.users().Identify(caller.user, caller.ip)));
        const Result<Config> config = reread();
        const Result<void> refreshed =
            config ? names.blocks().RefreshNodes(*config) : config.error();
        // Java's dfsadmin goes on to the next NameNode only after a plain IOException.
        if (!refreshed)
          return Fail(Code::kIo, "nothing was changed: {}", refreshed.error().message());
        return hadoop::Empty();
      });

  // Java's `dfsadmin -report` always asks. Weft marks no node as slow, nor does Hadoop by default.
  protocol.Serve<hadoop::Empty, hadoop::DatanodeInfos>(
      "getSlowDatanodeReport",
      [](const wire::IpcCaller& /*caller*/, const hadoop::Empty& /*request*/) {
        return hadoop::DatanodeInfos();
      });
}

}  // namespace weft::namenode
