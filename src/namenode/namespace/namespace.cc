#include "namenode/namespace/namespace.h"

namespace weft::namenode {

Result<std::unique_ptr<Namespace>> Namespace::Open(const Config& config, Disk& disk,
                                                   const Clock& clock) {
  ASSIGN_OR_RETURN(Settings settings, Settings::Load(config));
  ASSIGN_OR_RETURN(NameDirectory directory, NameDirectory::Find(config, disk));
  std::unique_ptr<Namespace> opened(
      new Namespace(std::move(directory), std::move(settings), clock));
  RETURN_IF_ERROR(opened->Assemble(config, disk, clock));
  return opened;
}

Result<void> Namespace::Assemble(const Config& config, Disk& disk, const Clock& clock) {
  ASSIGN_OR_RETURN(users_, Users::Open(config, settings_, clock));
  RETURN_IF_ERROR(directory_.Lock());
  ASSIGN_OR_RETURN(identity_, directory_.ReadIdentity());
  ASSIGN_OR_RETURN(store_, Store::Open(directory_.store_path(), settings_.store_memory_bytes));
  catalog_.emplace(store_->latest());
  ASSIGN_OR_RETURN(blocks_,
                   BlockManager::Open(config, directory_.replicas_path(), *catalog_, clock));
  ASSIGN_OR_RETURN(auto journal,
                   journal::Journal::Open(config, disk, clock, identity_.cluster_id()));

  services_.emplace(Services{.settings = settings_,
                             .clock = clock,
                             .pool_id = identity_.pool_id(),
                             .blocks = *blocks_,
                             .leases = leases_});
  sequencer_.emplace(*store_, *services_, static_cast<Observer&>(*this), std::move(journal));
  housekeeper_.emplace(*sequencer_, *store_, *services_);
  sequencer_->Start();
  return {};
}

Namespace::~Namespace() {
  if (sequencer_) sequencer_->Stop();
  housekeeper_.reset();
  // It wakes the calls that wait for reports, which the sequencer must be there to refuse.
  blocks_.reset();
}

void Namespace::Read(Caller caller, std::function<void(View&)> read,
                     std::function<void(const Error&)> refuse) {
  if (serving()) {
    ReadNow(caller, read);
    return;
  }
  sequencer_->WhenServing([this, caller = std::move(caller), read = std::move(read),
                           refuse = std::move(refuse)](const Result<void>& ready) {
    if (ready) {
      ReadNow(caller, read);
    } else {
      refuse(ready.error());
    }
  });
}

void Namespace::ReadNow(const Caller& caller, const std::function<void(View&)>& read) const {
  const auto rows = store_->Snapshot();
  View view(*rows, *services_, caller);
  read(view);
}

Result<void> Namespace::OnRecovered(Epoch epoch) {
  const Rows& rows = store_->latest();
  const std::string table = TableKey(Table::kLeases);
  RETURN_IF_ERROR(
      rows.Scan(table, table, [&](std::string_view key, std::string_view /*row*/) -> Result<bool> {
        leases_.Add(LeaseInKey(key));
        return true;
      }));
  ASSIGN_OR_RETURN(const auto counters,
                   rows.Require<proto::NamespaceCounters>(TableKey(Table::kCounters)));
  catalog_->SetIssued(counters);
  return blocks_->Activate(
      {.cluster_id = identity_.cluster_id(), .pool_id = identity_.pool_id(), .epoch = epoch});
}

void Namespace::OnApplied(const proto::NamespaceEdit& edit) {
  std::vector<BlockId> changed_blocks;
  for (const auto& change : edit.changes()) {
    const Table table = TableOf(change.key());
    if (table == Table::kBlocks) {
      changed_blocks.push_back(IdInBlockKey(change.key()));
    } else if (table == Table::kLeases && change.has_row()) {
      leases_.Add(LeaseInKey(change.key()));
    } else if (table == Table::kLeases) {
      leases_.Remove(LeaseInKey(change.key()));
    } else if (table == Table::kGarbage && change.has_row()) {
      housekeeper_->NoteGarbage();
    } else if (table == Table::kCounters) {
      proto::NamespaceCounters counters;
      INVARIANT(counters.ParseFromString(change.row()), "our own counters are malformed");
      catalog_->SetIssued(counters);
    }
  }
  if (!changed_blocks.empty()) blocks_->BlocksChanged(changed_blocks);
}

}  // namespace weft::namenode
