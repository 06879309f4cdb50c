#include "client/read/survey.h"

#include <algorithm>
#include <optional>

#include "client/read/block_source.h"
#include "client/striping.h"
#include "ec/codec.h"

namespace weft::client {
namespace {

class Surveyor {
 public:
  Surveyor(TransferContext& context, const SurveyOptions& options)
      : context_(context), options_(options) {}

  void Add(int index, const hadoop::ExtendedBlock& block, const hadoop::DatanodeInfo& node,
           const hadoop::Token& token) {
    copies_.push_back({index, BlockSource(context_, block, {.stop = options_.stop})});
    copies_.back().source.AddHolder(node, token);
    longest_ = std::max(longest_, block.num_bytes());
  }

  /// After the last Add. Does nothing if some data has no location.
  Result<void> AlsoEncode(const EcPolicy& policy, std::uint64_t group_bytes) {
    for (int index = 0; index < ec::NonEmptyDataBlocks(policy, group_bytes); ++index) {
      const auto first = std::ranges::find(copies_, index, &Copy::index);
      if (first == copies_.end()) return {};
      data_.push_back(&*first);
    }
    ASSIGN_OR_RETURN(encoder_, ec::Coder::ForEncoding(policy));
    data_units_ = policy.data_units;
    parity_crcs_.resize(policy.parity_units);
    return {};
  }

  Result<Survey> Run() {
    for (std::uint64_t offset = 0; offset < longest_; offset += options_.lane_bytes) {
      const std::size_t count = std::min<std::uint64_t>(options_.lane_bytes, longest_ - offset);
      const std::size_t fetched = FetchRound(offset, count);
      if (std::ranges::any_of(data_, &Copy::failed)) encoder_.reset();
      if (encoder_) Encode(count);
      if (options_.on_progress) RETURN_IF_ERROR(options_.on_progress(fetched));
    }
    Survey survey;
    for (const Copy& copy : copies_) {
      survey.crcs.push_back(copy.failed() ? copy.source.failures().front().error
                                          : Result<std::uint32_t>(copy.crc));
    }
    for (int i = 0; encoder_ && i < std::ssize(parity_crcs_); ++i) {
      survey.parity[data_units_ + i] = parity_crcs_[i];
    }
    return survey;
  }

 private:
  struct Copy {
    int index = 0;
    BlockSource source;
    AlignedBuffer lane{};
    std::uint32_t crc = 0;

    bool failed() const { return source.rank() == BlockSource::kUnusable; }
    std::size_t StoredOf(std::uint64_t offset, std::size_t count) const {
      return std::clamp(source.length(), offset, offset + count) - offset;
    }
  };

  /// Fills the lane of each copy that has not failed, padded with zeros. Returns the bytes read.
  std::size_t FetchRound(std::uint64_t offset, std::size_t count) {
    std::vector<Fetch> fetches;
    for (Copy& copy : copies_) {
      if (copy.failed()) continue;
      const MutableBytes lane = copy.lane.Fit(count);
      const std::size_t stored = copy.StoredOf(offset, count);
      std::ranges::fill(lane.subspan(stored), 0);
      if (stored > 0) {
        fetches.push_back({&copy.source, offset, lane.first(stored), copy.source.length()});
      }
    }
    while (!fetches.empty()) {
      BlockSource::FetchAll(fetches, {});
      std::erase_if(fetches, [](const Fetch& fetch) {
        return fetch.succeeded || fetch.source->rank() == BlockSource::kUnusable;
      });
    }
    std::size_t fetched = 0;
    for (Copy& copy : copies_) {
      if (copy.failed()) continue;
      const ByteView stored = copy.lane.bytes().first(copy.StoredOf(offset, count));
      copy.crc = ec::Crc32c(stored, copy.crc);
      fetched += stored.size();
    }
    return fetched;
  }

  void Encode(std::size_t count) {
    zeros_.resize(count);
    std::vector<const std::uint8_t*> data(data_units_, zeros_.data());
    for (const Copy* copy : data_) data[copy->index] = copy->lane.data();
    const MutableBytes memory = parity_memory_.Fit(count * parity_crcs_.size());
    std::vector<std::uint8_t*> parity(parity_crcs_.size());
    for (std::size_t i = 0; i < parity.size(); ++i) parity[i] = &memory[i * count];
    encoder_->Apply(data, parity, count);
    for (std::size_t i = 0; i < parity.size(); ++i) {
      parity_crcs_[i] = ec::Crc32c({parity[i], count}, parity_crcs_[i]);
    }
  }

  TransferContext& context_;
  const SurveyOptions& options_;
  std::vector<Copy> copies_;
  std::uint64_t longest_ = 0;

  std::optional<ec::Coder> encoder_;
  int data_units_ = 0;
  std::vector<const Copy*> data_;
  std::vector<std::uint8_t> zeros_;  // Stands for the data blocks that are empty.
  AlignedBuffer parity_memory_;
  std::vector<std::uint32_t> parity_crcs_;
};

}  // namespace

Result<Survey> SurveyGroup(TransferContext& context, const hadoop::LocatedBlock& group,
                           const EcPolicy& policy, const SurveyOptions& options) {
  RETURN_IF_ERROR(ec::ValidatePolicy(policy));
  RETURN_IF_ERROR(CheckGroup(group, policy));
  Surveyor surveyor(context, options);
  for (int at = 0; at < group.locs_size(); ++at) {
    const int index = IndexAt(group, at);
    surveyor.Add(index, InternalBlock(policy, group.b(), index), group.locs(at),
                 TokenAt(group, at));
  }
  RETURN_IF_ERROR(surveyor.AlsoEncode(policy, group.b().num_bytes()));
  return surveyor.Run();
}

Result<Survey> SurveyReplicas(TransferContext& context, const hadoop::LocatedBlock& block,
                              const SurveyOptions& options) {
  Surveyor surveyor(context, options);
  for (const hadoop::DatanodeInfo& node : block.locs()) {
    surveyor.Add(0, block.b(), node, block.block_token());
  }
  return surveyor.Run();
}

}  // namespace weft::client
