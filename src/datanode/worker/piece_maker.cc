#include "datanode/worker/piece_maker.h"

#include <algorithm>

#include "ec/geometry.h"
#include "wire/convert.h"

namespace weft::datanode {

std::size_t PieceMaker::LanesFor(const Subject& subject) {
  // Its own, the fetcher's, and one to decode back into.
  return subject.striped() ? (2 * subject.policy().width()) + 1 : 1;
}

PieceMaker::PieceMaker(client::TransferContext& peers, const Subject& subject, const Recipe& recipe,
                       const std::stop_token& stop)
    : subject_(subject),
      recipe_(recipe),
      fetcher_(peers, subject.policy(), MakeSources(peers, stop),
               [this](const hadoop::ExtendedBlock& piece, const hadoop::DatanodeInfo& holder) {
                 const BlockId id(static_cast<std::int64_t>(piece.block_id()));
                 corrupt_.emplace_back(holder.id().datanode_uuid(),
                                       subject_.striped() ? ec::IndexInGroup(id) : 0);
               }) {
  for (const int index : recipe.fetched) crcs_[index] = 0;
  for (const int index : recipe.derived) crcs_[index] = 0;
}

std::vector<client::BlockSource> PieceMaker::MakeSources(client::TransferContext& peers,
                                                         const std::stop_token& stop) const {
  const Places& places = recipe_.sources;
  std::vector<client::BlockSource> sources;
  sources.reserve(subject_.policy().width());
  for (int index = 0; index < subject_.policy().width(); ++index) {
    const auto position = std::ranges::find(places, index, IndexOf) - places.begin();
    sources.emplace_back(
        peers, subject_.Piece(index),
        client::SourceTerms{.stop = stop,
                            .preference = static_cast<int>(position),
                            .last_resort = std::ranges::count(recipe_.spared, index) > 0,
                            .must_keep_up = true});
  }
  for (const proto::PiecePlace& place : places) {
    sources[place.index()].AddHolder(NodeAt(place), wire::EmptyToken());
  }
  return sources;
}

std::uint64_t PieceMaker::length() const {
  std::uint64_t longest = 0;
  for (const auto& [index, crc] : crcs_) longest = std::max(longest, subject_.PieceBytes(index));
  return longest;
}

ByteView PieceMaker::Window(int index) const {
  const std::uint64_t end =
      std::clamp(subject_.PieceBytes(index), offset_, offset_ + window_bytes_);
  return units_[index].first(end - offset_);
}

Result<std::uint64_t> PieceMaker::Advance(std::size_t count) {
  offset_ += std::exchange(window_bytes_, count);
  for (const auto& [index, crc] : crcs_) units_[index] = memory_[index].Fit(count);
  RETURN_IF_ERROR(Fetch());
  if (!recipe_.derived.empty()) RETURN_IF_ERROR(Derive());
  for (auto& [index, crc] : crcs_) crc = ec::Crc32c(Window(index), crc);

  const std::uint64_t before = std::exchange(fetched_bytes_, 0);
  for (const client::BlockSource& source : fetcher_.sources()) {
    fetched_bytes_ += source.fetched_bytes();
  }
  return fetched_bytes_ - before;
}

Result<void> PieceMaker::Fetch() {
  client::Lanes lanes;
  for (const int index : recipe_.fetched) {
    const std::size_t stored = Window(index).size();
    lanes[index] = {offset_, units_[index].first(stored)};
    std::ranges::fill(units_[index].subspan(stored), 0);
  }
  Result<void> filled = fetcher_.Fill(lanes, [this](int index, bool /*wanted*/) {
    return std::min(length(), subject_.PieceBytes(index));
  });
  if (filled || subject_.striped()) return filled;
  return Fail(Code::kBlockMissing, "no replica can be read of {}",
              fetcher_.sources().front().DescribeFailures());
}

Result<void> PieceMaker::Derive() {
  if (!derivation_) {
    ASSIGN_OR_RETURN(derivation_,
                     Derivation::Make(subject_.policy(), recipe_.fetched, recipe_.derived));
  }
  derivation_->Apply(units_);
  if (!derivation_->DecodesBack(units_)) {
    return Fail(Code::kIo, "what was computed at byte {} does not decode back", offset_);
  }
  for (const int index : recipe_.derived) {
    const ByteView padding = units_[index].subspan(Window(index).size());
    if (std::ranges::any_of(padding, std::identity())) {
      return Fail(Code::kChecksum, "index {} comes out longer than it is", index);
    }
  }
  return {};
}

ec::ChecksumSpec PieceMaker::checksum() const {
  for (const proto::PiecePlace& place : recipe_.sources) {
    if (const auto spec = fetcher_.sources()[place.index()].checksum()) return *spec;
  }
  return {};
}

Result<PieceCrcs> PieceMaker::Verdict() const {
  const auto agrees = [this](int index) { return subject_.RecordedCrc(index) == crcs_.at(index); };
  const auto recorded = [this](int index) { return subject_.RecordedCrc(index).has_value(); };
  const auto is_data = [this](int index) { return subject_.IsData(index); };
  for (const int index : recipe_.fetched) {
    if (agrees(index)) continue;
    return Fail(Code::kChecksum, "index {} comes to the CRC {:08x}, but {:08x} is recorded", index,
                crcs_.at(index), subject_.RecordedCrc(index).value_or(0));
  }
  if (std::ranges::all_of(recipe_.fetched, is_data) ||
      std::ranges::none_of(recipe_.derived, recorded) ||
      std::ranges::any_of(recipe_.derived, agrees)) {
    return crcs_;
  }
  return Fail(Code::kChecksum, "no other parity block agrees with indices {}",
              fmt::join(recipe_.fetched, ", "));
}

void PieceMaker::Blame(Culprits& culprits) const {
  std::array<std::size_t, ec::kMaxWidth> positions{};
  for (const proto::PiecePlace& place : recipe_.sources) {
    const std::size_t position = positions[place.index()]++;
    for (const auto& failure : fetcher_.sources()[place.index()].failures()) {
      if (failure.position == position) culprits.Add(subject_, place, failure.error);
    }
    // The fetcher forgets a failure when it runs short of sources.
    if (std::ranges::count(corrupt_, std::pair(place.uuid(), IndexOf(place))) > 0) {
      culprits.Add(subject_, place, Error(Code::kChecksum, "a chunk fails its checksum"));
    }
  }
}

}  // namespace weft::datanode
