#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cli/balancer/settings.h"
#include "client/namenode.h"

namespace weft::cli {

/// Hadoop's exit codes, as a shell sees them.
enum class BalancerExit : std::uint8_t {
  kLevel = 0,
  kNoPairs = 254,
  kNoProgress = 253,
  kFailed = 252,
  kMisused = 251,  ///< Only the mover's.
  kInterrupted = 250,
  kUpgrading = 249,
};

struct BalancerEnding {
  BalancerExit exit = BalancerExit::kLevel;
  std::string message;
};

/// Holds one run at the active NameNode, through failovers, and prints a row for each iteration.
/// `on_granted` is called once the run may move data. The run has been given back on return, unless
/// no NameNode answers.
Result<BalancerEnding> RunBalancerRound(client::NameNode& name_node, const std::string& uri,
                                        const BalancerSettings& settings,
                                        const std::function<void()>& on_granted);

/// The first column of Hadoop's table.
std::string BalancerTimeStamp();

}  // namespace weft::cli
