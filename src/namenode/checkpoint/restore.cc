#include "namenode/checkpoint/restore.h"

#include <thread>

#include "client/checkpoint/remote.h"
#include "journal/journal.h"
#include "journal/location.h"
#include "namenode/checkpoint/find_image.h"
#include "namenode/checkpoint/origin.h"
#include "namenode/checkpoint/peer_copy.h"
#include "namenode/checkpoint/replay.h"
#include "namenode/checkpoint/skip_forward.h"
#include "namenode/checkpoint/stopped_name_node.h"
#include "namenode/store/journal_owner.h"

namespace weft::namenode {
namespace {

constexpr std::string_view kAfterLostEdits =
    "Any later edits are lost. Blocks that were written since will hold safe mode until `hdfs "
    "dfsadmin -safemode forceExit` gives them up.";

Result<void> CheckMayReplace(const NameDirectory& directory, bool force) {
  ASSIGN_OR_RETURN(const bool blank, directory.IsBlank());
  if (blank || force) return {};
  return Fail(Code::kAlreadyExists,
              "the name directory {} already holds a namespace; replacing it needs -force",
              directory.path());
}

// Peers that were started along with this command may not be listening yet.
Result<std::unique_ptr<client::Checkpoint>> AwaitPeersCheckpoint(
    const Config& config, const std::vector<Address>& peers) {
  using std::chrono::milliseconds;
  ASSIGN_OR_RETURN(auto retries, config.GetInt("ipc.client.connect.max.retries", 10));
  ASSIGN_OR_RETURN(const auto pause, config.GetDuration("ipc.client.connect.retry.interval",
                                                        milliseconds(1000), milliseconds(1)));
  for (;; std::this_thread::sleep_for(pause)) {
    auto checkpoint = client::OpenMostAdvanced(peers);
    if (checkpoint) return checkpoint;
    const Code code = checkpoint.error().code();
    const bool absent = code == Code::kUnreachable || code == Code::kTimeout ||
                        code == Code::kRetryLater || code == Code::kStandby;
    if (!absent) return checkpoint;
    if (retries-- == 0) return Error(Code::kUnreachable, checkpoint.error().message());
  }
}

// Unless `force` is set, fails if the journal holds anything, giving `obstacle` as the reason.
Result<void> CheckMayErase(const Config& config, bool force, std::string_view obstacle) {
  ASSIGN_OR_RETURN(const bool formatted, journal::IsFormatted(config, LocalDisk()));
  if (!formatted || force) return {};
  return Fail(Code::kAlreadyExists, "{}. Erasing that journal needs -force", obstacle);
}

Result<void> StartJournalAfterLoss(const Config& config, const std::string& owner, Store& store) {
  RETURN_IF_ERROR(SkipForward(store, SystemClock()));
  return journal::Format(config, LocalDisk(), owner, store.applied());
}

// Returns whether the journal led on from `store`. If not, it has been replaced by one that does.
Result<bool> ReplayOrReplaceJournal(const Config& config, const std::string& owner, Store& store,
                                    bool force) {
  // Replay needs only a majority, so it is worth trying when some JournalNode is out of reach.
  if (const auto formatted = journal::IsFormatted(config, LocalDisk()); !formatted || *formatted) {
    const Result<Epoch> replayed = ReplayToEnd(config, owner, store);
    if (replayed) return true;
    // The journal may be whole: the fault is a disk's or this host's, or the journal is in use.
    const Code code = replayed.error().code();
    if (code == Code::kNoSpace || code == Code::kIo || code == Code::kUnsupported ||
        code == Code::kStandby) {
      return replayed.error();
    }
    // Or JournalNodes were away, and must not have it erased for coming back a moment too late.
    RETURN_IF_ERROR(formatted);
    RETURN_IF_ERROR(CheckMayErase(
        config, force,
        fmt::format("the journal may hold newer edits, but does not lead on from txid {}: {}",
                    store.applied().txid, replayed.error().message())));
  }
  RETURN_IF_ERROR(StartJournalAfterLoss(config, owner, store));
  return false;
}

std::string AfterNewJournal(const StoppedNameNode& node) {
  if (node.peers.empty()) return std::string(kAfterLostEdits);
  return fmt::format(
      "{} Once this NameNode runs, each other one needs `hdfs namenode -bootstrapStandby -force`, "
      "or an empty name directory.",
      kAfterLostEdits);
}

// The settings as they were before they named JournalNodes.
Result<Config> WithEmbeddedJournal(Config config, const journal::Location& shared) {
  for (const std::string_view key : {"dfs.namenode.shared.edits.dir", "dfs.namenode.edits.dir"}) {
    while (!config.GetList(journal::NameNodeKey(config, key)).empty()) {
      RETURN_IF_ERROR(config.Set(journal::NameNodeKey(config, key), ""));
    }
  }
  RETURN_IF_ERROR(config.Set("dfs.namenode.edits.dir",
                             fmt::format("{}", fmt::join(shared.unused_directories, ","))));
  return config;
}

std::string RetiredPath(const journal::Location& embedded) {
  return embedded.directory + ".retired";
}

// Also after an attempt that was cut short, whose rename may not be durable yet.
Result<void> RemoveRetired(const journal::Location& embedded) {
  const std::string retired = RetiredPath(embedded);
  ASSIGN_OR_RETURN(const bool exists, LocalDisk().Exists(retired));
  if (!exists) return {};
  RETURN_IF_ERROR(LocalDisk().SyncDirectory(retired.substr(0, retired.rfind('/') + 1)));
  return LocalDisk().Remove(retired);
}

Result<void> MoveJournal(const Config& embedded, const Config& shared, const std::string& owner,
                         Store& store) {
  const Result<Epoch> spent = ReplayToEnd(embedded, owner, store);
  if (!spent) return spent.error().While("reading the embedded journal");
  RETURN_IF_ERROR(journal::Format(shared, LocalDisk(), owner, store.applied(), *spent));
  // Left in place, it would let the old settings fork the namespace.
  ASSIGN_OR_RETURN(const journal::Location location, journal::Location::From(embedded));
  RETURN_IF_ERROR(LocalDisk().Rename(location.directory, RetiredPath(location)));
  return RemoveRetired(location);
}

// Brings the incoming store and the journal together, and says how.
Result<std::string> JoinIncomingToJournal(const Config& config, const StoppedNameNode& node,
                                          const proto::NamespaceIdentity& identity,
                                          const ImportOptions& options) {
  const std::string owner = JournalOwner(identity);
  ASSIGN_OR_RETURN(const auto store,
                   Store::Open(node.directory.incoming_path(), kOfflineStoreBytes));
  if (options.discard_edits) {
    RETURN_IF_ERROR(CheckMayErase(config, options.force, "the journal may hold newer edits"));
    RETURN_IF_ERROR(StartJournalAfterLoss(config, owner, *store));
    return AfterNewJournal(node);
  }
  ASSIGN_OR_RETURN(const bool led_on, ReplayOrReplaceJournal(config, owner, *store, options.force));
  if (!led_on) return AfterNewJournal(node);
  return fmt::format("The journal led on to txid {}, so no edit is lost.{}", store->applied().txid,
                     node.peers.empty() ? "" : " The other NameNodes need only be started.");
}

}  // namespace

Result<std::string> BootstrapStandby(const Config& config, bool force) {
  const Result<StoppedNameNode> node = StoppedNameNode::Lock(config);
  if (!node) return Error(Code::kInvalidArgument, node.error().message());
  if (node->peers.empty()) {
    return Fail(Code::kInvalidArgument, "dfs.ha.namenodes names no other NameNode to copy from");
  }
  RETURN_IF_ERROR(CheckMayReplace(node->directory, force));
  ASSIGN_OR_RETURN(const auto checkpoint, AwaitPeersCheckpoint(config, node->peers));
  ASSIGN_OR_RETURN(const auto identity, ReceiveCheckpoint(node->directory, *checkpoint));
  RETURN_IF_ERROR(node->directory.AdoptIncoming(identity));
  return fmt::format("Copied the namespace of cluster {} at txid {}.", identity.cluster_id(),
                     checkpoint->manifest().origin().txid());
}

Result<std::string> InitializeSharedEdits(const Config& config, bool force) {
  ASSIGN_OR_RETURN(const journal::Location shared, journal::Location::From(config));
  if (shared.embedded()) {
    return Fail(Code::kInvalidArgument, "dfs.namenode.shared.edits.dir names no JournalNodes");
  }
  ASSIGN_OR_RETURN(const StoppedNameNode node, StoppedNameNode::Lock(config));
  ASSIGN_OR_RETURN(const auto identity, node.directory.ReadIdentity());
  RETURN_IF_ERROR(node.CheckPeersStopped());
  ASSIGN_OR_RETURN(const auto store, Store::Open(node.directory.store_path(), kOfflineStoreBytes));

  ASSIGN_OR_RETURN(const Config embedded, WithEmbeddedJournal(config, shared));
  ASSIGN_OR_RETURN(const journal::Location former, journal::Location::From(embedded));
  RETURN_IF_ERROR(RemoveRetired(former));
  ASSIGN_OR_RETURN(const bool has_embedded, journal::IsFormatted(embedded, LocalDisk()));
  if (has_embedded) {
    RETURN_IF_ERROR(CheckMayErase(config, force, "the JournalNodes already hold a journal"));
    RETURN_IF_ERROR(MoveJournal(embedded, config, JournalOwner(identity), *store));
    return fmt::format("The JournalNodes now continue the journal of cluster {} from txid {}.",
                       identity.cluster_id(), store->applied().txid);
  }
  ASSIGN_OR_RETURN(const bool led_on,
                   ReplayOrReplaceJournal(config, JournalOwner(identity), *store, force));
  if (led_on) return "The JournalNodes already hold this NameNode's journal, which stays as it is.";
  return fmt::format("Started a new journal at txid {}. {}", store->applied().txid,
                     AfterNewJournal(node));
}

Result<std::string> ImportCheckpoint(const Config& config, const ImportOptions& options) {
  ASSIGN_OR_RETURN(const StoppedNameNode node, StoppedNameNode::Lock(config));
  RETURN_IF_ERROR(CheckMayReplace(node.directory, options.force));
  RETURN_IF_ERROR(node.CheckPeersStopped());
  ASSIGN_OR_RETURN(const FoundImage image, FindImage(config, options.source));
  ASSIGN_OR_RETURN(const auto identity, ReceiveCheckpoint(node.directory, *image.checkpoint));
  const auto outcome = JoinIncomingToJournal(config, node, identity, options);
  if (!outcome) {
    client::RemoveLeftover(LocalDisk(), node.directory.incoming_path());
    return outcome.error();
  }
  RETURN_IF_ERROR(node.directory.AdoptIncoming(identity));
  return fmt::format("Imported {} of cluster {}. {}", image.path, identity.cluster_id(), *outcome);
}

}  // namespace weft::namenode
