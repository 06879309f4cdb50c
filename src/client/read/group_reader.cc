#include <algorithm>

#include "client/block_reader.h"
#include "client/read/read_ahead.h"
#include "client/read/stripe_fetcher.h"
#include "client/striping.h"
#include "common/copy.h"

namespace weft::client {
namespace {

/// Cells from this size on are received straight into the caller's buffer, a stripe at a time.
constexpr std::uint64_t kMinDirectCellBytes = 128 * kKiB;
/// How much of each block is handled at a time where the cells do not say.
constexpr std::uint64_t kLaneBytes = kMiB;

std::vector<BlockSource> SourcesOf(TransferContext& context, const hadoop::LocatedBlock& group,
                                   const EcPolicy& policy, const SourceTerms& terms) {
  std::vector<BlockSource> sources;
  sources.reserve(policy.width());
  for (int i = 0; i < policy.width(); ++i) {
    sources.emplace_back(context, InternalBlock(policy, group.b(), i), terms);
  }
  for (int i = 0; i < group.locs_size(); ++i) {
    sources[IndexAt(group, i)].AddHolder(group.locs(i), TokenAt(group, i));
  }
  return sources;
}

/// Works through a group in windows of whole stripes.
class WindowedGroupReader final : public GroupReader {
 public:
  WindowedGroupReader(std::shared_ptr<TransferContext> context, const hadoop::LocatedBlock& group,
                      const EcPolicy& policy, ReadOptions options)
      : context_(std::move(context)),
        policy_(policy),
        length_(group.b().num_bytes()),
        window_bytes_(policy.stripe_bytes() *
                      (direct() ? 1 : CeilDiv(kLaneBytes, policy.cell_bytes))),
        read_ahead_(options.stream_ahead),
        fetcher_(*context_, policy, SourcesOf(*context_, group, policy, SourceTerms::From(options)),
                 std::move(options.on_corruption)) {}

  Result<void> Read(std::uint64_t offset, MutableBytes into) override {
    ASSIGN_OR_RETURN(const auto plan, read_ahead_.Next(offset, into.size(), length_));
    while (!into.empty()) {
      const std::uint64_t begin = RoundDown(offset, window_bytes_);
      const std::uint64_t end = std::min(begin + window_bytes_, length_);
      const Lane part{offset, into.first(std::min(into.size(), end - offset))};
      if (plan.streaming && part.end() < end) KeepIfDegraded(offset, end);
      if (kept_.Covers(part.offset, part.end())) {
        CopyTo(kept_.Part(part.offset, part.end()), part.bytes);
      } else {
        RETURN_IF_ERROR(ReadWindow(part, plan.horizon));
      }
      offset = part.end();
      into = into.subspan(part.bytes.size());
    }
    return {};
  }

  Result<void> ReadInternal(int index, std::uint64_t offset, MutableBytes into) override {
    if (index < 0 || index >= policy_.width()) {
      return Fail(Code::kInvalidArgument, "{} has no block {}", ec::PolicyName(policy_), index);
    }
    const std::uint64_t block_bytes = ec::InternalBlockBytes(policy_, length_, index);
    ASSIGN_OR_RETURN(const auto plan, read_ahead_.Next(offset, into.size(), block_bytes));
    for (std::size_t done = 0; done < into.size(); done += kLaneBytes) {
      Lanes lanes;
      lanes[index] = {offset + done, into.subspan(done, std::min(kLaneBytes, into.size() - done))};
      RETURN_IF_ERROR(fetcher_.Fill(lanes, plan.streaming ? length_ : 0));
    }
    return {};
  }

  void StartStreaming() override { fetcher_.RequestData(); }

 private:
  bool direct() const { return policy_.cell_bytes >= kMinDirectCellBytes; }

  /// Decoding one cell takes all the others, so a reader that wants them next in small pieces
  /// would fetch them again and again. If this fails, the piece alone may still be readable.
  void KeepIfDegraded(std::uint64_t offset, std::uint64_t end) {
    if (kept_.Covers(offset, end) || !fetcher_.degraded()) return;
    kept_ = {offset, kept_memory_.Fit(end - offset)};
    if (!ReadWindow(kept_, length_)) kept_ = {};
  }

  /// `part` is a range of the group's data within one window.
  Result<void> ReadWindow(const Lane& part, std::uint64_t horizon) {
    const std::vector<ec::CellRange> cells = ec::CellsOf(policy_, part.offset, part.bytes.size());
    const auto place_of = [&part](const ec::CellRange& cell) {
      return part.Part(cell.group_offset, cell.group_offset + cell.length);
    };
    Lanes lanes;
    if (std::ssize(cells) <= policy_.data_units) {
      for (const ec::CellRange& cell : cells)
        lanes[cell.index] = {cell.block_offset, place_of(cell)};
      return fetcher_.Fill(lanes, horizon);
    }
    MutableBytes memory = lane_memory_.Fit(part.bytes.size());
    for (int i = 0; i < policy_.data_units; ++i) {
      const std::uint64_t begin = ec::InternalBlockBytes(policy_, part.offset, i);
      lanes[i] = {begin, memory.first(ec::InternalBlockBytes(policy_, part.end(), i) - begin)};
      memory = memory.subspan(lanes[i].bytes.size());
    }
    RETURN_IF_ERROR(fetcher_.Fill(lanes, horizon));
    for (const ec::CellRange& cell : cells) {
      CopyTo(lanes[cell.index].Part(cell.block_offset, cell.block_offset + cell.length),
             place_of(cell));
    }
    return {};
  }

  const std::shared_ptr<TransferContext> context_;
  const EcPolicy policy_;
  const std::uint64_t length_;
  const std::uint64_t window_bytes_;
  ReadAhead read_ahead_;
  StripeFetcher fetcher_;
  AlignedBuffer lane_memory_;  // Small cells arrive here, block by block.
  AlignedBuffer kept_memory_;
  Lane kept_;  // A range of the group's data, read ahead.
};

}  // namespace

Result<std::unique_ptr<GroupReader>> MakeGroupReader(std::shared_ptr<TransferContext> context,
                                                     const hadoop::LocatedBlock& group,
                                                     const EcPolicy& policy, ReadOptions options) {
  RETURN_IF_ERROR(ec::ValidatePolicy(policy));
  RETURN_IF_ERROR(CheckGroup(group, policy));
  return std::make_unique<WindowedGroupReader>(std::move(context), group, policy,
                                               std::move(options));
}

}  // namespace weft::client
