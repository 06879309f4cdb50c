#include "cluster/mini_cluster.h"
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

}  // namespace
}  // namespace weft::test
