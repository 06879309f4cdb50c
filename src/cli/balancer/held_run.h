#pragma once

#include <cstdint>

#include "client/namenode.h"

// What `hdfs balancer` and `hdfs mover` share: each holds a run at the active NameNode by calling
// it again and again.
namespace weft::cli {

std::uint64_t NewRunId();

/// Calls through failovers, until there is an answer or the process is interrupted.
Result<void> AskAboutRun(client::NameNode& name_node, const client::Exchange& exchange);
/// The last call, which waits only briefly. Failing that, the lease lapses.
void GiveRunBack(client::NameNode& name_node, const client::Exchange& exchange);
/// Until the next call of a run that `began` then.
void PauseBetweenAsks(Instant began);

}  // namespace weft::cli
