#include "namenode/checkpoint/peer_copy.h"

#include "client/checkpoint/remote.h"
#include "common/log.h"
#include "namenode/checkpoint/origin.h"

namespace weft::namenode {

Result<proto::NamespaceIdentity> ReceiveCheckpoint(const NameDirectory& directory,
                                                   client::Checkpoint& checkpoint,
                                                   const client::KeepGoing& keep_going) {
  ASSIGN_OR_RETURN(proto::NamespaceIdentity identity, IdentityOf(checkpoint.manifest().origin()));
  RETURN_IF_ERROR(
      client::Unpack(checkpoint, directory.disk(), directory.incoming_path(), keep_going));
  return identity;
}

Result<proto::NamespaceIdentity> FetchFromPeers(const NameDirectory& directory,
                                                const std::vector<Address>& peers, Position applied,
                                                std::stop_token stop) {
  std::optional<proto::CheckpointOrigin> held;
  ASSIGN_OR_RETURN(const bool blank, directory.IsBlank());
  if (!blank) {
    ASSIGN_OR_RETURN(const proto::NamespaceIdentity identity, directory.ReadIdentity());
    held = OriginOf(identity, applied);
  }
  const auto keep_going = [stop = std::move(stop)]() -> Result<void> {
    if (stop.stop_requested()) return Fail(Code::kRetryLater, "the copy was stopped");
    return {};
  };
  ASSIGN_OR_RETURN(const auto checkpoint, client::OpenMostAdvanced(peers, held, keep_going));
  LogInfo("copying a peer's checkpoint at txid {}", checkpoint->manifest().origin().txid());
  return ReceiveCheckpoint(directory, *checkpoint, keep_going);
}

Result<void> InstallFetched(const NameDirectory& directory, Store& store,
                            const proto::NamespaceIdentity& identity) {
  // The rows go first: an identity beside the placeholder would pass for an empty namespace.
  RETURN_IF_ERROR(store.Replace(directory.incoming_path()));
  RETURN_IF_ERROR(directory.SetIdentity(identity));
  client::RemoveLeftover(directory.disk(), directory.incoming_path());
  return {};
}

}  // namespace weft::namenode
