#pragma once

#include "cli/balancer/round.h"
#include "weft/mover.pb.h"

namespace weft::cli {

/// Holds one run at the active NameNode, through failovers, and prints its progress. `request` has
/// the paths and the terms. `on_granted` is called while the run may move data. The run has been
/// given back on return, unless no NameNode answers.
Result<BalancerEnding> HoldMoverRun(client::NameNode& name_node, proto::MoveRequest request,
                                    const std::function<void()>& on_granted);

}  // namespace weft::cli
