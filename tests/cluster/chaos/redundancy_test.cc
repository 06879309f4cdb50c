#include "cluster/chaos/redundancy.h"

#include "cluster/rot.h"
#include "support/eventually.h"
#include "support/pattern.h"

namespace weft::test::chaos {
namespace {

// The chaos test is worth what this check can find. Nothing here heals by itself.
TEST(RedundancyCheck, FindsLeaksRotAndLoss) {
  const MiniCluster cluster(
      {.datanodes = 3, .settings = {{"dfs.datanode.scan.period.hours", "-1"}}});
  Must(cluster.fs().admin().EnableEcPolicy("XOR-2-1-1024k"));
  const std::map<std::string, std::string> files = {{"/striped", Pattern((2 * kMiB) + 9, 1)},
                                                    {"/small", Pattern(1000, 2)}};
  cluster.WriteFile("/striped", files.at("/striped"), {.ec_policy = "XOR-2-1-1024k"});
  cluster.WriteFile("/small", files.at("/small"), {.replication = 3});
  ASSERT_OK(AwaitFullRedundancy(cluster, files));
  // A look may also fail because a disk changed while it was copied.
  const auto finds = [&](const std::map<std::string, std::string>& expected, const char* fault) {
    return Eventually([&] {
      const Result<void> verdict = CheckRedundancy(cluster, expected);
      return !verdict && verdict.error().message().find(fault) != std::string::npos;
    });
  };

  EXPECT_TRUE(finds({*files.find("/striped")}, "is leaked, stale or unfinished"));
  const std::string disk = cluster.HomeOf("dn2") + "/disk0";
  Must(ReplaceFile(LocalDisk(), disk + "/blocks/blk_7", "stray"));
  EXPECT_TRUE(finds(files, "blk_7 is leaked"));
  Must(LocalDisk().Remove(disk + "/blocks/blk_7"));

  ASSERT_EQ(RotUnder(disk + "/packs", files.at("/small").substr(500, 100)), 1);
  EXPECT_TRUE(finds(files, "of /small: "));
  int rotten = 0;
  for (const std::string& name : cluster.DaemonsOf("dn")) {
    rotten += RotUnder(cluster.HomeOf(name) + "/disk0/blocks", files.at("/striped").substr(0, 100));
  }
  ASSERT_EQ(rotten, 1);
  EXPECT_TRUE(finds(files, "of /striped: "));

  cluster.Kill({"dn0"});
  EXPECT_TRUE(finds(files, "and needs"));
}

}  // namespace
}  // namespace weft::test::chaos
