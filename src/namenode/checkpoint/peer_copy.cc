#include "namenode/checkpoint/peer_copy.h"

#include "client/checkpoint/remote.h"
#include "common/log.h"
#include "namenode/checkpoint/origin.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

// Rows from before a restore may be the last copy of what the backup lacked.
Result<void> CheckNothingIsLost(const NameDirectory& directory, Position held) {
  ASSIGN_OR_RETURN(const auto fetched, Store::Open(directory.incoming_path(), kOfflineStoreBytes));
  ASSIGN_OR_RETURN(const auto restores,
                   fetched->latest().Find<proto::Restores>(TableKey(Table::kRestores)));
  if (!restores || held.epoch.value() >= restores->last_epoch() ||
      held.txid.value() < restores->first_lost_txid()) {
    return {};
  }
  return Fail(
      Code::kAlreadyExists,
      "the cluster was restored from a backup, and {} may hold edits that it lacks; to give "
      "them up, stop this NameNode and run `hdfs namenode -bootstrapStandby -force`",
      directory.path());
}

}  // namespace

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
  if (const Result<void> safe = CheckNothingIsLost(directory, store.applied()); !safe) {
    client::RemoveLeftover(directory.disk(), directory.incoming_path());
    return safe;
  }
  // The rows go first: an identity beside the placeholder would pass for an empty namespace.
  RETURN_IF_ERROR(store.Replace(directory.incoming_path()));
  RETURN_IF_ERROR(directory.SetIdentity(identity));
  client::RemoveLeftover(directory.disk(), directory.incoming_path());
  return {};
}

}  // namespace weft::namenode
