#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/disk.h"
#include "journal/segment.h"
#include "quorum/outline.h"

namespace weft::journal {

inline constexpr std::uint64_t kSegmentBytes = 8 * kMiB;

/// A voter's entries, in the numbered segments of one directory. Nothing is erased in place: a
/// batch supersedes whatever followed its `previous`. Not thread-safe.
class SegmentLog {
 public:
  /// Hears of a torn tail before it is cut, and must remember it durably.
  using CutHandler = std::function<Result<void>(const Tail& tail)>;

  /// Whether `directory`, which exists, has any segment.
  static Result<bool> Exists(Disk& disk, const std::string& directory);
  /// Replaces any log with an empty one.
  static Result<void> Format(Disk& disk, const std::string& directory);

  /// Checks the whole log; what it then holds is durable. Damage anywhere but in the last batch is
  /// kChecksum, and leaves the files as they are.
  static Result<std::unique_ptr<SegmentLog>> Open(Disk& disk, const std::string& directory,
                                                  const CutHandler& on_cut,
                                                  std::uint64_t segment_bytes = kSegmentBytes);

  /// These four are as in quorum::VoterStorage.
  const quorum::Outline& outline() const { return outline_; }
  Result<void> Write(const quorum::Batch& batch);
  Result<quorum::Batch> Read(TxId first, TxId last) const;
  Result<void> Purge(TxId through);

  /// Follows the last entries with an empty batch, unless one does already. Rot in them is then
  /// known for damage, and not cut off as a torn write.
  Result<void> Seal();

 private:
  // A batch whose entries count from after `previous` until the next one's do.
  struct Indexed {
    TxId previous;
    std::uint64_t segment = 0;
    Extent extent;
  };

  SegmentLog(Disk& disk, std::string directory, std::uint64_t segment_bytes);

  Result<void> Load(const CutHandler& on_cut);
  void Index(const quorum::Batch& batch, std::uint64_t segment, Extent extent);
  Result<void> Roll();
  Result<void> RetireOldest();
  std::string SegmentPath(std::uint64_t number) const;
  std::string SparePath(std::uint64_t number) const;

  Disk& disk_;
  const std::string directory_;
  const std::uint64_t segment_bytes_;

  quorum::Outline outline_;
  std::deque<Indexed> index_;
  bool sealed_ = true;
  std::uint64_t oldest_ = 0;
  std::unique_ptr<Segment> newest_;
  std::vector<std::uint64_t> spares_;
};

}  // namespace weft::journal
