#include <algorithm>

#include "client/block_reader.h"
#include "client/read/block_source.h"
#include "client/read/read_ahead.h"

namespace weft::client {
namespace {

/// The most that is read again when a replica fails.
constexpr std::size_t kReplicaStepBytes = kMiB;

class ReplicaReader final : public BlockReader {
 public:
  ReplicaReader(std::shared_ptr<TransferContext> context, const hadoop::LocatedBlock& block,
                ReadOptions options)
      : context_(std::move(context)),
        read_ahead_(options.stream_ahead),
        source_(*context_, block.b(), SourceTerms::From(options)),
        on_corruption_(std::move(options.on_corruption)) {
    for (const hadoop::DatanodeInfo& node : block.locs()) {
      source_.AddHolder(node, block.block_token());
    }
  }

  Result<void> Read(std::uint64_t offset, MutableBytes into) override {
    ASSIGN_OR_RETURN(const auto plan, read_ahead_.Next(offset, into.size(), source_.length()));
    for (std::size_t done = 0; done < into.size(); done += kReplicaStepBytes) {
      const MutableBytes step = into.subspan(done, std::min(kReplicaStepBytes, into.size() - done));
      RETURN_IF_ERROR(FetchFromAnyReplica({&source_, offset + done, step, plan.horizon}));
    }
    return {};
  }

  void StartStreaming() override {
    Fetch whole{.source = &source_, .horizon = source_.length()};
    if (source_.rank() == 0) BlockSource::RequestAll({&whole, 1});
  }

  std::optional<MappedBytes> Map(std::uint64_t offset, std::size_t length) override {
    return source_.Map(offset, length);
  }

 private:
  Result<void> FetchFromAnyReplica(Fetch fetch) {
    bool may_forgive = source_.has_failures();
    while (!fetch.succeeded) {
      if (source_.rank() != BlockSource::kUnusable) {
        BlockSource::FetchAll({&fetch, 1}, on_corruption_);
      } else if (std::exchange(may_forgive, false)) {
        source_.Forgive();
      } else {
        return Fail(Code::kBlockMissing, "no replica can be read of {}",
                    source_.DescribeFailures());
      }
    }
    return {};
  }

  const std::shared_ptr<TransferContext> context_;
  ReadAhead read_ahead_;
  BlockSource source_;
  const CorruptionHandler on_corruption_;
};

}  // namespace

std::unique_ptr<BlockReader> MakeReplicaReader(std::shared_ptr<TransferContext> context,
                                               const hadoop::LocatedBlock& block,
                                               ReadOptions options) {
  return std::make_unique<ReplicaReader>(std::move(context), block, std::move(options));
}

}  // namespace weft::client
