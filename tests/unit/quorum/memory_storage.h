#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "quorum/voter.h"
#include "unit/quorum/batches.h"

namespace weft::test {

/// A voter's memory without files. Reads are short, so that catching up takes several.
class MemoryStorage final : public quorum::VoterStorage {
 public:
  explicit MemoryStorage(const std::string& voter_id) {
    record_.set_cluster_id(kCluster);
    record_.set_voter_id(voter_id);
  }

  void SetFull(bool full) { full_ = full; }
  void SetUnreadable(bool unreadable) { unreadable_ = unreadable; }

  /// Loses the last batch and reports it, as the segment log does on finding it rotten.
  void CutLastBatch(bool knows_extent) {
    if (!before_last_write_) return;
    const quorum::Position reached =
        knows_extent ? log_.outline.last() : At(record_.promised_epoch(), quorum::kCounterLimit);
    *record_.mutable_cut() = std::max(reached, quorum::Position::From(record_.cut())).ToProto();
    log_ = *before_last_write_;
    before_last_write_.reset();
  }

  std::vector<std::string> AllPayloads() const {
    std::vector<std::string> payloads;
    payloads.reserve(log_.entries.size());
    for (const auto& [txid, entry] : log_.entries) payloads.push_back(entry.payload());
    return payloads;
  }

  const quorum::VoterRecord& record() const override { return record_; }
  const quorum::Outline& outline() const override { return log_.outline; }

  Result<void> Save(const quorum::VoterRecord& record) override {
    if (full_) return Full();
    record_ = record;
    return {};
  }

  Result<void> Write(const quorum::Batch& batch) override {
    if (full_) return Full();
    before_last_write_ = log_;
    const auto previous = quorum::Position::From(batch.previous());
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
    if (unreadable_) return Fail(Code::kChecksum, "rotten");
    quorum::Batch batch;
    *batch.mutable_previous() = log_.outline.At(TxId(first.value() - 1)).ToProto();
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

 private:
  struct Log {
    quorum::Outline outline;
    std::map<TxId, quorum::Entry> entries;
  };

  static Error Full() { return Fail(Code::kNoSpace, "the disk is full"); }

  quorum::VoterRecord record_;
  Log log_;
  std::optional<Log> before_last_write_;
  bool full_ = false;
  bool unreadable_ = false;
};

}  // namespace weft::test
