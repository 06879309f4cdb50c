#include "namenode/server/tool_greeting.h"

#include "common/version.h"
#include "hadoop/tool_greeting.pb.h"

namespace weft::namenode {
namespace {

// The tool reads only the pool's id, but must be able to parse the rest.
Result<hadoop::NameNodeVersion> VersionForTools(const Namespace& names) {
  ASSIGN_OR_RETURN(const proto::NamespaceIdentity identity, names.identity());
  hadoop::NameNodeVersion version;
  hadoop::NameNodeVersion::Info& info = *version.mutable_info();
  info.set_build_version(std::string(Version()));
  info.set_software_version(std::string(Version()));
  info.set_unused(0);
  info.set_block_pool_id(identity.pool_id());
  hadoop::NameNodeVersion::Storage& storage = *info.mutable_storage();
  storage.set_cluster_id(identity.cluster_id());
  storage.set_layout_version(0);
  storage.set_namespace_id(0);
  storage.set_creation_time(0);
  return version;
}

hadoop::BlockKeys NoBlockKeys() {
  hadoop::BlockKeys answer;
  hadoop::BlockKeys::Keys& keys = *answer.mutable_keys();
  keys.set_tokens_enabled(false);
  keys.set_update_interval(0);
  keys.set_token_lifetime(0);
  keys.mutable_current()->set_id(0);
  keys.mutable_current()->set_expiry(0);
  return answer;
}

}  // namespace

wire::IpcProtocol ToolGreetingProtocol(const Namespace& names) {
  wire::IpcProtocol protocol("org.apache.hadoop.hdfs.server.protocol.NamenodeProtocol");
  protocol.Serve<hadoop::Empty, hadoop::NameNodeVersion>(
      "versionRequest",
      [&names](const wire::IpcCaller&, const hadoop::Empty&) { return VersionForTools(names); });
  protocol.Serve<hadoop::Empty, hadoop::BlockKeys>(
      "getBlockKeys", [](const wire::IpcCaller&, const hadoop::Empty&) { return NoBlockKeys(); });
  protocol.Refuse("getBlocks");
  return protocol;
}

}  // namespace weft::namenode
