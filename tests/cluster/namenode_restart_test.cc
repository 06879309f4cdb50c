#include <thread>

#include "cluster/mini_cluster.h"
#include "common/bytes.h"
#include "support/pattern.h"
#include "support/results.h"

namespace weft::test {
namespace {

// Several rounds, since reconnecting goes wrong only at some moments.
constexpr int kRestartRounds = 6;

/// Writes a file after each outage of `victims`, then checks them all on a recovered NameNode.
void OutliveRestartsOf(const MiniCluster::Names& victims) {
  const MiniCluster cluster({.datanodes = 3, .journalnodes = 3});
  const auto path = [](int round) { return fmt::format("/round-{}", round); };
  for (int round = 0; round < kRestartRounds; ++round) {
    if (round % 2 == 0) {
      cluster.Kill(victims);
    } else {
      cluster.Stop(victims);
    }
    cluster.Start(victims);
    cluster.WriteFile(path(round), Pattern(1000, round));
  }
  cluster.Kill({"nn0"});
  cluster.Start({"nn0"});
  for (int round = 0; round < kRestartRounds; ++round) {
    EXPECT_EQ(Must(cluster.ReadFile(path(round))), Pattern(1000, round));
  }
}

TEST(Restarts, DataNodesAndJournalNodesRejoinTheNameNode) { OutliveRestartsOf({"nn0"}); }

TEST(Restarts, TheNameNodeWaitsOutAllJournalNodes) { OutliveRestartsOf({"jn0", "jn1", "jn2"}); }

TEST(Restarts, TheNameNodeAndAllJournalNodesReturnTogether) {
  OutliveRestartsOf({"nn0", "jn0", "jn1", "jn2"});
}

TEST(Restarts, AWriterThatMeetsAStartingNameNodeWaitsForIt) {
  const MiniCluster cluster({.datanodes = 3});
  cluster.WriteFile("/holds-safe-mode", "x");
  const std::string contents = Pattern(3 * kMiB);
  const auto file = Must(cluster.fs().Create("/f", {.block_bytes = kMiB}));
  cluster.Kill({"nn0"});
  std::jthread writer([&] {
    EXPECT_OK(file->Write(contents));
    EXPECT_OK(file->Close());
  });
  cluster.Start({"nn0"});
  writer.join();
  EXPECT_TRUE(Must(cluster.ReadFile("/f")) == contents);
}

}  // namespace
}  // namespace weft::test
