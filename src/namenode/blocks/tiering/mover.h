#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "namenode/blocks/balance/moves.h"
#include "namenode/blocks/tiering/router.h"
#include "namenode/blocks/tiering/tiering.h"

namespace weft::namenode {

/// Keeps the blocks that passes have offered until each matches its storage policy. What a block
/// needs is judged afresh before each of its moves. Beyond Tiering, it is for the thread that also
/// decides repairs and deletions.
class Mover final : public Tiering {
 public:
  /// `wake` asks for a Step.
  Mover(BlockParts& parts, Repairer& repairer, Findings& findings, MoveRegister& all_moves,
        const std::function<void()>& wake);

  Result<void> Offer(const std::shared_ptr<TieringPass>& pass, const BlockRow& row,
                     std::uint32_t policy_id) override;
  std::size_t backlog() const override { return backlog_; }

  /// Does a slice of work; true if there may be more.
  bool Step();
  /// The next Step surveys the cluster, however soon it comes.
  void LookAgain();
  /// Drops all work, and breaks its passes off.
  void Forget();

 private:
  struct Charge {
    BlockId id;
    std::shared_ptr<TieringPass> pass;
    std::uint32_t failures = 0;
    std::optional<Instant> hindered_since{};
  };
  struct UnderWay {
    Charge charge;
    int pieces = 0;
    std::optional<Error> failure{};
  };

  void TakeOffers();
  /// Returns how much of the `budget` is left.
  int Serve(std::deque<Charge>& queue, const Router::Lane* lane, int budget);
  void Examine(Charge charge);
  void Hinder(Charge charge, const std::string& why);
  void Land(BlockId row_id, const Result<std::uint64_t>& moved);
  void Retry(Charge charge, const Error& failure);
  /// Counts the block under `outcome`, if that is not null.
  void Finish(const Charge& charge, std::uint64_t TieringPass::Tally::* outcome = nullptr,
              const std::string& trouble = {});

  BlockParts& parts_;
  Repairer& repairer_;
  const std::function<void()> wake_;
  std::atomic<std::size_t> backlog_ = 0;

  // Belong to the thread that steps. Each block of the backlog is offered, or in one of the four.
  Moves moves_;
  Shifts shifts_;
  std::optional<Router> router_;  // While there is a backlog.
  std::deque<Charge> ready_;
  std::map<Router::Lane, std::deque<Charge>> queued_;
  std::multimap<Instant, Charge> resting_;
  std::unordered_map<BlockId, UnderWay> under_way_;

  std::mutex mutex_;  // Guards offered_.
  std::vector<Charge> offered_;
};

}  // namespace weft::namenode
