#include "client/read/hedged_reader.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <vector>

#include "client/read/read_meter.h"
#include "client/transfer_context.h"
#include "common/copy.h"

namespace weft::client {
namespace {

/// A longer read is hedged in parts, which bounds what its requests hold.
constexpr std::size_t kMaxHedgedBytes = 4 * kMiB;

/// Several requests for the same bytes. Each reads into memory of its own and knows nothing of the
/// caller's, so a loser may end long after the read has returned. Thread-safe.
class Race {
 public:
  struct Answer {
    int runner = 0;
    AlignedBuffer bytes;
    ReadStatistics fetched{};
  };

  /// The context waits for its threads before it ends, so they must not be what keeps it alive.
  Race(TransferContext& context, hadoop::LocatedBlock block, bool use_domain_socket,
       std::uint64_t offset, std::size_t length)
      : context_(std::shared_ptr<void>(), &context),
        block_(std::move(block)),
        use_domain_socket_(use_domain_socket),
        offset_(offset),
        length_(length) {}

  /// Runner n reads from the replicas from the nth on, so the first fails only if all do.
  void Run(int runner) {
    hadoop::LocatedBlock block = block_;
    block.mutable_locs()->DeleteSubrange(0, runner);
    ReadMeter meter;
    const ReadOptions options{.on_corruption = std::bind_front(&Race::NoteCorruption, this),
                              .use_domain_socket = use_domain_socket_,
                              .meter = &meter,
                              .stop = stop_.get_token()};
    AlignedBuffer bytes(length_);
    const Result<void> read =
        MakeReplicaReader(context_, block, options)->Read(offset_, bytes.bytes().first(length_));
    if (!read && runner > 0) return;
    if (!stop_.request_stop()) return;
    const std::scoped_lock lock(mutex_);
    outcome_ =
        read ? Result<Answer>(Answer{runner, std::move(bytes), meter.total()}) : read.error();
    decided_.notify_all();
  }

  bool IsDecidedWithin(Duration patience) {
    std::unique_lock lock(mutex_);
    return decided_.wait_for(lock, patience, [this] { return outcome_.has_value(); });
  }

  /// Waits for the first answer, and reports the damage that was found until then.
  Result<Answer> Finish(const CorruptionHandler& on_corruption) {
    std::unique_lock lock(mutex_);
    decided_.wait(lock, [this] { return outcome_.has_value(); });
    const std::vector<hadoop::DatanodeInfo> corrupt = corrupt_;
    lock.unlock();
    for (const hadoop::DatanodeInfo& node : corrupt) {
      if (on_corruption) on_corruption(block_.b(), node);
    }
    return *std::move(outcome_);
  }

 private:
  void NoteCorruption(const hadoop::ExtendedBlock& /*block*/, const hadoop::DatanodeInfo& node) {
    const std::scoped_lock lock(mutex_);
    corrupt_.push_back(node);
  }

  const std::shared_ptr<TransferContext> context_;
  const hadoop::LocatedBlock block_;
  const bool use_domain_socket_;
  const std::uint64_t offset_;
  const std::size_t length_;
  std::stop_source stop_;  // Whoever requests the stop sets the outcome.
  std::mutex mutex_;       // Guards all below.
  std::condition_variable decided_;
  std::optional<Result<Answer>> outcome_;
  std::vector<hadoop::DatanodeInfo> corrupt_;
};

class HedgedReader final : public BlockReader {
 public:
  HedgedReader(std::shared_ptr<TransferContext> context, hadoop::LocatedBlock block,
               ReadOptions options)
      : context_(std::move(context)), block_(std::move(block)), options_(std::move(options)) {}

  Result<void> Read(std::uint64_t offset, MutableBytes into) override {
    for (std::size_t done = 0; done < into.size(); done += kMaxHedgedBytes) {
      RETURN_IF_ERROR(ReadPart(offset + done,
                               into.subspan(done, std::min(kMaxHedgedBytes, into.size() - done))));
    }
    return {};
  }

  /// Each read is a request of its own.
  void StartStreaming() override {}

 private:
  Result<void> ReadPart(std::uint64_t offset, MutableBytes into) {
    Hedging& hedging = *context_->hedging;
    PutSlowNodesLast();
    const auto race =
        std::make_shared<Race>(*context_, block_, options_.use_domain_socket, offset, into.size());
    Start(race, 0);
    for (int runner = 1; runner < block_.locs_size(); ++runner) {
      if (race->IsDecidedWithin(context_->settings.hedge_threshold)) break;
      ++hedging.hedges;
      Start(race, runner);
    }
    ASSIGN_OR_RETURN(const Race::Answer answer, race->Finish(options_.on_corruption));
    if (answer.runner > 0) ++hedging.wins;
    for (int loser = 0; loser < answer.runner; ++loser) {
      context_->slow_nodes.Strike(context_->AddressOf(block_.locs(loser)));
    }
    if (options_.meter) options_.meter->Add(answer.fetched);
    CopyTo(answer.bytes.bytes().first(into.size()), into);
    return {};
  }

  void Start(const std::shared_ptr<Race>& race, int runner) const {
    if (context_->hedging->threads.TrySubmit([race, runner] { race->Run(runner); })) return;
    ++context_->hedging->on_caller;
    race->Run(runner);
  }

  void PutSlowNodesLast() {
    // Read once, since other threads add to them.
    std::multimap<int, hadoop::DatanodeInfo> by_strikes;
    for (hadoop::DatanodeInfo& node : *block_.mutable_locs()) {
      const int strikes = context_->slow_nodes.strikes(context_->AddressOf(node));
      by_strikes.emplace(strikes, std::move(node));
    }
    block_.clear_locs();
    for (auto& [strikes, node] : by_strikes) *block_.add_locs() = std::move(node);
  }

  const std::shared_ptr<TransferContext> context_;
  hadoop::LocatedBlock block_;
  const ReadOptions options_;
};

}  // namespace

std::unique_ptr<BlockReader> MakeHedgedReader(std::shared_ptr<TransferContext> context,
                                              const hadoop::LocatedBlock& block,
                                              ReadOptions options) {
  return std::make_unique<HedgedReader>(std::move(context), block, std::move(options));
}

}  // namespace weft::client
