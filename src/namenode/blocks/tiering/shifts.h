#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "namenode/blocks/balance/moves.h"

namespace weft::namenode {

/// Moves between two disks of one DataNode. The DataNode does all of one by itself, and the block
/// stays on the same nodes, so all its pieces may shift at once and a shift that is forgotten
/// leaves nothing to do. For one thread at a time.
class Shifts {
 public:
  /// `wake` asks for a Step. `on_end` hears of each piece.
  Shifts(BlockParts& parts, std::function<void()> wake, MoveListener on_end)
      : parts_(parts), on_end_(std::move(on_end)), tasks_(parts, std::move(wake)) {}

  /// Whether the node has few enough in hand for another.
  bool IsOpen(const std::string& uuid) const;
  /// It leaves with the next Send, in one task with other small ones between the same disks.
  void Begin(const BlockRow& row, const ReplicaHolder& piece, const RosterDisk& to);
  void Send();

  /// Takes the results of tasks; true if there were any.
  bool Step();
  /// Drops all work.
  void Forget();

 private:
  struct Piece {
    BlockId id;
    std::uint64_t bytes = 0;
  };
  struct Batch {
    DiskNumber to;
    std::vector<Piece> pieces;
  };
  using Tasks = Assignments<Batch>;
  struct Gathering {
    Tasks::Assignment assignment;
    proto::Task task{};
    std::uint64_t bytes = 0;
  };

  void Queue(Gathering gathering);
  Result<std::uint64_t> OutcomeOf(const Piece& piece, const Tasks::Assignment& task,
                                  const Result<proto::TaskResult>& result) const;

  BlockParts& parts_;
  const MoveListener on_end_;
  Tasks tasks_;
  std::map<std::pair<DiskNumber, DiskNumber>, Gathering> gathering_;
  std::set<std::shared_ptr<Registration>> senders_;
  absl::flat_hash_map<std::string, int> weights_;  // By uuid; see Loads.
};

}  // namespace weft::namenode
