#include "journal/segment.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "ec/checksum.h"
#include "journal/envelope.h"
#include "journal/random.h"

namespace weft::journal {
namespace {

using quorum::Batch;

constexpr std::string_view kSegmentMagic = "WEFTJSEG";

// A sync that must also record a new size costs twice as much, so files grow ahead of need; but
// in steps, so that neither formatting nor any one append waits for a whole segment of zeros.
constexpr std::uint64_t kGrowthBytes = 256 * kKiB;

// Starts each batch. With no body it is the end mark, whose txid is 1 if a segment follows.
struct BatchHeader {
  static constexpr std::size_t kBytes = 40;
  static constexpr std::size_t kCheckedBytes = kBytes - ec::kCrcBytes;

  std::uint64_t salt = 0;
  std::uint32_t chain = 0;
  std::uint32_t body_bytes = 0;
  std::uint32_t body_crc = 0;
  Position last;
  std::uint32_t crc = 0;

  // Sets `crc`.
  void Store(std::uint8_t* to) {
    StoreBigEndian(salt, to);
    StoreBigEndian(chain, to + 8);
    StoreBigEndian(body_bytes, to + 12);
    StoreBigEndian(body_crc, to + 16);
    StoreBigEndian(last.epoch.value(), to + 20);
    StoreBigEndian(last.txid.value(), to + 28);
    crc = ec::Crc32c({to, kCheckedBytes});
    StoreBigEndian(crc, to + kCheckedBytes);
  }

  static std::optional<BatchHeader> Load(std::string_view bytes) {
    if (bytes.size() < kBytes) return std::nullopt;
    const std::uint8_t* from = AsBytes(bytes).data();
    const BatchHeader header = {.salt = LoadBigEndian<std::uint64_t>(from),
                                .chain = LoadBigEndian<std::uint32_t>(from + 8),
                                .body_bytes = LoadBigEndian<std::uint32_t>(from + 12),
                                .body_crc = LoadBigEndian<std::uint32_t>(from + 16),
                                .last = {Epoch(LoadBigEndian<std::uint64_t>(from + 20)),
                                         TxId(LoadBigEndian<std::uint64_t>(from + 28))},
                                .crc = LoadBigEndian<std::uint32_t>(from + kCheckedBytes)};
    if (header.crc != ec::Crc32c({from, kCheckedBytes})) return std::nullopt;
    return header;
  }

  // `bytes` start with this header.
  std::optional<Batch> ParseBody(std::string_view bytes) const {
    const std::string_view body = bytes.substr(kBytes, body_bytes);
    Batch batch;
    if (body.size() != body_bytes || ec::Crc32c(AsBytes(body)) != body_crc ||
        !batch.ParseFromArray(body.data(), static_cast<int>(body.size()))) {
      return std::nullopt;
    }
    return batch;
  }
};

Error DamagedBatch(const std::string& path, std::uint64_t offset) {
  return Fail(Code::kChecksum, "{} is damaged: the batch at byte {} fails its checksum", path,
              offset);
}

}  // namespace

Result<Segment> Segment::Create(Disk& disk, const std::string& spare_path, const std::string& path,
                                proto::JournalSegmentHeader header) {
  Segment segment;
  segment.header_ = std::move(header);
  segment.header_.set_salt(RandomNumber());
  segment.chain_ = segment.header_.chain();
  std::string start = Enclose(kSegmentMagic, segment.header_);
  segment.end_ = RoundUp(start.size(), kSectorBytes);
  start.resize(segment.end_);
  ASSIGN_OR_RETURN(segment.file_, disk.Open(spare_path, OpenMode::kOpenOrCreate));
  ASSIGN_OR_RETURN(segment.file_bytes_, segment.file_->Size());
  RETURN_IF_ERROR(segment.WriteEndMark());
  RETURN_IF_ERROR(segment.file_->WriteAt(0, AsBytes(start)));
  RETURN_IF_ERROR(segment.file_->Sync());
  RETURN_IF_ERROR(disk.Rename(spare_path, path));
  return segment;
}

Result<Segment> Segment::Open(Disk& disk, const std::string& path, const Visitor& visit) {
  Segment segment;
  ASSIGN_OR_RETURN(segment.file_, disk.Open(path, OpenMode::kReadWrite));
  ASSIGN_OR_RETURN(segment.file_bytes_, segment.file_->Size());
  ASSIGN_OR_RETURN(const std::string contents,
                   ReadOrDamaged(*segment.file_, 0, segment.file_bytes_));
  RETURN_IF_ERROR(Disclose(kSegmentMagic, contents, path, segment.header_));
  segment.chain_ = segment.header_.chain();
  segment.end_ = RoundUp(Enclose(kSegmentMagic, segment.header_).size(), kSectorBytes);
  RETURN_IF_ERROR(segment.Scan(contents, path, visit));
  return segment;
}

Result<void> Segment::Scan(std::string_view contents, const std::string& path,
                           const Visitor& visit) {
  const auto header_at = [&](std::uint64_t offset) -> std::optional<BatchHeader> {
    if (offset >= contents.size()) return std::nullopt;
    const std::optional<BatchHeader> found = BatchHeader::Load(contents.substr(offset));
    return found && found->salt == header_.salt() ? found : std::nullopt;
  };

  while (true) {
    const std::optional<BatchHeader> header = header_at(end_);
    if (!header || header->chain != chain_) {
      tail_.torn = true;
      break;
    }
    if (header->body_bytes == 0) {
      tail_.continued = header->last.txid != TxId();
      break;
    }
    std::optional<Batch> batch = header->ParseBody(contents.substr(end_));
    const Extent extent = {end_, BatchHeader::kBytes + header->body_bytes};
    const std::uint64_t next = end_ + RoundUp(extent.bytes, kSectorBytes);
    if (!batch) {
      tail_.torn = true;
      // Only its own end mark proves that the damage has taken no later batches with it.
      const std::optional<BatchHeader> mark = header_at(next);
      if (mark && mark->chain == header->crc) tail_.reached = header->last;
      break;
    }
    visit(*std::move(batch), extent);
    end_ = next;
    chain_ = header->crc;
  }

  // A batch is synced before the next is begun, so a later header proves that this is no tear.
  for (std::uint64_t offset = end_ + kSectorBytes; offset < contents.size();
       offset += kSectorBytes) {
    const std::optional<BatchHeader> later = header_at(offset);
    if (later && later->body_bytes > 0) return DamagedBatch(path, end_);
  }
  return {};
}

Result<std::vector<Batch>> Segment::ReadBatches(Disk& disk, const std::string& path,
                                                std::span<const Extent> extents) {
  const std::uint64_t start = extents.front().offset;
  const std::uint64_t end = extents.back().offset + extents.back().bytes;
  ASSIGN_OR_RETURN(const std::unique_ptr<File> file, disk.Open(path, OpenMode::kRead));
  ASSIGN_OR_RETURN(const std::string all, ReadOrDamaged(*file, start, end - start));
  std::vector<Batch> batches;
  batches.reserve(extents.size());
  for (const Extent& extent : extents) {
    const std::string_view bytes = std::string_view(all).substr(extent.offset - start);
    const std::optional<BatchHeader> header = BatchHeader::Load(bytes);
    std::optional<Batch> batch = header ? header->ParseBody(bytes) : std::nullopt;
    if (!batch) return DamagedBatch(path, extent.offset);
    batches.push_back(*std::move(batch));
  }
  return batches;
}

Result<Extent> Segment::Append(const Batch& batch) {
  const std::size_t body_bytes = batch.ByteSizeLong();
  const Extent extent = {end_, BatchHeader::kBytes + body_bytes};
  const std::uint64_t padded_bytes = RoundUp(extent.bytes, kSectorBytes);
  const MutableBytes buffer = buffer_.Fit(padded_bytes + kSectorBytes);
  std::ranges::fill(buffer.subspan(extent.bytes), 0);
  std::uint8_t* start = buffer.data();
  batch.SerializeWithCachedSizesToArray(start + BatchHeader::kBytes);

  BatchHeader header = {.salt = header_.salt(),
                        .chain = chain_,
                        .body_bytes = static_cast<std::uint32_t>(body_bytes),
                        .body_crc = ec::Crc32c({start + BatchHeader::kBytes, body_bytes}),
                        .last = quorum::EndOf(batch)};
  header.Store(start);
  BatchHeader{.salt = header_.salt(), .chain = header.crc}.Store(start + padded_bytes);

  RETURN_IF_ERROR(Reserve(end_ + buffer.size()));
  Result<void> written = file_->WriteAt(end_, buffer);
  if (written) written = file_->Sync();
  if (!written) {
    // A restart could read the batch back from the page cache, though the disk never took it.
    // If this fails too, the first error is still the one to report.
    std::ignore = WriteEndMark();
    return written.error();
  }
  end_ += padded_bytes;
  chain_ = header.crc;
  return extent;
}

Result<void> Segment::Settle() {
  if (tail_.torn) RETURN_IF_ERROR(WriteEndMark());
  return file_->Sync();
}

Result<void> Segment::MarkContinued() {
  tail_.continued = true;
  RETURN_IF_ERROR(WriteEndMark());
  return file_->Sync();
}

Result<void> Segment::Reserve(std::uint64_t size) {
  static const std::string kZeros(kGrowthBytes, '\0');
  while (file_bytes_ < size) {
    const ByteView step = AsBytes(kZeros).subspan(file_bytes_ % kGrowthBytes);
    RETURN_IF_ERROR(file_->WriteAt(file_bytes_, step));
    file_bytes_ += step.size();
  }
  return {};
}

Result<void> Segment::WriteEndMark() {
  std::string sector(kSectorBytes, '\0');
  BatchHeader{
      .salt = header_.salt(), .chain = chain_, .last = {.txid = TxId(tail_.continued ? 1 : 0)}}
      .Store(AsMutableBytes(sector).data());
  RETURN_IF_ERROR(Reserve(end_ + sector.size()));
  return file_->WriteAt(end_, AsBytes(sector));
}

}  // namespace weft::journal
