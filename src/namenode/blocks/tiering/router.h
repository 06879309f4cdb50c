#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "namenode/blocks/balance/survey.h"
#include "namenode/blocks/tiering/misfit.h"
#include "namenode/blocks/tiering/shifts.h"

namespace weft::namenode {

/// Finds the next moves of a block that does not match its policy, and begins them. A piece stays
/// on its DataNode if that has the right type of disk. For one thread at a time.
class Router {
 public:
  /// One DataNode's window for shifts, or for moves to and from other nodes.
  struct Lane {
    std::string uuid;
    bool shifts = false;

    auto operator<=>(const Lane&) const = default;
  };

  struct Verdict {
    enum Kind : std::uint8_t {
      kDone,      ///< It matches, is gone, or is being written.
      kBegun,     ///< So many `pieces` are moving.
      kQueued,    ///< Ask again once the `lane` is open.
      kDeferred,  ///< Repair or another move comes first.
      kHindered,  ///< It may be able to move later.
      kStuck,
    };

    Kind kind = kDone;
    int pieces = 0;
    Lane lane{};
    std::string why{};  ///< Of the last two.
  };

  Router(BlockParts& parts, const Repairer& repairer, Moves& moves, Shifts& shifts);

  /// Call before each slice of work; it surveys the cluster if that is due.
  void Refresh();
  void LookAgain() { next_survey_ = Instant::min(); }

  Result<Verdict> Route(BlockId row_id);
  bool IsOpen(const Lane& lane) const;

 private:
  struct Subject {
    BlockRow row;
    std::vector<ReplicaHolder> holders{};
  };
  struct Destination {
    std::size_t store = 0;
    const RosterDisk* disk = nullptr;
  };
  /// What came nearest, while no move has been found.
  struct Obstacles {
    std::optional<Lane> busy{};
    bool repair = false;
    bool absence = false;
  };

  std::optional<Verdict> Shift(const Subject& block, Misfit misfit);
  Verdict Move(const Subject& block, const Misfit& misfit);
  bool TryToMove(const Subject& block, const ReplicaHolder& piece, const TypeList& types,
                 Obstacles& obstacles);
  std::optional<std::size_t> StoreOf(const ReplicaHolder& piece) const;
  std::optional<Destination> ChooseTarget(const Subject& block, const ReplicaHolder& piece,
                                          const Spots& others, const TypeList& types,
                                          Obstacles& obstacles) const;
  bool IsAvailable(std::size_t store, Obstacles& obstacles) const;
  bool IsOpen(std::size_t store) const;

  BlockParts& parts_;
  const Repairer& repairer_;
  Moves& moves_;
  Shifts& shifts_;
  const proto::BalancingTerms terms_;
  StoreSurveyor surveyor_;

  std::optional<StoreSurvey> survey_;
  absl::flat_hash_map<std::string, std::vector<std::size_t>> stores_by_uuid_;
  std::array<std::vector<std::size_t>, hadoop::StorageType_ARRAYSIZE> stores_by_type_;
  Instant next_survey_ = Instant::min();
  Instant now_;  // Of this slice.
};

}  // namespace weft::namenode
