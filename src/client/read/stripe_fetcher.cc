#include "client/read/stripe_fetcher.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "common/copy.h"
#include "ec/geometry.h"

namespace weft::client {
namespace {

/// Of each unit at a time, so that a stripe's slices fit in one core's cache.
constexpr std::uint64_t kDecodeSliceBytes = 64 * kKiB;

/// Stands in for a slice of a block that has ended. Most blocks of a small file are empty.
const std::uint8_t* ZeroSlice() {
  static const std::vector<std::uint8_t> kZeros(kDecodeSliceBytes);
  return kZeros.data();
}

bool Lists(const std::vector<int>& indices, int index) {
  return std::ranges::find(indices, index) != indices.end();
}

}  // namespace

StripeFetcher::StripeFetcher(TransferContext& context, EcPolicy policy,
                             std::vector<BlockSource> sources, CorruptionHandler on_corruption)
    : context_(context),
      policy_(std::move(policy)),
      sources_(std::move(sources)),
      on_corruption_(std::move(on_corruption)) {}

void StripeFetcher::RequestData() {
  std::vector<Fetch> fetches;
  for (BlockSource& source : std::span(sources_).first(policy_.data_units)) {
    if (source.length() > 0 && source.rank() == 0) {
      fetches.push_back({.source = &source, .horizon = source.length()});
    }
  }
  BlockSource::RequestAll(fetches);
}

bool StripeFetcher::degraded() const {
  return std::ranges::any_of(std::span(sources_).first(policy_.data_units),
                             [](const BlockSource& s) { return s.length() > 0 && s.rank() > 0; });
}

Result<void> StripeFetcher::Fill(const Lanes& lanes, std::uint64_t horizon) {
  return Fill(lanes, [this, horizon](int index, bool wanted) {
    // Of a last, partly wanted stripe, the blocks that only serve decoding may need very little.
    const std::uint64_t end = wanted ? horizon : RoundDown(horizon, policy_.stripe_bytes());
    return ec::InternalBlockBytes(policy_, end, index);
  });
}

Result<void> StripeFetcher::Fill(const Lanes& lanes, const Horizon& horizon) {
  wanted_ = lanes;
  held_ = {};
  bool may_forgive = std::ranges::any_of(sources_, &BlockSource::has_failures);
  while (!std::ranges::all_of(wanted_, &Lane::empty)) {
    const Repair repair = PlanRepair();
    if (repair.targets.empty() || std::ssize(repair.sources) == policy_.data_units) {
      if (!FetchMissing(repair, horizon)) return Decode(repair);
    } else if (std::exchange(may_forgive, false)) {
      std::ranges::for_each(sources_, &BlockSource::Forgive);
    } else {
      return Shortage();
    }
  }
  return {};
}

/// Picks the k best blocks. A lane in doubt is read all the same if its block is among them.
StripeFetcher::Repair StripeFetcher::PlanRepair() const {
  Repair repair;
  for (int i = 0; i < policy_.width(); ++i) {
    if (wanted_[i].empty() || sources_[i].rank() == 0) continue;
    repair.begin = std::min(repair.begin, wanted_[i].offset);
    repair.end = std::max(repair.end, wanted_[i].end());
    repair.targets.push_back(i);
  }
  if (repair.targets.empty()) return repair;

  std::vector<std::tuple<int, bool, int, int>> candidates;
  for (int i = 0; i < policy_.width(); ++i) {
    const bool free = Holds(i, repair) || sources_[i].length() <= repair.begin;
    const int rank = free ? -1 : sources_[i].rank();
    if (rank == BlockSource::kUnusable) continue;
    candidates.emplace_back(rank, wanted_[i].empty(), sources_[i].preference(), i);
  }
  std::ranges::sort(candidates);
  candidates.resize(std::min<std::size_t>(candidates.size(), policy_.data_units));
  for (const auto& [rank, unwanted, order, index] : candidates) repair.sources.push_back(index);
  std::ranges::sort(repair.sources);
  std::erase_if(repair.targets, [&](int index) { return Lists(repair.sources, index); });
  if (repair.targets.empty()) repair.sources.clear();
  return repair;
}

bool StripeFetcher::Holds(int index, const Repair& repair) const {
  return wanted_[index].empty() && held_[index].Covers(repair.begin, repair.end);
}

/// Tries for the lanes that are not to be decoded, and for what the decoding lacks. False if there
/// was nothing to try for.
bool StripeFetcher::FetchMissing(const Repair& repair, const Horizon& horizon) {
  std::vector<Fetch> fetches;
  fetches.reserve(policy_.width());
  for (int i = 0; i < policy_.width(); ++i) {
    BlockSource& source = sources_[i];
    if (!wanted_[i].empty() && !Lists(repair.targets, i)) {
      held_[i] = wanted_[i];
      fetches.push_back({&source, held_[i].offset, held_[i].bytes, horizon(i, /*wanted=*/true)});
    } else if (Lists(repair.sources, i) && !Holds(i, repair) && source.length() > repair.begin) {
      held_[i] = Scratch(i, repair);
      const std::uint64_t stored_end = std::min(source.length(), repair.end);
      std::ranges::fill(held_[i].Part(stored_end, repair.end), 0);
      fetches.push_back({&source, repair.begin, held_[i].Part(repair.begin, stored_end),
                         horizon(i, /*wanted=*/false)});
    }
  }
  BlockSource::FetchAll(fetches, on_corruption_);
  for (const Fetch& fetch : fetches) {
    (fetch.succeeded ? wanted_ : held_)[fetch.source - sources_.data()] = {};
  }
  return !fetches.empty();
}

Lane StripeFetcher::Scratch(int index, const Repair& repair) {
  return {repair.begin, scratch_[index].Fit(repair.end - repair.begin)};
}

Result<void> StripeFetcher::Decode(const Repair& repair) {
  if (repair.sources != decoder_made_for_.sources || repair.targets != decoder_made_for_.targets) {
    ASSIGN_OR_RETURN(decoder_, ec::Coder::ForDecoding(policy_, repair.sources, repair.targets));
    decoder_made_for_ = repair;
  }
  for (const int i : repair.targets) {
    held_[i] = wanted_[i].Covers(repair.begin, repair.end) ? wanted_[i] : Scratch(i, repair);
  }
  const auto decode_slice = [&](std::size_t slice) {
    const std::uint64_t begin = repair.begin + (slice * kDecodeSliceBytes);
    const std::uint64_t end = std::min(begin + kDecodeSliceBytes, repair.end);
    absl::InlinedVector<const std::uint8_t*, ec::kMaxWidth> from;
    absl::InlinedVector<std::uint8_t*, ec::kMaxWidth> into;
    for (const int i : repair.sources) {
      from.push_back(sources_[i].length() <= begin ? ZeroSlice()
                                                   : held_[i].Part(begin, end).data());
    }
    for (const int i : repair.targets) into.push_back(held_[i].Part(begin, end).data());
    decoder_->Apply({from.data(), from.size()}, {into.data(), into.size()}, end - begin);
  };
  context_.cores.ForEach(CeilDiv(repair.end - repair.begin, kDecodeSliceBytes), decode_slice);
  for (const int i : repair.targets) {
    const Lane& lane = wanted_[i];
    if (held_[i].bytes.data() == lane.bytes.data()) continue;
    CopyTo(held_[i].Part(lane.offset, lane.end()), lane.bytes);
  }
  return {};
}

Error StripeFetcher::Shortage() const {
  std::vector<std::string> lost;
  for (const BlockSource& source : sources_) {
    if (source.length() > 0 && source.rank() == BlockSource::kUnusable) {
      lost.push_back(source.DescribeFailures());
    }
  }
  return Fail(Code::kBlockMissing, "{} internal blocks cannot be read, and {} can spare {}: {}",
              lost.size(), ec::PolicyName(policy_), policy_.parity_units, fmt::join(lost, ", "));
}

}  // namespace weft::client
