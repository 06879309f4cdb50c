#include "namenode/format.h"

#include <absl/strings/ascii.h>

#include "common/host.h"
#include "journal/journal.h"
#include "namenode/checkpoint/stopped_name_node.h"
#include "namenode/namespace/edit.h"
#include "namenode/store/journal_owner.h"
#include "namenode/store/store.h"

namespace weft::namenode {
namespace {

Result<proto::NamespaceIdentity> NewIdentity(const std::optional<std::string>& cluster_id) {
  constexpr std::size_t kMaxClusterIdBytes = 255;
  if (cluster_id && (cluster_id->empty() || cluster_id->size() > kMaxClusterIdBytes ||
                     !std::ranges::all_of(*cluster_id, absl::ascii_isgraph))) {
    return Fail(Code::kInvalidArgument,
                "a cluster id is 1 to {} printable ASCII characters, without spaces",
                kMaxClusterIdBytes);
  }
  proto::NamespaceIdentity identity;
  identity.set_version(kNamespaceVersion);
  identity.set_cluster_id(cluster_id.value_or("CID-" + RandomUuid()));
  identity.set_pool_id("BP-" + RandomUuid());
  return identity;
}

Result<void> CheckMayFormat(const Config& config, const StoppedNameNode& node, bool force) {
  constexpr std::string_view kAllowKey = "dfs.namenode.support.allow.format";
  constexpr std::string_view kDisabledKey = "dfs.reformat.disabled";
  ASSIGN_OR_RETURN(const bool allowed, config.GetBool(kAllowKey, true));
  if (!allowed) return Fail(Code::kPermissionDenied, "{} is false", kAllowKey);
  ASSIGN_OR_RETURN(const bool only_once, config.GetBool(kDisabledKey, false));
  if (force && !only_once) return {};

  ASSIGN_OR_RETURN(const bool blank, node.directory.IsBlank());
  if (blank) {
    ASSIGN_OR_RETURN(const bool has_journal, journal::IsFormatted(config, LocalDisk()));
    if (!has_journal) return {};
  }
  return Fail(Code::kAlreadyExists,
              "the {} already holds data; formatting would destroy every file, {}{}",
              blank ? "journal" : "name directory",
              only_once ? fmt::format("and {} is true", kDisabledKey) : "so it needs -force",
              blank && !node.peers.empty()
                  ? ". Only the first NameNode is formatted; the others need only be started"
                  : "");
}

}  // namespace

Result<std::string> Format(const Config& config, const std::optional<std::string>& cluster_id,
                           bool force) {
  ASSIGN_OR_RETURN(const Settings settings, Settings::Load(config));
  ASSIGN_OR_RETURN(const proto::NamespaceIdentity identity, NewIdentity(cluster_id));
  ASSIGN_OR_RETURN(const StoppedNameNode node, StoppedNameNode::Lock(config));
  RETURN_IF_ERROR(CheckMayFormat(config, node, force));
  RETURN_IF_ERROR(node.CheckPeersStopped());
  // The journal goes first: if a JournalNode is out of reach, the old namespace is still whole.
  RETURN_IF_ERROR(journal::Format(config, LocalDisk(), JournalOwner(identity)));
  RETURN_IF_ERROR(node.directory.Format(identity, FirstEdit(settings, SystemClock())));
  return identity.cluster_id();
}

}  // namespace weft::namenode
