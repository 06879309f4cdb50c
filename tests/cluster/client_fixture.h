#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cluster/mini_cluster.h"
#include "support/pattern.h"
#include "support/results.h"

namespace weft::test {

/// Five DataNodes with 2 MiB blocks. Files under /ec are RS-3-2; others have three replicas.
class ClientFixture : public testing::Test {
 protected:
  static constexpr std::size_t kBlock = 2 << 20;
  static constexpr std::size_t kStripe = 3 << 20;
  static constexpr std::size_t kGroup = 3 * kBlock;

  explicit ClientFixture(MiniCluster::Settings settings = {});

  const FileSystem& fs() const { return cluster.fs(); }

  /// The DataNodes at these indices of the file's last group, or places in its last block's list.
  MiniCluster::Names Holders(std::string_view path, std::initializer_list<int> indices) const;
  testing::AssertionResult Holds(std::string_view path, std::string_view contents) const;

  const MiniCluster cluster;
};

}  // namespace weft::test
