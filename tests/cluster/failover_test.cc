// What clients see when the active NameNode changes.

#include <csignal>
#include <future>

#include "cluster/ha_calls.h"
#include "common/bytes.h"
#include "support/eventually.h"
#include "support/pattern.h"
#include "support/results.h"

namespace weft::test {
namespace {

using Names = MiniCluster::Names;

TEST(Failover, AnyTwoOfThreeNameNodesAndTwoOfFiveJournalNodesMayBeLost) {
  const MiniCluster cluster({.namenodes = 3, .datanodes = 1, .journalnodes = 5});
  const Names journal = cluster.DaemonsOf("jn");
  std::size_t round = 0;
  for (std::size_t first = 0; first < journal.size(); ++first) {
    for (std::size_t second = first + 1; second < journal.size(); ++second, ++round) {
      Names lost = cluster.NameNodesBut(fmt::format("nn{}", round % 3));
      lost.insert(lost.end(), {journal[first], journal[second]});
      SCOPED_TRACE(fmt::format("without {}", fmt::join(lost, " ")));
      cluster.Kill(lost);
      cluster.WriteFile(fmt::format("/{}", round), Pattern(100, round));
      for (std::size_t earlier = 0; earlier <= round; ++earlier) {
        EXPECT_EQ(Must(cluster.ReadFile(fmt::format("/{}", earlier))), Pattern(100, earlier));
      }
      cluster.Start(lost);
    }
  }
  EXPECT_OK(AwaitEqualDigests(cluster));
}

TEST(Failover, TheLastOfFiveNameNodesServes) {
  const MiniCluster cluster({.namenodes = 5, .datanodes = 0, .journalnodes = 3});
  for (int lost = 0; lost < 4; ++lost) {
    ASSERT_OK(cluster.fs().Mkdirs(fmt::format("/{}", lost)));
    cluster.Kill({cluster.Active()});
  }
  EXPECT_EQ(Must(cluster.fs().List("/")).size(), 4);
}

TEST(Failover, OpenWritersCarryOn) {
  const MiniCluster cluster({.namenodes = 2, .datanodes = 5, .journalnodes = 3});
  Must(cluster.fs().admin().EnableEcPolicy("RS-3-2-1024k"));
  // Each piece ends inside a block, and needs a new block or group.
  constexpr std::size_t kPieceBytes = (3 * kMiB) + 12'345;
  const std::string contents = Pattern(4 * kPieceBytes);
  const auto replicated = Must(cluster.fs().Create("/replicated", {.block_bytes = kMiB}));
  const auto striped =
      Must(cluster.fs().Create("/striped", {.block_bytes = kMiB, .ec_policy = "RS-3-2-1024k"}));
  for (std::size_t piece = 0; piece < 4; ++piece) {
    ASSERT_OK(replicated->Write(contents.substr(piece * kPieceBytes, kPieceBytes)));
    ASSERT_OK(striped->Write(contents.substr(piece * kPieceBytes, kPieceBytes)));
    cluster.Start(cluster.DaemonsOf("nn"));
    const std::string active = cluster.Active();
    if (piece == 1) {
      ASSERT_OK(TransitionTo("Active", cluster, cluster.NameNodesBut(active).front()));
    } else {
      cluster.Kill({active});
    }
  }
  ASSERT_OK(replicated->Close());
  ASSERT_OK(striped->Close());
  cluster.Kill({"dn0", "dn1"});
  EXPECT_TRUE(Must(cluster.ReadFile("/replicated")) == contents);
  EXPECT_TRUE(Must(cluster.ReadFile("/striped")) == contents);
}

TEST(Failover, OurClientReadsFromAnObserverAlone) {
  const MiniCluster cluster({.namenodes = 2, .datanodes = 0, .journalnodes = 3});
  const std::string active = cluster.Active();
  ASSERT_OK(TransitionTo("Observer", cluster, cluster.NameNodesBut(active).front()));
  MiniCluster::Settings settings = ObserverReads(false);
  // On a busy host, one search may miss the observer.
  settings["dfs.client.failover.observer.probe.retry.period"] = "1ms";
  const FileSystem fs = cluster.Connect(settings);
  ASSERT_OK(fs.Mkdirs("/seen"));
  ASSERT_OK(fs.Msync());
  ASSERT_OK(fs.Stat("/seen"));
  cluster.Kill({active});
  EXPECT_OK(fs.Stat("/seen"));
}

class FailoverWithCuts : public testing::Test {
 protected:
  /// The active makes the change, but dies before its reply is out. Returns what the caller is told
  /// after its retry. `path` appears or disappears with the change.
  template <typename Change>
  auto LoseReplyTo(const std::string& path, Change change) {
    const std::string active = cluster_.Active();
    const Names others = cluster_.NameNodesBut(active);
    const bool existed = cluster_.fs().Stat(path).ok();
    EXPECT_OK(AwaitEqualDigests(cluster_));
    const std::uint64_t before = Must(cluster_.StateOf(others.front())).applied_txid();
    cluster_.network().Cut({active}, {kClients});
    auto outcome = std::async(std::launch::async, change);
    EXPECT_TRUE(
        Eventually([&] { return Must(cluster_.StateOf(others.front())).applied_txid() > before; }));
    cluster_.Kill({active});
    cluster_.network().Break(active, {kClients});
    cluster_.network().Heal(active);
    EXPECT_NE(cluster_.fs().Stat(path).ok(), existed);
    outcome.wait();
    cluster_.Start({active});
    return outcome.get();
  }

  /// Has another NameNode take over and delete `/gone`, which the old active has seen.
  void DeleteBehindTheBackOf(const std::string& old_active) const {
    const Names others = cluster_.NameNodesBut(old_active);
    const FileSystem fs = cluster_.Connect(
        {{"dfs.ha.namenodes.minicluster", fmt::format("{}", fmt::join(others, ","))}});
    Must(fs.Delete("/gone"));
  }

  const MiniCluster cluster_{{.namenodes = 3, .datanodes = 0, .journalnodes = 3}, Links::kRelayed};
};

TEST_F(FailoverWithCuts, AChangeWhoseReplyIsLostHappensOnce) {
  const FileSystem& fs = cluster_.fs();
  // Made a second time, each of these would fail.
  ASSERT_OK_AND_ASSIGN(const auto file, LoseReplyTo("/a", [&] { return fs.Create("/a"); }));
  EXPECT_OK(file->Close());
  EXPECT_OK(LoseReplyTo("/b", [&] { return fs.Rename("/a", "/b"); }));
  EXPECT_OK(LoseReplyTo("/b", [&] { return fs.Delete("/b"); }));
  EXPECT_TRUE(Must(fs.List("/")).empty());
}

TEST_F(FailoverWithCuts, AnActiveThatIsCutOffServesNothingStale) {
  Must(cluster_.fs().Mkdirs("/gone"));
  const std::string active = cluster_.Active();
  ASSERT_TRUE(Must(ExistsOn(cluster_, active, "/gone")));
  cluster_.network().Separate({active}, cluster_.DaemonsOf("jn"));
  DeleteBehindTheBackOf(active);
  EXPECT_FAILS(ExistsOn(cluster_, active, "/gone"), Code::kStandby, "");
  EXPECT_OK(cluster_.fs().Mkdirs("/after"));
  cluster_.network().Heal(active);
  EXPECT_OK(AwaitEqualDigests(cluster_));
}

TEST_F(FailoverWithCuts, AnActiveThatWakesAloneServesNothingStale) {
  Must(cluster_.fs().Mkdirs("/gone"));
  const std::string active = cluster_.Active();
  cluster_.Signal(active, SIGSTOP);
  // So nothing but its own clock can tell it.
  cluster_.network().Separate({active}, cluster_.daemons());
  DeleteBehindTheBackOf(active);
  auto exists = std::async(std::launch::async, [&] { return ExistsOn(cluster_, active, "/gone"); });
  cluster_.Signal(active, SIGCONT);
  EXPECT_NE(Must(cluster_.StateOf(active)).role(), proto::HaState::ACTIVE);
  cluster_.network().Heal(active);
  EXPECT_FAILS(exists.get(), Code::kStandby, "");
}

TEST_F(FailoverWithCuts, AnActiveThatCannotHearItsJournalGivesWay) {
  const std::string active = cluster_.Active();
  cluster_.network().Cut(cluster_.DaemonsOf("jn"), {active});
  // The JournalNodes store this edit, and go on hearing from the active.
  EXPECT_OK(cluster_.fs().Create("/once"));
  EXPECT_NE(cluster_.Active(), active);
  cluster_.network().Heal(active);
  EXPECT_OK(AwaitEqualDigests(cluster_));
}

TEST_F(FailoverWithCuts, AStandbyThatIsCutOffAndReturnsDeposesNobody) {
  const std::string active = cluster_.Active();
  const std::uint64_t epoch = Must(cluster_.StateOf(active)).epoch();
  const std::string standby = cluster_.NameNodesBut(active).front();
  cluster_.network().Separate({standby}, cluster_.daemons());
  EXPECT_TRUE(Eventually([&] { return !Must(cluster_.StateOf(standby)).fault().empty(); }));
  cluster_.network().Heal(standby);
  Must(cluster_.fs().Mkdirs("/after"));
  EXPECT_OK(AwaitEqualDigests(cluster_));
  EXPECT_EQ(Must(cluster_.StateOf(cluster_.Active())).epoch(), epoch);
}

TEST_F(FailoverWithCuts, AnObserverThatLagsGivesNoAnswerOlderThanTheClientHasSeen) {
  const std::string observer = cluster_.NameNodesBut(cluster_.Active()).front();
  ASSERT_OK(TransitionTo("Observer", cluster_, observer));
  const FileSystem fs = cluster_.Connect(ObserverReads(false));
  ASSERT_OK(fs.Mkdirs("/seen"));
  ASSERT_OK(fs.Stat("/seen"));
  cluster_.network().Separate({observer}, cluster_.DaemonsOf("jn"));
  ASSERT_OK(fs.Mkdirs("/unseen"));
  EXPECT_OK(fs.Stat("/unseen"));
}

}  // namespace
}  // namespace weft::test
