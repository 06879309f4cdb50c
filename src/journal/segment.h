#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/bytes.h"
#include "common/disk.h"
#include "quorum/protocol.h"

namespace weft::journal {

inline constexpr std::uint64_t kSectorBytes = 512;

/// Where a batch lies in its segment.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// What follows a segment's last good batch.
struct Tail {
  /// Anything but the end mark: a torn write, or rot.
  bool torn = false;
  /// Where the log ended, if both the header and the end mark of the torn batch can be read.
  std::optional<Position> reached;
  /// The end mark says that another segment follows.
  bool continued = false;
};

/// One file of batches; docs/formats/journal.md has the layout. Not thread-safe.
class Segment {
 public:
  using Visitor = std::function<void(quorum::Batch, Extent)>;

  /// Makes an empty segment out of the file at `spare_path`, whatever it holds, or of a new one,
  /// and renames it to `path`. `header` is given its salt. The caller syncs the directory.
  static Result<Segment> Create(Disk& disk, const std::string& spare_path, const std::string& path,
                                proto::JournalSegmentHeader header);

  /// Checks every batch and shows it to `visit`. kChecksum if a batch follows a bad one.
  static Result<Segment> Open(Disk& disk, const std::string& path, const Visitor& visit);

  /// The batches at `extents`, which rise, in one read of a segment that need not be open.
  static Result<std::vector<quorum::Batch>> ReadBatches(Disk& disk, const std::string& path,
                                                        std::span<const Extent> extents);

  /// Durable on return. After a failure the next Append takes the same place.
  Result<Extent> Append(const quorum::Batch& batch);

  /// Writes the end mark over a torn tail, if there is one, and makes all before it durable.
  Result<void> Settle();

  /// Notes that the next segment exists, so that its loss would be noticed.
  Result<void> MarkContinued();

  const proto::JournalSegmentHeader& header() const { return header_; }
  /// As Open found it.
  const Tail& tail() const { return tail_; }
  std::uint64_t used_bytes() const { return end_; }
  /// What the next batch, or the next segment, must carry.
  std::uint32_t chain() const { return chain_; }

 private:
  Segment() = default;

  Result<void> Scan(std::string_view contents, const std::string& path, const Visitor& visit);
  Result<void> Reserve(std::uint64_t size);
  Result<void> WriteEndMark();

  std::unique_ptr<File> file_;
  proto::JournalSegmentHeader header_;
  Tail tail_;
  AlignedBuffer buffer_;
  std::uint64_t file_bytes_ = 0;
  std::uint64_t end_ = 0;
  std::uint32_t chain_ = 0;
};

}  // namespace weft::journal
