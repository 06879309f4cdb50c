#include "sim/model/storage.h"

#include <algorithm>

namespace weft::sim {

bool Storage::Log::Covers(Position position) const {
  return position.txid <= base.txid ||
         (position.txid <= last() && at(position.txid).epoch == position.epoch);
}

void Storage::Log::DropThrough(TxId txid) {
  if (txid <= base.txid) return;
  const auto count = static_cast<std::ptrdiff_t>(txid.value() - base.txid.value());
  base = {at(txid).epoch, txid};
  edits.erase(edits.begin(), edits.begin() + count);
}

Result<void> Storage::Load() {
  if (!present_) return Error(Code::kNotFound, "not formatted");
  if (damaged_) return Error(Code::kChecksum, "damaged");
  if (world_.Planted(Plant::kForgetLease)) record_.clear_lease_ms();
  outline_ = quorum::Outline(log_.base);
  TxId txid = log_.base.txid;
  for (const Edit& edit : log_.edits) {
    txid = txid.Next();
    outline_.Extend(edit.epoch);
    NoteSynced({edit.epoch, txid});
  }
  return {};
}

Result<void> Storage::CheckWritable() const {
  if (!full_) return {};
  world_.Count(Feat::kFullDisk);
  return Error(Code::kNoSpace, "the disk is full");
}

Result<void> Storage::Sync(Syncing what) {
  ++changes_;
  syncing_ = what;
  if (!sync_()) return Error(Code::kIo, "the power failed");
  syncing_ = Syncing::kNothing;
  ++changes_;
  return {};
}

void Storage::Replace(const quorum::VoterRecord& record) {
  last_record_ = record_ = record;
  log_ = {.base = quorum::FromProto(record.base())};
  outline_ = quorum::Outline(log_.base);
  before_last_batch_.reset();
  present_ = true;
  damaged_ = unreadable_ = cut_acknowledged_ = false;
}

Result<void> Storage::Reset(const quorum::VoterRecord& record, Remains /*remains*/) {
  RETURN_IF_ERROR(CheckWritable());
  Replace(record);
  return Sync(Syncing::kReset);
}

Result<void> Storage::Save(const quorum::VoterRecord& record) {
  if (!present_) return Load();
  RETURN_IF_ERROR(CheckWritable());
  last_record_.Swap(&record_);
  record_ = record;
  RETURN_IF_ERROR(Sync(Syncing::kRecord));
  if (!record_.has_cut()) cut_acknowledged_ = false;
  return {};
}

Result<void> Storage::Write(const quorum::Batch& batch) {
  if (!present_) return Load();
  RETURN_IF_ERROR(CheckWritable());
  const Position previous = quorum::FromProto(batch.previous());
  before_last_batch_ = log_;
  last_batch_follows_ = previous.txid;
  sealed_ = false;
  if (!outline_.Holds(previous)) {
    world_.Count(Feat::kSkipToBase);
    log_ = {.base = previous};
  } else if (previous.txid < log_.last()) {
    world_.Count(Feat::kTruncation);
    log_.edits.resize(previous.txid.value() - log_.base.txid.value());
  }
  for (const quorum::Entry& entry : batch.entries()) log_.edits.push_back(Edit::From(entry));
  outline_.Overwrite(batch);
  RETURN_IF_ERROR(Sync(Syncing::kBatch));
  TxId txid = previous.txid;
  for (const quorum::Entry& entry : batch.entries()) {
    txid = txid.Next();
    NoteSynced({Epoch(entry.epoch()), txid});
  }
  return {};
}

Result<quorum::Batch> Storage::Read(TxId first, TxId last) const {
  if (!present_) return Error(Code::kNotFound, "not formatted");
  if (unreadable_) {
    world_.Count(Feat::kRottenRead);
    return Error(Code::kChecksum, "a batch is rotten");
  }
  quorum::Batch batch;
  *batch.mutable_previous() = quorum::ToProto(outline_.At(TxId(first.value() - 1)));
  // Short reads stand for full batches, so that catching up takes several.
  const int most = world_.OneOf({2, 8, 64});
  for (TxId txid = first; txid <= last && batch.entries_size() < most; txid = txid.Next()) {
    Edit edit = log_.at(txid);
    if (world_.Planted(Plant::kAlterPayload) && edit.serial > 1) --edit.serial;
    edit.CopyTo(*batch.add_entries());
  }
  return batch;
}

// Segments go whole, so a purge may fall short, and never takes part of the last batch.
void Storage::Purge(TxId through) {
  through = std::min(through, last_batch_follows_);
  if (!present_ || !before_last_batch_ || through <= log_.base.txid || world_.OneIn(2)) return;
  log_.DropThrough(through);
  before_last_batch_->DropThrough(through);
  outline_.DropThrough(through);
}

void Storage::DropLastBatch() {
  log_ = *std::exchange(before_last_batch_, std::nullopt);
  ++changes_;
}

void Storage::CutLastBatch() {
  // With its header gone too, the batch may have reached anywhere.
  const Position reached =
      world_.OneIn(2) ? Position{log_.edits.back().epoch, log_.last()}
                      : Position{Epoch(record_.promised_epoch()), TxId(quorum::kCounterLimit)};
  *record_.mutable_cut() = quorum::ToProto(std::max(reached, quorum::FromProto(record_.cut())));
  DropLastBatch();
}

void Storage::LosePower() {
  ++changes_;
  const Syncing syncing = std::exchange(syncing_, Syncing::kNothing);
  if (syncing == Syncing::kBatch && world_.OneIn(2)) {
    world_.Count(Feat::kTornWrite);
    CutLastBatch();
  } else if (syncing == Syncing::kBatch && world_.OneIn(2)) {
    DropLastBatch();
  } else if (syncing == Syncing::kRecord && world_.OneIn(2)) {
    record_ = last_record_;
  } else if (syncing == Syncing::kReset && world_.OneIn(2)) {
    present_ = false;
  }

  if (world_.Planted(Plant::kAckBeforeSync) && before_last_batch_ && !sealed_) DropLastBatch();
  if (world_.Planted(Plant::kForgetPromise)) {
    record_.set_promised_epoch(last_record_.membership().epoch());
  }
}

void Storage::Wipe() {
  world_.Count(Feat::kLostDisk);
  ++changes_;
  present_ = false;
  if (world_.Planted(Plant::kKeepIdentity)) Replace(record_);
}

void Storage::RotOldBatch() {
  ++changes_;
  unreadable_ = true;
}

void Storage::RotLastBatch() {
  if (!before_last_batch_) return;
  if (sealed_) return Damage();
  world_.Count(Feat::kRottenLastBatch);
  cut_acknowledged_ = true;
  CutLastBatch();
}

void Storage::Damage() {
  world_.Count(Feat::kDamagedDisk);
  ++changes_;
  damaged_ = true;
  if (world_.OneIn(3)) record_.Clear();
}

bool Storage::IsSound(std::uint64_t voter_id) const {
  return present_ && !damaged_ && !unreadable_ && !cut_acknowledged_ &&
         record_.voter_id() == voter_id;
}

void Storage::NoteSynced(Position position) {
  TxId& last = synced_[{record_.voter_id(), position.epoch}];
  last = std::max(last, position.txid);
}

bool Storage::EverSynced(std::uint64_t voter_id, Position position) const {
  const auto last = synced_.find({voter_id, position.epoch});
  return last != synced_.end() && last->second >= position.txid;
}

}  // namespace weft::sim
