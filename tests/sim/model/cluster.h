#pragma once

#include <deque>

#include "sim/model/name_node.h"
#include "sim/model/network.h"
#include "sim/model/oracle.h"

namespace weft::sim {

/// A formatted, started cluster under load: clients append, NameNodes flush, purge and copy
/// checkpoints. After each step, every NameNode with a lease answers a read.
class Cluster {
 public:
  struct Shape {
    std::size_t name_nodes = 0;
    std::size_t voters = 0;
    /// Unformatted JournalNodes, to be added.
    std::size_t spares = 0;
    bool embedded = false;
    /// Then a NameNode that falls behind needs a checkpoint.
    bool purges_past_laggards = false;
  };

  Cluster(World& world, const Shape& shape);

  World& world() { return world_; }
  const Shape& shape() const { return shape_; }
  JournalNodes& hosts() { return hosts_; }
  std::deque<NameNode>& name_nodes() { return name_nodes_; }
  Network& network() { return network_; }
  Roster& roster() { return oracle_.roster(); }

  /// The one with the newest epoch of those that think they are, or null.
  NameNode* Writer();
  /// The writer, if it is running and holds the lease.
  NameNode* Active();
  NameNode& AnyNameNode() { return name_nodes_[world_.Below(name_nodes_.size())]; }
  /// Gives the clock any rate that the lease's margin allows.
  void Drift(Process& process);
  void Isolate(const NameNode& node, Network::Way way, Duration span);

  /// Ends every fault.
  void Heal();
  /// A writer must commit a new edit, which every NameNode and every seat gets, and each seat must
  /// have a sound voter.
  void ExpectRecovery();

 private:
  void Format();
  void Work();
  void Write(NameNode& writer);
  void Checkpoint(NameNode& node);
  void Readdress();
  std::string_view Shortfall(TxId known);

  World& world_;
  const Shape shape_;
  const Position base_;
  JournalNodes hosts_;
  Network network_;
  Oracle oracle_;
  std::deque<NameNode> name_nodes_;

  const Duration pace_;
  const std::size_t flush_odds_;
  const std::size_t large_edit_odds_;
};

/// Faults of every kind at once, then recovery.
void RunStorm(World& world);
/// A writer must outlast what is harmless, and be replaced in time once it is lost.
void RunCalm(World& world);

}  // namespace weft::sim
