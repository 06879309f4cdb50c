#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

#include "balancer/cluster/rack_rule.h"
#include "namenode/blocks/balance/account.h"
#include "namenode/blocks/repair/assignments.h"

namespace weft::namenode {

class Repairer;

/// The most moves under way in all.
inline constexpr std::size_t kMaxMoves = 20'000;

using Spots = absl::InlinedVector<balancer::Spot, ec::kMaxWidth>;

inline balancer::Spot SpotOf(const RosterNode& node) { return {node.hello.uuid(), node.rack}; }

/// Where the block's pieces lie, but for `piece` and its `copy`, which may be null. Absent unless
/// all are certain, none is there twice, and the block is whole without the copy. What is left on
/// nodes that are gone or out of service is ignored.
std::optional<Spots> SpotsBeside(const BlockRow& row, std::span<const ReplicaHolder> holders,
                                 const ReplicaHolder& piece, const ReplicaHolder* copy,
                                 Instant now);

struct MoveTotals {
  std::uint64_t moved_bytes = 0;
  std::uint64_t moved_pieces = 0;
  std::uint64_t failed_moves = 0;
  std::uint64_t moving_bytes = 0;
  std::string last_failure;
};

class Moves;

/// Knows whose move a block is in, the balancer's or the mover's. For one thread at a time.
class MoveRegister {
 public:
  bool Has(BlockId row_id) const { return owners_.contains(row_id); }
  /// For the reclaimer, with each block that it examines. Returns the holder that a move has made
  /// superfluous, if the block is as safe without it as it was before.
  const ReplicaHolder* Review(BlockId row_id, const std::optional<BlockRow>& row,
                              std::span<const ReplicaHolder> holders);

 private:
  friend class Moves;

  std::unordered_map<BlockId, Moves*> owners_;
};

/// Hears how a block's move has ended: with the bytes that moved, or why none did.
using MoveListener = std::function<void(BlockId row_id, const Result<std::uint64_t>& moved)>;

/// Moves between DataNodes, one for a block at a time. The target makes a checked copy, which puts
/// the block in excess; this then only tells the reclaimer which piece it would rather see go. So a
/// move that is forgotten at any point leaves nothing but an excess piece. For one thread at a
/// time.
class Moves {
 public:
  struct Route {
    std::shared_ptr<StoreAccount> from;
    std::shared_ptr<StoreAccount> to;
    std::string disk_id;  ///< The target's.
  };

  /// `wake` asks for a Step.
  Moves(BlockParts& parts, const Repairer& repairer, Findings& findings, MoveRegister& all,
        std::function<void()> wake, MoveListener on_end = {})
      : parts_(parts),
        repairer_(repairer),
        findings_(findings),
        all_(all),
        on_end_(std::move(on_end)),
        copies_(parts, std::move(wake)) {}

  /// It leaves with the next Send.
  void Begin(BlockRow row, std::span<const ReplicaHolder> holders, const ReplicaHolder& piece,
             Route route);
  void Send();

  /// Takes the results of copies; true if there were any.
  bool Step();
  /// See MoveRegister.
  const ReplicaHolder* Review(BlockId row_id, const std::optional<BlockRow>& row,
                              std::span<const ReplicaHolder> holders);

  /// Those that have been copied go on.
  void CancelCopies();
  /// Drops all work.
  void Forget();

  /// Whether the block is in any move, also one of another's.
  bool Has(BlockId row_id) const { return all_.Has(row_id); }
  std::size_t size() const { return moves_.size(); }
  const MoveTotals& totals() const { return totals_; }

 private:
  using Copies = Assignments<std::monostate>;

  struct Move {
    BlockId piece;
    GenerationStamp stamp;
    std::uint64_t bytes = 0;
    Route route;
    NodeRef source;
    NodeRef target;
    const Copies::Assignment* copying = nullptr;  // Null once the copy is made.
    Instant deletion_due{};
    bool failed = false;  // Rather than given up.
  };
  using ByBlock = std::unordered_map<BlockId, Move>;

  void Land(const BlockRow& row, const Result<proto::TaskResult>& outcome);
  void Blame(Move& move, const Result<proto::TaskResult>& outcome);
  void GiveUpStranded();
  /// Leaves the block to repair and to the reclaimer's own rules.
  void GiveUp(ByBlock::iterator entry);
  void End(ByBlock::iterator entry, bool moved);

  BlockParts& parts_;
  const Repairer& repairer_;
  Findings& findings_;
  MoveRegister& all_;
  const MoveListener on_end_;
  Copies copies_;
  ByBlock moves_;
  std::set<std::shared_ptr<Registration>> senders_;
  MoveTotals totals_;
  Instant next_stranded_check_;
  Instant next_warning_;
};

}  // namespace weft::namenode
