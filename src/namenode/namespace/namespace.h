#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "namenode/namespace/catalog.h"
#include "namenode/namespace/follower.h"
#include "namenode/namespace/housekeeper.h"
#include "namenode/namespace/readers.h"
#include "namenode/namespace/recoverer.h"
#include "namenode/namespace/recoveries.h"
#include "namenode/store/name_directory.h"

namespace weft::namenode {

/// How a NameNode takes part in its nameservice. By default it is the only one.
struct Participation {
  bool has_peers = false;
  /// The one that it starts in.
  journal::Stance stance = journal::Stance::kCandidate;
  /// Called once, when the cluster id is known.
  std::function<Result<std::unique_ptr<journal::Journal>>(const std::string& cluster_id)>
      open_journal;
};

/// What the applied edits have left. Deleted ones count until they are reclaimed.
struct NamespaceTotals {
  std::int64_t inodes = 0;
  std::int64_t replicated_blocks = 0;
  std::int64_t block_groups = 0;
};

/// The open namespace, with its store, journal and block manager. Thread-safe.
class Namespace final : private StateWatcher {
 public:
  /// Returns without waiting for the journal. With peers, the name directory may be blank. `disk`
  /// and `clock` must outlive the result.
  static Result<std::unique_ptr<Namespace>> Open(const Config& config, Disk& disk,
                                                 const Clock& clock, Participation participation);
  /// No call may be running. Those that are waiting fail.
  ~Namespace() override;

  /// Gives `read` a view of the committed state, on this thread unless it has to wait; or gives
  /// `refuse` the reason why there is none.
  void Read(Caller caller, std::function<void(View&)> read,
            std::function<void(const Error&)> refuse, const ReadTerms& terms = {}) {
    readers_->Read(std::move(caller), std::move(read), std::move(refuse), terms);
  }
  void Write(Change change) { sequencer_->Submit(std::move(change)); }

  /// Fails while there is no namespace yet.
  Result<proto::NamespaceIdentity> identity() const;
  /// Fails, saying why, unless this NameNode could serve as the active.
  Result<void> CheckHealth() const;
  /// A restart needs the journal only after this.
  TxId flushed() const { return housekeeper_->flushed(); }
  NamespaceTotals totals() const { return {inodes_, replicated_blocks_, block_groups_}; }
  /// When the upgrade that is not finalized was prepared, or 0.
  std::int64_t upgrade_unix_ms() const { return upgrade_unix_ms_; }
  const Leases& leases() const { return leases_; }

  /// Whether only a peer's checkpoint leads on: the directory is blank, or the journal purged.
  bool needs_checkpoint() const {
    return !standing_.has_namespace() || follower_->needs_checkpoint();
  }
  /// Call, one at a time, once the store has been given that checkpoint.
  Result<void> Resume(const proto::NamespaceIdentity& identity);

  const Settings& settings() const { return settings_; }
  const Services& services() const { return *services_; }
  const NameDirectory& directory() const { return directory_; }
  Standing& standing() { return standing_; }
  Store& store() { return *store_; }
  Sequencer& sequencer() { return *sequencer_; }
  Follower& follower() { return *follower_; }
  Users& users() { return *users_; }
  BlockManager& blocks() { return *blocks_; }

 private:
  Namespace(NameDirectory directory, Settings settings, const Clock& clock,
            Participation participation);

  Result<void> Assemble(const Config& config, const Clock& clock);
  Result<void> Join(const proto::NamespaceIdentity& identity);
  Result<void> LoadIssuedIds();
  void NoteCounters(const proto::NamespaceCounters& counters);
  void NoteLease(const Lease& lease, bool held);
  void ForgetLeases();
  void AfterUpgradeBegan();
  void AfterUpgradeEnded(bool active);
  void DropStaleRollbackCopy();

  std::uint64_t edits_with_events() const override { return settings_.edits_with_events; }
  void BeforeUpgrade(const proto::RollingUpgrade& upgrade) override;
  void OnApplied(const proto::NamespaceEdit& edit) override;
  Result<void> OnPromoted(Epoch epoch) override;
  void OnDemoted() override;

  NameDirectory directory_;
  const Settings settings_;
  const Participation participation_;
  Leases leases_;
  Recoveries recoveries_;
  Standing standing_;
  std::atomic<std::int64_t> inodes_ = 0;
  std::atomic<std::int64_t> replicated_blocks_ = 0;
  std::atomic<std::int64_t> block_groups_ = 0;
  std::atomic<std::int64_t> upgrade_unix_ms_ = 0;
  // Both are set before the standing has a namespace, and then never change.
  proto::NamespaceIdentity identity_;
  std::string pool_id_;
  std::unique_ptr<Users> users_;
  std::unique_ptr<Store> store_;
  std::optional<Catalog> catalog_;
  std::unique_ptr<BlockManager> blocks_;
  std::optional<Services> services_;
  std::optional<Sequencer> sequencer_;
  std::optional<Readers> readers_;
  std::optional<Follower> follower_;
  std::unique_ptr<journal::Journal> journal_;
  std::optional<Housekeeper> housekeeper_;
  std::unique_ptr<Recoverer> recoverer_;
  std::optional<PeriodicTask> ticker_;
};

}  // namespace weft::namenode
