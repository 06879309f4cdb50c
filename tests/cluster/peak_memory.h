#pragma once

#include <fstream>
#include <string>

#include "cluster/mini_cluster.h"
#include "common/bytes.h"

namespace weft::test {

/// The most that a running daemon has had resident.
inline std::size_t PeakMemoryBytes(const MiniCluster& cluster, const std::string& daemon) {
  std::ifstream status(fmt::format("/proc/{}/status", cluster.local().Pid(daemon).value_or(0)));
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  std::size_t kibibytes = SIZE_MAX / kKiB;
  status >> kibibytes;
  return kibibytes * kKiB;
}

}  // namespace weft::test
