#include "journal/segment_log.h"

#include <algorithm>
#include <utility>

#include "common/text.h"

namespace weft::journal {
namespace {

constexpr std::string_view kSegmentPrefix = "segment-";
constexpr std::string_view kSparePrefix = "spare-";
constexpr std::size_t kMaxSpares = 8;

std::string NumberedPath(const std::string& directory, std::string_view prefix,
                         std::uint64_t number) {
  return fmt::format("{}/{}{:020}", directory, prefix, number);
}

// In rising order.
Result<std::vector<std::uint64_t>> ListNumbered(Disk& disk, const std::string& directory,
                                                std::string_view prefix) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, disk.List(directory));
  std::vector<std::uint64_t> numbers;
  for (const std::string_view name : names) {
    if (!name.starts_with(prefix)) continue;
    if (const auto number = ParseInteger<std::uint64_t>(name.substr(prefix.size()))) {
      numbers.push_back(*number);
    }
  }
  return numbers;
}

}  // namespace

SegmentLog::SegmentLog(Disk& disk, std::string directory, std::uint64_t segment_bytes)
    : disk_(disk), directory_(std::move(directory)), segment_bytes_(segment_bytes) {}

std::string SegmentLog::SegmentPath(std::uint64_t number) const {
  return NumberedPath(directory_, kSegmentPrefix, number);
}

std::string SegmentLog::SparePath(std::uint64_t number) const {
  return NumberedPath(directory_, kSparePrefix, number);
}

Result<bool> SegmentLog::Exists(Disk& disk, const std::string& directory) {
  ASSIGN_OR_RETURN(const auto numbers, ListNumbered(disk, directory, kSegmentPrefix));
  return !numbers.empty();
}

Result<void> SegmentLog::Format(Disk& disk, const std::string& directory) {
  for (const std::string_view prefix : {kSegmentPrefix, kSparePrefix}) {
    ASSIGN_OR_RETURN(const auto numbers, ListNumbered(disk, directory, prefix));
    for (const std::uint64_t number : numbers) {
      RETURN_IF_ERROR(disk.Remove(NumberedPath(directory, prefix, number)));
    }
  }
  RETURN_IF_ERROR(Segment::Create(disk, NumberedPath(directory, kSparePrefix, 1),
                                  NumberedPath(directory, kSegmentPrefix, 1), 1, 0));
  return disk.SyncDirectory(directory);
}

Result<std::unique_ptr<SegmentLog>> SegmentLog::Open(Disk& disk, const std::string& directory,
                                                     const CutHandler& on_cut,
                                                     std::uint64_t segment_bytes) {
  std::unique_ptr<SegmentLog> log(new SegmentLog(disk, directory, segment_bytes));
  RETURN_IF_ERROR(log->Load(on_cut));
  return log;
}

Result<void> SegmentLog::Load(const CutHandler& on_cut) {
  ASSIGN_OR_RETURN(spares_, ListNumbered(disk_, directory_, kSparePrefix));
  ASSIGN_OR_RETURN(const auto numbers, ListNumbered(disk_, directory_, kSegmentPrefix));
  if (numbers.empty()) return Fail(Code::kChecksum, "{} is damaged: it has no segment", directory_);
  oldest_ = numbers.front();
  for (const std::uint64_t number : numbers) {
    const std::string path = SegmentPath(number);
    const auto index = [&](const quorum::Batch& batch, Extent extent) {
      Index(batch, number, extent);
    };
    ASSIGN_OR_RETURN(Segment segment, Segment::Open(disk_, path, index));
    const bool follows = newest_ == nullptr || (newest_->header().number() + 1 == number &&
                                                newest_->chain() == segment.header().chain());
    if (segment.header().number() != number || !follows) {
      return Fail(Code::kChecksum, "{} is damaged: batches are missing before {}", directory_,
                  path);
    }
    newest_ = std::make_unique<Segment>(std::move(segment));
  }
  if (newest_->tail().torn) RETURN_IF_ERROR(on_cut(newest_->tail()));
  // A process that was killed may have written more than it synced.
  RETURN_IF_ERROR(newest_->Settle());
  return disk_.SyncDirectory(directory_);
}

void SegmentLog::Index(const quorum::Batch& batch, std::uint64_t segment, Extent extent) {
  sealed_ = batch.entries().empty();
  if (sealed_) return;
  const auto previous = quorum::Position::From(batch.previous());
  if (!outline_.Holds(previous)) index_.clear();
  while (!index_.empty() && index_.back().previous >= previous.txid) index_.pop_back();
  index_.push_back({previous.txid, segment, extent});
  outline_.Overwrite(batch);
}

Result<void> SegmentLog::Write(const quorum::Batch& batch) {
  INVARIANT(!batch.entries().empty(), "an empty batch would read as a seal");
  if (newest_->used_bytes() >= segment_bytes_) RETURN_IF_ERROR(Roll());
  ASSIGN_OR_RETURN(const Extent extent, newest_->Append(batch));
  Index(batch, newest_->header().number(), extent);
  return {};
}

Result<void> SegmentLog::Seal() {
  if (sealed_) return {};
  quorum::Batch seal;
  *seal.mutable_previous() = outline_.last().ToProto();
  RETURN_IF_ERROR(newest_->Append(seal));
  sealed_ = true;
  return {};
}

Result<void> SegmentLog::Roll() {
  const std::uint64_t number = newest_->header().number() + 1;
  if (spares_.empty()) spares_.push_back(number);
  ASSIGN_OR_RETURN(Segment segment, Segment::Create(disk_, SparePath(spares_.back()),
                                                    SegmentPath(number), number, newest_->chain()));
  spares_.pop_back();
  RETURN_IF_ERROR(disk_.SyncDirectory(directory_));
  newest_ = std::make_unique<Segment>(std::move(segment));
  return {};
}

Result<quorum::Batch> SegmentLog::Read(TxId first, TxId last) const {
  quorum::Batch result;
  TxId reached(first.value() - 1);
  *result.mutable_previous() = outline_.At(reached).ToProto();
  std::size_t weight = 0;
  const auto wants_more = [&](TxId limit) {
    return reached < limit && weight < quorum::kFullBatchBytes;
  };

  std::string path;
  std::unique_ptr<File> file;
  auto next = std::ranges::upper_bound(index_, reached, {}, &Indexed::previous);
  for (auto it = std::prev(next); wants_more(last); it = next++) {
    if (file == nullptr || it->segment != std::prev(it)->segment) {
      path = SegmentPath(it->segment);
      ASSIGN_OR_RETURN(file, disk_.Open(path, OpenMode::kRead));
    }
    ASSIGN_OR_RETURN(quorum::Batch batch, Segment::ReadBatch(*file, path, it->extent));
    const TxId limit = next == index_.end() ? last : std::min(last, next->previous);
    if (TxId(batch.previous().txid()) != it->previous || quorum::EndOf(batch).txid < limit) {
      return Fail(Code::kChecksum, "{} is damaged: another batch lies at byte {}", path,
                  it->extent.offset);
    }
    for (; wants_more(limit); reached = reached.Next()) {
      quorum::Entry& entry =
          *batch.mutable_entries(static_cast<int>(reached.value() - it->previous.value()));
      weight += quorum::Weight(entry);
      *result.add_entries() = std::move(entry);
    }
    if (next == index_.end()) break;
  }
  return result;
}

Result<void> SegmentLog::Purge(TxId through) {
  while (true) {
    const auto kept = std::ranges::upper_bound(index_, oldest_, {}, &Indexed::segment);
    // Two batches stay, so that the log still knows where it stands if the last is cut.
    if (index_.end() - kept < 2 || kept->previous > through) return {};
    outline_.DropThrough(kept->previous);
    index_.erase(index_.begin(), kept);
    RETURN_IF_ERROR(RetireOldest());
  }
}

// One at a time and in order, so that a crash leaves no gap.
Result<void> SegmentLog::RetireOldest() {
  const std::uint64_t number = oldest_;
  const bool keep = spares_.size() < kMaxSpares;
  RETURN_IF_ERROR(keep ? disk_.Rename(SegmentPath(number), SparePath(number))
                       : disk_.Remove(SegmentPath(number)));
  ++oldest_;
  RETURN_IF_ERROR(disk_.SyncDirectory(directory_));
  if (keep) spares_.push_back(number);
  return {};
}

}  // namespace weft::journal
