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

  /// Replaces any log with one that is empty after `base`.
  static Result<void> Format(Disk& disk, const std::string& directory, Position base);

  /// Reads only the newest segment, whose header sums up the others; what the log then holds is
  /// durable. A missing segment, or damage in the newest before its last batch, is kChecksum and
  /// leaves the files as they are. Damage in an older one fails Read and Check.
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

  /// The first segment above `number` that holds entries.
  std::optional<std::uint64_t> SegmentAfter(std::uint64_t number) const;
  /// Reads the segment anew, if it still holds entries. kChecksum for damage.
  Result<void> Check(std::uint64_t segment) const;

  std::uint64_t newest() const { return newest_->header().number(); }

 private:
  // A segment or a batch, whose entries count from after `previous` until the next one's do.
  struct Span {
    TxId previous;
    std::uint64_t segment = 0;
    std::uint32_t chain = 0;  // At the segment's end.
  };
  struct Indexed {
    TxId previous;
    Extent extent;
  };
  struct Index {
    std::uint64_t segment = 0;
    std::vector<Indexed> batches;

    void Add(const quorum::Batch& batch, Extent extent);
  };

  SegmentLog(Disk& disk, std::string directory, std::uint64_t segment_bytes);

  Result<void> Load(const CutHandler& on_cut);
  Result<void> Resume(const proto::JournalSegmentHeader& header);
  Result<void> Reconcile(const std::vector<std::uint64_t>& present);
  proto::JournalSegmentHeader NextHeader() const;
  void Note(const quorum::Batch& batch, Extent extent);
  Result<void> Store(const quorum::Batch& batch);
  Result<void> Roll();
  Result<void> FinishRoll();
  Result<void> RetireOldest();

  Result<Index> Scan(const Span& span) const;
  Result<const Index*> IndexOf(const Span& span) const;
  const Index& Remember(Index index) const;
  Result<void> ReadSpan(const Span& span, TxId last, quorum::Batch& into,
                        std::size_t& weight) const;

  std::string SegmentPath(std::uint64_t number) const;
  std::string SparePath(std::uint64_t number) const;

  Disk& disk_;
  const std::string directory_;
  const std::uint64_t segment_bytes_;

  quorum::Outline outline_;
  std::deque<Span> spans_;
  Index index_;                       // Of the newest segment.
  mutable std::deque<Index> recent_;  // Of a few older ones.
  bool sealed_ = true;
  std::uint64_t oldest_ = 0;
  std::unique_ptr<Segment> newest_;
  std::vector<std::uint64_t> spares_;
};

}  // namespace weft::journal
