#include "namenode/namespace/namespace.h"

#include "common/log.h"
#include "journal/location.h"
#include "namenode/namespace/operations.h"
#include "namenode/store/journal_owner.h"
#include "namenode/store/rollback_copy.h"
#include "namenode/store/upgrade.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::milliseconds kTickPeriod{100};

}  // namespace

Result<std::unique_ptr<Namespace>> Namespace::Open(const Config& config, Disk& disk,
                                                   const Clock& clock,
                                                   Participation participation) {
  ASSIGN_OR_RETURN(Settings settings, Settings::Load(config));
  ASSIGN_OR_RETURN(NameDirectory directory, NameDirectory::Find(config, disk));
  if (config.GetList(journal::NameNodeKey(config, journal::kNameDirectoryKey)).size() > 1) {
    LogWarning("of the name directories only {} is used; the other NameNodes hold the copies",
               directory.path());
  }
  std::unique_ptr<Namespace> opened(
      new Namespace(std::move(directory), std::move(settings), clock, std::move(participation)));
  RETURN_IF_ERROR(opened->Assemble(config, clock));
  return opened;
}

Namespace::Namespace(NameDirectory directory, Settings settings, const Clock& clock,
                     Participation participation)
    : directory_(std::move(directory)),
      settings_(std::move(settings)),
      participation_(std::move(participation)),
      leases_(clock),
      recoveries_(clock),
      standing_(participation_.has_peers, clock) {
  standing_.SetObserving(participation_.stance == journal::Stance::kObserver);
}

Result<void> Namespace::Assemble(const Config& config, const Clock& clock) {
  ASSIGN_OR_RETURN(users_, Users::Open(config, settings_, clock));
  RETURN_IF_ERROR(directory_.Lock());
  ASSIGN_OR_RETURN(const bool blank, directory_.IsBlank());
  std::optional<proto::NamespaceIdentity> identity;
  if (blank && participation_.has_peers) {
    RETURN_IF_ERROR(directory_.MakePlaceholder(FirstEdit(settings_, clock)));
  } else {
    ASSIGN_OR_RETURN(identity, directory_.ReadIdentity());
  }
  ASSIGN_OR_RETURN(store_, Store::Open(directory_.store_path(), settings_.store_memory_bytes));
  catalog_.emplace(store_->latest());
  ASSIGN_OR_RETURN(blocks_,
                   BlockManager::Open(config, directory_.replicas_path(), *catalog_, clock));

  services_.emplace(Services{.settings = settings_,
                             .clock = clock,
                             .pool_id = pool_id_,
                             .blocks = *blocks_,
                             .leases = leases_,
                             .recoveries = recoveries_});
  StateWatcher& watcher = *this;
  sequencer_.emplace(*store_, *services_, standing_, watcher);
  blocks_->RecordCrcsWith([this](std::vector<LearntCrcs> learnt) {
    sequencer_->Submit(
        {.operation = "recordCrcs",
         .caller = Caller::NameNode(),
         .plan = [learnt = std::move(learnt)](Edit& edit) { return ops::RecordCrcs(learnt, edit); },
         .done = [](const Result<void>& /*outcome*/) {}});
  });
  readers_.emplace(*store_, *services_, standing_, *sequencer_);
  follower_.emplace(*store_, clock, standing_, *sequencer_, watcher);
  housekeeper_.emplace(*sequencer_, standing_, *store_, *services_);
  recoverer_ = Recoverer::Start(*sequencer_, *services_);
  ticker_.emplace("nn-sequencer", kTickPeriod, [this] {
    // While the journal's lease has lapsed, writers cannot renew theirs.
    if (standing_.role() != Role::kActive) leases_.RenewAll();
    sequencer_->Tick();
    follower_->Tick();
    standing_.RetryAll();
  });
  return identity ? Join(*identity) : Result<void>();
}

Result<void> Namespace::Join(const proto::NamespaceIdentity& identity) {
  identity_ = identity;
  pool_id_ = identity.pool_id();
  RETURN_IF_ERROR(LoadIssuedIds());
  DropStaleRollbackCopy();
  if (participation_.has_peers) RETURN_IF_ERROR(blocks_->Follow(identity.cluster_id(), pool_id_));
  ASSIGN_OR_RETURN(journal_, participation_.open_journal(JournalOwner(identity)));
  journal_->SetStance(participation_.stance);
  standing_.SetJournal(*journal_);
  follower_->Start();
  return {};
}

Result<void> Namespace::Resume(const proto::NamespaceIdentity& identity) {
  if (!standing_.has_namespace()) return Join(identity);
  RETURN_IF_ERROR(LoadIssuedIds());
  DropStaleRollbackCopy();
  blocks_->CatalogReplaced();
  follower_->Start();
  return {};
}

Namespace::~Namespace() {
  ticker_.reset();
  if (follower_) follower_->Stop();
  if (sequencer_) sequencer_->Stop();
  standing_.Close();
  housekeeper_.reset();
  recoverer_.reset();
  journal_.reset();
  // It wakes the calls that wait for reports, which the standing must be there to refuse.
  blocks_.reset();
}

Result<proto::NamespaceIdentity> Namespace::identity() const {
  if (!standing_.has_namespace()) return Fail(Code::kRetryLater, "it has no namespace yet");
  return identity_;
}

Result<void> Namespace::CheckHealth() const {
  RETURN_IF_ERROR(sequencer_->CheckStore());
  return standing_.CheckFollowing();
}

Result<void> Namespace::LoadIssuedIds() {
  ASSIGN_OR_RETURN(const auto counters, ReadCounters(store_->latest()));
  NoteCounters(counters);
  return {};
}

void Namespace::NoteCounters(const proto::NamespaceCounters& counters) {
  catalog_->SetIssued(counters);
  inodes_.store(counters.inodes(), std::memory_order_relaxed);
  replicated_blocks_.store(counters.replicated_blocks(), std::memory_order_relaxed);
  block_groups_.store(counters.block_groups(), std::memory_order_relaxed);
}

void Namespace::NoteLease(const Lease& lease, bool held) {
  if (lease.holder == kRecoveryHolder) {
    held ? recoveries_.Add(lease.file) : recoveries_.Remove(lease.file);
  } else {
    held ? leases_.Add(lease) : leases_.Remove(lease);
  }
}

void Namespace::ForgetLeases() {
  leases_.Clear();
  recoveries_.Clear();
}

// Renewals went to the last active alone, so every lease starts afresh.
Result<void> Namespace::OnPromoted(Epoch epoch) {
  ForgetLeases();
  const std::string table = TableKey(Table::kLeases);
  RETURN_IF_ERROR(store_->latest().Scan(
      table, table, [&](std::string_view key, std::string_view /*row*/) -> Result<bool> {
        NoteLease(LeaseInKey(key), true);
        return true;
      }));
  return blocks_->Activate(
      {.cluster_id = identity_.cluster_id(), .pool_id = pool_id_, .epoch = epoch});
}

void Namespace::OnDemoted() {
  ForgetLeases();
  if (const Result<void> following = blocks_->Follow(identity_.cluster_id(), pool_id_);
      !following) {
    LogError("Cannot follow the DataNodes as a standby: {}", following.error().message());
  }
}

// A failure must not stop the edits. The upgrade's status then says that there is no copy.
void Namespace::BeforeUpgrade(const proto::RollingUpgrade& upgrade) {
  upgrade_unix_ms_ = upgrade.started();
  if (const auto saved = RollbackCopy(directory_).Save(upgrade, identity_, *store_); !saved) {
    LogError("This NameNode cannot roll the upgrade back: {}", saved.error().message());
  }
}

// A restart from earlier rows would take the copy for stale, just when the journal may be what
// makes a rollback necessary.
void Namespace::AfterUpgradeBegan() {
  if (const Result<TxId> flushed = store_->Flush(); !flushed) {
    LogWarning("Cannot store the start of the upgrade yet: {}", flushed.error().message());
  }
}

void Namespace::AfterUpgradeEnded(bool active) {
  DropStaleRollbackCopy();
  if (active) blocks_->KeptBlocksReleased();
}

void Namespace::DropStaleRollbackCopy() {
  const auto upgrade = FindUpgrade(store_->latest());
  if (upgrade) upgrade_unix_ms_ = upgrade->value_or(proto::RollingUpgrade()).started();
  const Result<void> dropped =
      upgrade ? RollbackCopy(directory_).KeepOnlyFor(*upgrade) : upgrade.error();
  if (!dropped) LogWarning("Cannot tidy up after an upgrade: {}", dropped.error().message());
}

void Namespace::OnApplied(const proto::NamespaceEdit& edit) {
  const bool active = standing_.term() != Epoch();
  std::vector<BlockId> changed_blocks;
  for (const auto& change : edit.changes()) {
    const Table table = TableOf(change.key());
    if (table == Table::kCounters) {
      proto::NamespaceCounters counters;
      INVARIANT(counters.ParseFromString(change.row()), "our own counters are malformed");
      NoteCounters(counters);
    } else if (table == Table::kUpgrade && change.key() == TableKey(table)) {
      change.has_row() ? AfterUpgradeBegan() : AfterUpgradeEnded(active);
    } else if (!active) {
      continue;
    } else if (table == Table::kBlocks) {
      changed_blocks.push_back(IdInBlockKey(change.key()));
    } else if (table == Table::kLeases) {
      NoteLease(LeaseInKey(change.key()), change.has_row());
    } else if (table == Table::kGarbage && change.has_row()) {
      housekeeper_->NoteGarbage();
    }
  }
  if (!changed_blocks.empty()) blocks_->BlocksChanged(changed_blocks);
}

}  // namespace weft::namenode
