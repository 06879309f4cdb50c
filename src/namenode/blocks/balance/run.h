#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "namenode/blocks/balance/moves.h"
#include "namenode/blocks/balance/survey.h"

namespace weft::namenode {

/// One run of the balancer: chooses pieces and their targets, in sweeps over the sources, so that
/// each DataNode always has its fill of moves. For one thread at a time.
class BalancingRun {
 public:
  BalancingRun(BlockParts& parts, const Repairer& repairer, Moves& moves,
               proto::BalancingTerms terms)
      : parts_(parts),
        repairer_(repairer),
        moves_(moves),
        terms_(std::move(terms)),
        surveyor_(parts, repairer, terms_) {}

  /// Does a slice of work; true if there may be more. `freed` says that copies have ended.
  Result<bool> Step(bool freed);
  /// The next Step surveys the cluster, however soon it comes.
  void LookAgain() { next_survey_ = Instant::min(); }

  /// These two are as of the last survey.
  proto::BalanceResponse::State state() const { return state_; }
  std::optional<std::uint64_t> left_bytes() const { return left_bytes_; }

 private:
  enum class Attempt : std::uint8_t { kBegun, kUnfit, kTargetsBusy };

  struct Candidate {
    std::size_t source = 0;
    const BlockRow& row;
    const ReplicaHolder& piece;
    const Spots& others;
  };
  struct Destination {
    std::size_t store = 0;
    const RosterDisk* disk = nullptr;
    bool open = false;
  };

  void TakeSurvey();
  proto::BalanceResponse::State Judge(bool any_hope) const;
  Result<void> TakeTurn(std::size_t source);
  bool CanGive(std::size_t source);
  bool IsOpen(std::size_t store) const;
  Result<Attempt> TryToMove(std::size_t source, BlockId piece_id);
  std::optional<Destination> ChooseTarget(const Candidate& candidate);

  BlockParts& parts_;
  const Repairer& repairer_;
  Moves& moves_;
  const proto::BalancingTerms terms_;
  StoreSurveyor surveyor_;

  std::optional<StoreSurvey> survey_;
  Instant next_survey_ = Instant::min();
  proto::BalanceResponse::State state_ = proto::BalanceResponse::WORKING;
  std::optional<std::uint64_t> left_bytes_;
  bool overfull_have_hope_ = false;

  std::optional<std::size_t> next_source_;  // Of the sweep under way.
  bool wants_sweep_ = false;
  Instant now_;             // Of this slice.
  std::size_t effort_ = 0;  // Spent in this slice.
};

}  // namespace weft::namenode
