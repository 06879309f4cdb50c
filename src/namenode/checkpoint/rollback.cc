#include "namenode/checkpoint/rollback.h"

#include "client/checkpoint/checkpoint.h"
#include "journal/journal.h"
#include "namenode/checkpoint/replay.h"
#include "namenode/checkpoint/skip_forward.h"
#include "namenode/checkpoint/stopped_name_node.h"
#include "namenode/store/journal_owner.h"
#include "namenode/store/rollback_copy.h"
#include "namenode/store/upgrade.h"

namespace weft::namenode {
namespace {

// This NameNode may have been away when the upgrade was finalized, so the journal is read too.
Result<bool> IsUnfinalized(const Config& config, const NameDirectory& directory,
                           const RollbackCopy::Opened& copy) {
  ASSIGN_OR_RETURN(const auto store, Store::Open(directory.store_path(), kOfflineStoreBytes));
  RETURN_IF_ERROR(ReplayToEnd(config, JournalOwner(copy.identity), *store));
  ASSIGN_OR_RETURN(const auto upgrade, FindUpgrade(store->latest()));
  return upgrade && upgrade->started() == copy.started;
}

Result<void> CheckMayRollBack(const Result<bool>& unfinalized, bool force) {
  if (unfinalized) {
    if (*unfinalized) return {};
    return Fail(Code::kInvalidArgument,
                "the upgrade has been finalized, and the blocks that a rollback needs may be gone");
  }
  const Error& cause = unfinalized.error();
  if (cause.code() == Code::kStandby || cause.code() == Code::kUnsupported) return cause;
  if (force) return {};
  return Fail(cause.code(),
              "cannot tell whether the upgrade has been finalized: {}. If it has not, add -force",
              cause.message());
}

Result<void> JoinCopyToNewJournal(const Config& config, const NameDirectory& directory,
                                  const RollbackCopy::Opened& copy) {
  // The copy itself stays as it is, for another attempt.
  RETURN_IF_ERROR(copy.store->SaveCheckpoint(directory.incoming_path()));
  ASSIGN_OR_RETURN(const auto store, Store::Open(directory.incoming_path(), kOfflineStoreBytes));
  RETURN_IF_ERROR(SkipForward(*store, SystemClock(), LaterReplicas::kAreGarbage));
  return journal::Format(config, LocalDisk(), JournalOwner(copy.identity), store->applied());
}

}  // namespace

Result<std::string> RollBackUpgrade(const Config& config, bool force) {
  ASSIGN_OR_RETURN(const StoppedNameNode node, StoppedNameNode::Lock(config));
  const NameDirectory& directory = node.directory;
  ASSIGN_OR_RETURN(const RollbackCopy::Opened copy, RollbackCopy(directory).Open());
  RETURN_IF_ERROR(node.CheckPeersStopped());
  RETURN_IF_ERROR(CheckMayRollBack(IsUnfinalized(config, directory, copy), force));
  if (const Result<void> joined = JoinCopyToNewJournal(config, directory, copy); !joined) {
    client::RemoveLeftover(directory.disk(), directory.incoming_path());
    return joined.error();
  }
  RETURN_IF_ERROR(directory.AdoptIncoming(copy.identity));
  return fmt::format(
      "Rolled cluster {} back to txid {}, when the upgrade was prepared. Blocks that were written "
      "since will be deleted.{}",
      copy.identity.cluster_id(), copy.store->applied().txid,
      node.peers.empty() ? ""
                         : " Once this NameNode runs, each other one needs `hdfs namenode "
                           "-bootstrapStandby -force`.");
}

}  // namespace weft::namenode
