#include <filesystem>

#include "cluster/mini_cluster.h"
#include "support/eventually.h"
#include "support/pattern.h"
#include "support/results.h"
#include "weft/admin.h"

namespace weft::test {
namespace {

class FailingDisk : public testing::Test {
 protected:
  static constexpr int kFiles = 40;

  static std::string PathOf(int file) { return fmt::format("/files/{}", file); }
  static std::string ContentsOf(int file) {
    return Pattern(file % 4 == 0 ? 300'000 : 1000, file + 1);
  }

  /// As when its file system is unmounted: the directory is there, and empty.
  void Lose(const std::string& node, int disk) const {
    const std::string path = fmt::format("{}/disk{}", cluster.HomeOf(node), disk);
    std::filesystem::rename(path, path + ".lost");
    std::filesystem::create_directory(path);
  }

  std::uint64_t CapacityOf(const std::string& node) const {
    const auto nodes = Must(cluster.fs().admin().ListDataNodes(DataNodeFilter::kLive));
    const auto report = std::ranges::find(nodes, cluster.AddressOf(node), &DataNodeReport::address);
    return report == nodes.end() ? 0 : report->capacity_bytes;
  }

  const MiniCluster cluster{{.datanodes = 2, .disks = 2, .settings = {{"dfs.replication", "2"}}}};
};

TEST_F(FailingDisk, ItsNodeServesOnAndItsBlocksAreRebuiltUntilNoDiskIsLeft) {
  for (int file = 0; file < kFiles; ++file) cluster.WriteFile(PathOf(file), ContentsOf(file));
  const std::uint64_t capacity = CapacityOf("dn0");
  Lose("dn0", 0);
  ASSERT_TRUE(Eventually([&] { return CapacityOf("dn0") == capacity / 2; }));
  cluster.WriteFile(PathOf(kFiles), ContentsOf(kFiles));

  // Only dn0's other disk can take the second replicas.
  for (int file = 0; file <= kFiles; ++file) {
    ASSERT_TRUE(Eventually([&] {
      return Must(cluster.fs().Locate(PathOf(file))).at(0).replicas.size() == 2;
    })) << file;
  }

  Lose("dn1", 0);
  Lose("dn1", 1);
  EXPECT_TRUE(Eventually([&] { return !cluster.Runs("dn1"); }));
  for (int file = 0; file <= kFiles; ++file) {
    EXPECT_TRUE(Must(cluster.ReadFile(PathOf(file))) == ContentsOf(file)) << file;
  }
}

}  // namespace
}  // namespace weft::test
