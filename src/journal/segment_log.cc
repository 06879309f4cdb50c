#include "journal/segment_log.h"

#include <algorithm>
#include <utility>

#include "journal/segment_files.h"

namespace weft::journal {
namespace {

constexpr std::size_t kMaxSpares = 8;
// One for each reader that may be far behind.
constexpr std::size_t kMaxRecentIndexes = 8;

}  // namespace

SegmentLog::SegmentLog(Disk& disk, std::string directory, std::uint64_t segment_bytes)
    : disk_(disk), directory_(std::move(directory)), segment_bytes_(segment_bytes) {}

std::string SegmentLog::SegmentPath(std::uint64_t number) const {
  return NumberedPath(directory_, kSegmentPrefix, number);
}

std::string SegmentLog::SparePath(std::uint64_t number) const {
  return NumberedPath(directory_, kSparePrefix, number);
}

Result<void> SegmentLog::Format(Disk& disk, const std::string& directory, Position base) {
  for (const std::string_view prefix : {kSegmentPrefix, kSparePrefix}) {
    ASSIGN_OR_RETURN(const auto numbers, ListNumbered(disk, directory, prefix));
    for (const std::uint64_t number : numbers) {
      RETURN_IF_ERROR(disk.Remove(NumberedPath(directory, prefix, number)));
    }
  }
  proto::JournalSegmentHeader header;
  header.set_number(1);
  *header.add_outline() = quorum::ToProto(base);
  RETURN_IF_ERROR(Segment::Create(disk, NumberedPath(directory, kSparePrefix, 1),
                                  NumberedPath(directory, kSegmentPrefix, 1), std::move(header)));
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
  ASSIGN_OR_RETURN(const auto present, ListNumbered(disk_, directory_, kSegmentPrefix));
  if (present.empty()) return Fail(Code::kChecksum, "{} is damaged: it has no segment", directory_);
  std::vector<std::pair<quorum::Batch, Extent>> batches;
  ASSIGN_OR_RETURN(Segment segment, Segment::Open(disk_, SegmentPath(present.back()),
                                                  [&](quorum::Batch batch, Extent extent) {
                                                    batches.emplace_back(std::move(batch), extent);
                                                  }));
  newest_ = std::make_unique<Segment>(std::move(segment));
  RETURN_IF_ERROR(Resume(newest_->header()));
  for (const auto& [batch, extent] : batches) Note(batch, extent);
  RETURN_IF_ERROR(Reconcile(present));
  if (newest_->tail().torn) RETURN_IF_ERROR(on_cut(newest_->tail()));
  // A process that was killed may have written more than it synced.
  RETURN_IF_ERROR(newest_->Settle());
  RETURN_IF_ERROR(disk_.SyncDirectory(directory_));
  return batches.empty() && oldest_ < newest() ? FinishRoll() : Result<void>();
}

proto::JournalSegmentHeader SegmentLog::NextHeader() const {
  proto::JournalSegmentHeader header;
  header.set_number(newest() + 1);
  header.set_chain(newest_->chain());
  quorum::Response::State state;
  outline_.CopyTo(state);
  header.mutable_outline()->Swap(state.mutable_outline());
  for (const Span& span : spans_) {
    proto::JournalSegmentHeader::Span& stored = *header.add_spans();
    stored.set_previous_txid(span.previous.value());
    stored.set_segment(span.segment);
    stored.set_chain(span.segment == newest() ? newest_->chain() : span.chain);
  }
  return header;
}

// Takes up the log as it stood when the segment was begun.
Result<void> SegmentLog::Resume(const proto::JournalSegmentHeader& header) {
  quorum::Response::State state;
  *state.mutable_outline() = header.outline();
  ASSIGN_OR_RETURN(outline_, quorum::Outline::From(state));
  spans_.clear();
  for (const proto::JournalSegmentHeader::Span& span : header.spans()) {
    spans_.push_back({TxId(span.previous_txid()), span.segment(), span.chain()});
  }
  index_ = {.segment = header.number()};
  return {};
}

// Segments are purged from the oldest on, which the header has not heard of; any other is lost.
Result<void> SegmentLog::Reconcile(const std::vector<std::uint64_t>& present) {
  oldest_ = present.front();
  const bool has_entries = !spans_.empty();
  while (!spans_.empty() && spans_.front().segment < oldest_) spans_.pop_front();
  if (newest() != present.back() || newest() - oldest_ + 1 != present.size() ||
      newest_->tail().continued || (has_entries && spans_.empty())) {
    return Fail(Code::kChecksum, "{} is damaged: a segment is missing", directory_);
  }
  if (has_entries) outline_.DropThrough(spans_.front().previous);
  return {};
}

void SegmentLog::Index::Add(const quorum::Batch& batch, Extent extent) {
  if (batch.entries().empty()) return;
  const TxId previous(batch.previous().txid());
  while (!batches.empty() && batches.back().previous >= previous) batches.pop_back();
  batches.push_back({previous, extent});
}

void SegmentLog::Note(const quorum::Batch& batch, Extent extent) {
  sealed_ = batch.entries().empty();
  if (sealed_) return;
  const Position previous = quorum::FromProto(batch.previous());
  if (!outline_.Holds(previous)) {
    spans_.clear();
    index_.batches.clear();
  }
  while (!spans_.empty() && spans_.back().previous >= previous.txid) spans_.pop_back();
  if (spans_.empty() || spans_.back().segment != newest()) {
    spans_.push_back({previous.txid, newest()});
  }
  index_.Add(batch, extent);
  outline_.Overwrite(batch);
}

Result<void> SegmentLog::Write(const quorum::Batch& batch) {
  INVARIANT(!batch.entries().empty(), "an empty batch would read as a seal");
  return Store(batch);
}

Result<void> SegmentLog::Seal() {
  if (sealed_) return {};
  quorum::Batch seal;
  *seal.mutable_previous() = quorum::ToProto(outline_.last());
  return Store(seal);
}

Result<void> SegmentLog::Store(const quorum::Batch& batch) {
  if (!index_.batches.empty() && newest_->used_bytes() >= segment_bytes_) RETURN_IF_ERROR(Roll());
  ASSIGN_OR_RETURN(const Extent extent, newest_->Append(batch));
  Note(batch, extent);
  return {};
}

Result<void> SegmentLog::Roll() {
  const std::uint64_t number = newest() + 1;
  if (spares_.empty()) spares_.push_back(number);
  ASSIGN_OR_RETURN(Segment segment, Segment::Create(disk_, SparePath(spares_.back()),
                                                    SegmentPath(number), NextHeader()));
  spares_.pop_back();
  RETURN_IF_ERROR(disk_.SyncDirectory(directory_));
  RETURN_IF_ERROR(newest_->MarkContinued());
  spans_.back().chain = newest_->chain();
  Remember(std::exchange(index_, {.segment = number}));
  newest_ = std::make_unique<Segment>(std::move(segment));
  return {};
}

// A crash may have come before the last segment but one was marked. Damage in it is left to Check.
Result<void> SegmentLog::FinishRoll() {
  Result<Segment> before =
      Segment::Open(disk_, SegmentPath(newest() - 1), [](const quorum::Batch&, Extent) {});
  if (!before || before->chain() != newest_->chain() || before->tail().continued) return {};
  return before->MarkContinued();
}

Result<void> SegmentLog::Purge(TxId through) {
  // What a new start has left behind goes too, whatever the writer has purged.
  through = std::max(through, outline_.base().txid);
  while (true) {
    const auto kept = std::ranges::upper_bound(spans_, oldest_, {}, &Span::segment);
    if (kept == spans_.end() || kept->previous > through) return {};
    // Two batches stay, so that the log still knows where it stands if the last is cut.
    if (kept->segment == newest() && index_.batches.size() < 2) return {};
    outline_.DropThrough(kept->previous);
    spans_.erase(spans_.begin(), kept);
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

std::optional<std::uint64_t> SegmentLog::SegmentAfter(std::uint64_t number) const {
  const auto span = std::ranges::upper_bound(spans_, number, {}, &Span::segment);
  if (span == spans_.end()) return std::nullopt;
  return span->segment;
}

Result<void> SegmentLog::Check(std::uint64_t segment) const {
  const auto span = std::ranges::find(spans_, segment, &Span::segment);
  if (span != spans_.end()) RETURN_IF_ERROR(Scan(*span));
  return {};
}

Result<SegmentLog::Index> SegmentLog::Scan(const Span& span) const {
  Index index = {.segment = span.segment};
  const std::string path = SegmentPath(span.segment);
  ASSIGN_OR_RETURN(const Segment segment,
                   Segment::Open(disk_, path, [&](const quorum::Batch& batch, Extent extent) {
                     index.Add(batch, extent);
                   }));
  if (segment.chain() != (span.segment == newest() ? newest_->chain() : span.chain)) {
    return Fail(Code::kChecksum, "{} is damaged: its batches end early, at byte {}", path,
                segment.used_bytes());
  }
  return index;
}

const SegmentLog::Index& SegmentLog::Remember(Index index) const {
  if (recent_.size() == kMaxRecentIndexes) recent_.pop_front();
  return recent_.emplace_back(std::move(index));
}

Result<const SegmentLog::Index*> SegmentLog::IndexOf(const Span& span) const {
  if (span.segment == newest()) return &index_;
  const auto known = std::ranges::find(recent_, span.segment, &Index::segment);
  if (known != recent_.end()) return &*known;
  ASSIGN_OR_RETURN(Index index, Scan(span));
  return &Remember(std::move(index));
}

Result<quorum::Batch> SegmentLog::Read(TxId first, TxId last) const {
  quorum::Batch result;
  *result.mutable_previous() = quorum::ToProto(outline_.At(TxId(first.value() - 1)));
  std::size_t weight = 0;
  for (TxId reached(first.value() - 1); reached < last && weight < quorum::kFullBatchBytes;
       reached = quorum::EndOf(result).txid) {
    const auto next = std::ranges::upper_bound(spans_, reached, {}, &Span::previous);
    const TxId limit = next == spans_.end() ? last : std::min(last, next->previous);
    RETURN_IF_ERROR(ReadSpan(*std::prev(next), limit, result, weight));
  }
  return result;
}

// Adds at least one entry, with one read of the disk.
Result<void> SegmentLog::ReadSpan(const Span& span, TxId last, quorum::Batch& into,
                                  std::size_t& weight) const {
  ASSIGN_OR_RETURN(const Index* index, IndexOf(span));
  const auto end = index->batches.end();
  TxId reached = quorum::EndOf(into).txid;
  auto indexed =
      std::prev(std::ranges::upper_bound(index->batches, reached, {}, &Indexed::previous));
  std::vector<Extent> extents;
  std::size_t bytes = weight;
  for (auto it = indexed; it != end && it->previous < last && bytes < quorum::kFullBatchBytes;
       ++it) {
    extents.push_back(it->extent);
    bytes += it->extent.bytes;
  }

  const std::string path = SegmentPath(span.segment);
  ASSIGN_OR_RETURN(std::vector<quorum::Batch> batches, Segment::ReadBatches(disk_, path, extents));
  for (quorum::Batch& batch : batches) {
    const Indexed& here = *indexed++;
    const TxId limit = indexed == end ? last : std::min(last, indexed->previous);
    if (TxId(batch.previous().txid()) != here.previous || quorum::EndOf(batch).txid < limit) {
      return Fail(Code::kChecksum, "{} is damaged: another batch lies at byte {}", path,
                  here.extent.offset);
    }
    for (; reached < limit && weight < quorum::kFullBatchBytes; reached = reached.Next()) {
      quorum::Entry& entry =
          *batch.mutable_entries(static_cast<int>(reached.value() - here.previous.value()));
      weight += quorum::Weight(entry);
      *into.add_entries() = std::move(entry);
    }
  }
  return {};
}

}  // namespace weft::journal
