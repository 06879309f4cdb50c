#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "common/disk.h"
#include "journal/segment_log.h"
#include "quorum/voter_storage.h"

namespace weft::journal {

/// How many damaged copies may wait for a repair to finish. Another is then left where it is.
inline constexpr std::size_t kMaxSetAside = 4;

/// A voter's record and log, in a directory that only Reset creates. It is locked from the first
/// Load or Reset that finds it. Not thread-safe.
class DiskStorage final : public quorum::VoterStorage {
 public:
  DiskStorage(Disk& disk, std::string directory, std::uint64_t segment_bytes = kSegmentBytes);

  Result<bool> HoldsData() const override;
  Result<void> Load() override;
  Result<void> Reset(const quorum::VoterRecord& record, Remains remains) override;
  const quorum::VoterRecord& record() const override { return record_; }
  Result<void> Save(const quorum::VoterRecord& record) override;

  const quorum::Outline& outline() const override { return log_->outline(); }
  Result<void> Write(const quorum::Batch& batch) override { return log_->Write(batch); }
  Result<quorum::Batch> Read(TxId first, TxId last) const override;
  void Purge(TxId through) override;
  void Seal() override;

  /// Null unless it is loaded.
  const SegmentLog* log() const { return log_.get(); }
  /// Whether files have been removed under it since it was loaded. Writes to them would succeed.
  bool HasVanished() const;

 private:
  std::string RecordPath() const { return directory_ + "/voter"; }
  Result<void> Lock();
  Result<void> LoadFiles();
  Result<void> Store(const quorum::VoterRecord& record);
  Result<void> NoteCut(const Tail& tail);
  Result<std::vector<std::string>> FilesWorthKeeping() const;
  Result<std::string> PlaceAside(const std::vector<std::string>& names) const;
  Result<void> SetAside();
  Result<void> PruneSetAside();

  Disk& disk_;
  const std::string directory_;
  const std::uint64_t segment_bytes_;
  std::unique_ptr<File> lock_;
  quorum::VoterRecord record_;
  std::unique_ptr<SegmentLog> log_;
  bool purge_is_failing_ = false;
  mutable bool logged_damage_ = false;
};

}  // namespace weft::journal
