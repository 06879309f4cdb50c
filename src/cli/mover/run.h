#pragma once

#include "cli/balancer/round.h"
#include "weft/mover.pb.h"

namespace weft::cli {

/// Holds one run at the active NameNode, through failovers, and prints its progress. `request` has
/// the paths and the terms. The run has been given back on return, unless no NameNode answers.
Result<BalancerEnding> HoldMoverRun(client::NameNode& name_node, proto::MoveRequest request);

}  // namespace weft::cli
