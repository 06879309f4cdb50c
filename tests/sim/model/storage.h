#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "quorum/voter_storage.h"
#include "sim/model/edit.h"
#include "sim/model/world.h"

namespace weft::sim {

/// A voter's disk, which fails in every way that the VoterStorage contract allows.
class Storage final : public quorum::VoterStorage {
 public:
  struct Log {
    Position base;
    std::vector<Edit> edits;

    TxId last() const { return TxId(base.txid.value() + edits.size()); }
    /// `txid` lies after the base.
    const Edit& at(TxId txid) const { return edits.at(txid.value() - base.txid.value() - 1); }
    /// Whether it has the entry, or has purged that far.
    bool Covers(Position position) const;
    void DropThrough(TxId txid);
  };

  /// `sync` takes the time of one, and is false if the power failed meanwhile.
  Storage(World& world, std::function<bool()> sync) : world_(world), sync_(std::move(sync)) {}

  Result<bool> HoldsData() const override { return present_; }
  Result<void> Load() override;
  Result<void> Reset(const quorum::VoterRecord& record, Remains remains) override;
  const quorum::VoterRecord& record() const override { return record_; }
  Result<void> Save(const quorum::VoterRecord& record) override;
  const quorum::Outline& outline() const override { return outline_; }
  Result<void> Write(const quorum::Batch& batch) override;
  Result<quorum::Batch> Read(TxId first, TxId last) const override;
  void Purge(TxId through) override;
  void Seal() override { sealed_ = true; }

  void SetFull(bool full) { full_ = full; }
  /// A change that is being synced is left done, undone or torn.
  void LosePower();
  /// The directory goes, perhaps from under a running voter.
  void Wipe();
  /// Reads fail from now on.
  void RotOldBatch();
  /// These two are for a voter that is down.
  void RotLastBatch();
  void Damage();

  const Log& log() const { return log_; }
  const quorum::VoterRecord& durable_record() const {
    return syncing_ == Syncing::kRecord ? last_record_ : record_;
  }
  bool unreadable() const { return unreadable_; }
  bool syncing() const { return syncing_ != Syncing::kNothing; }
  /// Whether it has all that it ever acknowledged under this identity.
  bool IsSound(std::uint64_t voter_id) const;
  bool IsFlawed() const { return present_ && !IsSound(record_.voter_id()); }
  bool EverSynced(std::uint64_t voter_id, Position position) const;
  /// Grows whenever one of the answers above may have changed.
  std::uint64_t changes() const { return changes_; }

 private:
  enum class Syncing : std::uint8_t { kNothing, kRecord, kBatch, kReset };

  Result<void> CheckWritable() const;
  Result<void> Sync(Syncing what);
  void Replace(const quorum::VoterRecord& record);
  void DropLastBatch();
  void CutLastBatch();
  void NoteSynced(Position position);

  World& world_;
  const std::function<bool()> sync_;

  bool present_ = false;
  quorum::VoterRecord record_;
  quorum::VoterRecord last_record_;
  Log log_;
  quorum::Outline outline_;
  std::optional<Log> before_last_batch_;
  TxId last_batch_follows_;
  bool sealed_ = false;
  Syncing syncing_ = Syncing::kNothing;

  bool full_ = false;
  bool damaged_ = false;
  bool unreadable_ = false;
  bool cut_acknowledged_ = false;

  // The last txid that each identity has synced of each epoch. No fault touches it.
  std::map<std::pair<std::uint64_t, Epoch>, TxId> synced_;
  std::uint64_t changes_ = 0;
};

}  // namespace weft::sim
