#include "namenode/checkpoint/rollback.h"

#include <algorithm>

#include "client/checkpoint/checkpoint.h"
#include "journal/ends.h"
#include "journal/journal.h"
#include "namenode/checkpoint/replay.h"
#include "namenode/checkpoint/skip_forward.h"
#include "namenode/checkpoint/stopped_name_node.h"
#include "namenode/store/journal_owner.h"
#include "namenode/store/rollback_copy.h"
#include "namenode/store/upgrade.h"

namespace weft::namenode {
namespace {

// Whether an attempt has replaced the journal, or some copies of it, and nothing has happened
// since. Elections count epochs up by one, so a leap shows a new journal.
Result<bool> WasRollbackCutShort(const Config& config, const RollbackCopy::Opened& copy,
                                 Epoch last_known) {
  ASSIGN_OR_RETURN(const auto ends,
                   journal::EndsOfCopies(config, LocalDisk(), JournalOwner(copy.identity)));
  bool begun = false;
  for (const Position& end : ends) {
    if (end.epoch < EpochAfterSkip(last_known, copy.started)) continue;
    if (end.txid != copy.store->applied().txid.Next()) {
      return Fail(Code::kAlreadyExists,
                  "the cluster has already been rolled back or restored, and has gone on since. To "
                  "join it, run `hdfs namenode -bootstrapStandby -force`");
    }
    begun = true;
  }
  return begun;
}

// Rows without an identity are what an attempt that was cut short left behind.
Result<std::unique_ptr<Store>> OpenCurrentStore(const NameDirectory& directory) {
  ASSIGN_OR_RETURN(const bool blank, directory.IsBlank());
  if (blank) return Fail(Code::kNotFound, "{} holds no current namespace", directory.path());
  return Store::Open(directory.store_path(), kOfflineStoreBytes);
}

// This NameNode may have been away when the upgrade was finalized, so the journal is read too. What
// the rows show counts even if the journal fails further on.
Result<bool> HasUpgradeEnded(const Config& config, const RollbackCopy::Opened& copy, Store& store) {
  const Result<Epoch> replayed = ReplayToEnd(config, JournalOwner(copy.identity), store);
  ASSIGN_OR_RETURN(const auto upgrade, FindUpgrade(store.latest()));
  const bool holds_upgrade = upgrade && upgrade->started() == copy.started;
  if (!holds_upgrade && store.applied().txid > copy.store->applied().txid) return true;
  RETURN_IF_ERROR(replayed);
  return !holds_upgrade;
}

Result<void> CheckMayRollBack(const Config& config, const NameDirectory& directory,
                              const RollbackCopy::Opened& copy, bool force) {
  const auto store = OpenCurrentStore(directory);
  const Epoch last_known =
      std::max(copy.store->applied().epoch, store ? (*store)->applied().epoch : Epoch());
  ASSIGN_OR_RETURN(const bool cut_short, WasRollbackCutShort(config, copy, last_known));
  const Result<bool> ended = store ? HasUpgradeEnded(config, copy, **store) : store.error();
  if (ended) {
    if (!*ended) return {};
    return Fail(Code::kInvalidArgument,
                "the upgrade has been finalized, and the blocks that a rollback needs may be gone; "
                "or it has already been rolled back. Start the NameNode as usual");
  }
  const Error& doubt = ended.error();
  if (doubt.code() == Code::kUnsupported) return doubt;
  if (cut_short) return {};
  if (doubt.code() == Code::kStandby) return doubt;
  if (force) return {};
  return Fail(doubt.code(),
              "cannot tell whether the upgrade has been finalized: {}. Roll back on the NameNode "
              "that was active last or, if that fails too and the upgrade has not been finalized, "
              "add -force",
              doubt.message());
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
  RETURN_IF_ERROR(CheckMayRollBack(config, directory, copy, force));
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
