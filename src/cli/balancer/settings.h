#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/command.h"
#include "common/clock.h"
#include "common/result.h"
#include "weft/balancer.pb.h"

namespace weft::cli {

/// What the command line and the site files ask of `hdfs balancer`.
struct BalancerSettings {
  /// Reads the files of hosts, too. As in Hadoop, the case of an option does not matter.
  static Result<BalancerSettings> From(const Config& config, Arguments arguments);

  proto::BalancingTerms terms;
  /// Empty for all.
  std::vector<std::string> block_pools;
  /// How often a row of progress is printed.
  Duration iteration{};
  /// Negative if there is no limit.
  int idle_iterations = 5;
  bool as_service = false;
  Duration service_interval{};
  std::int64_t service_retries = 0;
};

}  // namespace weft::cli
