#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "quorum/voter_storage.h"
#include "unit/quorum/batches.h"

namespace weft::test {

/// A voter's memory without files. Reads are short, so that catching up takes several.
class MemoryStorage final : public quorum::VoterStorage {
 public:
  void SetFull(bool full) { full_ = full; }
  /// Reads fail.
  void Rot() { rotten_ = true; }
  /// Load fails.
  void Damage() { damaged_ = true; }
  void DamageRecord() {
    record_.Clear();
    Damage();
  }
  /// Runs `action` in the middle of the next Save.
  void DuringSave(std::function<void()> action) { during_save_ = std::move(action); }

  /// Loses the last batch and reports it, as the segment log does on finding it rotten.
  void CutLastBatch(bool knows_extent) {
    if (!before_last_write_) return;
    const Position reached =
        knows_extent ? log_.outline.last() : At(record_.promised_epoch(), quorum::kCounterLimit);
    *record_.mutable_cut() = quorum::ToProto(std::max(reached, quorum::FromProto(record_.cut())));
    log_ = *before_last_write_;
    before_last_write_.reset();
  }

  /// But for the journal's own entries.
  std::vector<std::string> AllPayloads() const {
    std::vector<std::string> payloads;
    for (const auto& [txid, entry] : log_.entries) {
      if (entry.kind() == quorum::Entry::PAYLOAD) payloads.push_back(entry.payload());
    }
    return payloads;
  }

  Result<bool> HoldsData() const override { return damaged_ || record_.voter_id() != 0; }

  Result<void> Load() override {
    if (damaged_) return Fail(Code::kChecksum, "it is damaged");
    if (record_.voter_id() == 0) return Fail(Code::kNotFound, "it is not formatted");
    return {};
  }

  Result<void> Reset(const quorum::VoterRecord& record, Remains /*remains*/) override {
    if (full_) return Full();
    *this = {};
    record_ = record;
    log_.outline = quorum::Outline(quorum::FromProto(record.base()));
    return {};
  }

  const quorum::VoterRecord& record() const override { return record_; }
  const quorum::Outline& outline() const override { return log_.outline; }

  Result<void> Save(const quorum::VoterRecord& record) override {
    if (during_save_) std::exchange(during_save_, nullptr)();
    if (full_) return Full();
    record_ = record;
    return {};
  }

  Result<void> Write(const quorum::Batch& batch) override {
    if (full_) return Full();
    before_last_write_ = log_;
    const Position previous = quorum::FromProto(batch.previous());
    if (!log_.outline.Holds(previous)) log_.entries.clear();
    log_.entries.erase(log_.entries.upper_bound(previous.txid), log_.entries.end());
    TxId txid = previous.txid;
    for (const quorum::Entry& entry : batch.entries()) {
      txid = txid.Next();
      log_.entries[txid] = entry;
    }
    log_.outline.Overwrite(batch);
    return {};
  }

  Result<quorum::Batch> Read(TxId first, TxId last) const override {
    if (rotten_) return Fail(Code::kChecksum, "it is rotten");
    quorum::Batch batch;
    *batch.mutable_previous() = quorum::ToProto(log_.outline.At(TxId(first.value() - 1)));
    for (TxId txid = first; txid <= last && batch.entries_size() < 3; txid = txid.Next()) {
      *batch.add_entries() = log_.entries.at(txid);
    }
    return batch;
  }

  void Purge(TxId through) override {
    if (through >= log_.outline.last().txid) return;
    log_.outline.DropThrough(through);
    log_.entries.erase(log_.entries.begin(), log_.entries.upper_bound(through));
  }

  void Seal() override {}

 private:
  struct Log {
    quorum::Outline outline;
    std::map<TxId, quorum::Entry> entries;
  };

  static Error Full() { return Fail(Code::kNoSpace, "the disk is full"); }

  quorum::VoterRecord record_;
  Log log_;
  std::optional<Log> before_last_write_;
  std::function<void()> during_save_;
  bool full_ = false;
  bool rotten_ = false;
  bool damaged_ = false;
};

}  // namespace weft::test
