#include <sys/resource.h>

#include <csignal>
#include <random>
#include <thread>

#include "cluster/client_write_fixture.h"
#include "common/bytes.h"
#include "common/fd.h"
#include "support/eventually.h"

namespace weft::test {
namespace {

class ImpatientClientWrite : public ClientWrite {
 protected:
  static constexpr std::chrono::seconds kTimeout{3};

  ImpatientClientWrite()
      : ClientWrite({{"dfs.client.socket-timeout", fmt::format("{}s", kTimeout.count())}}) {}
};

TEST_F(ClientWrite, EveryLengthAroundABoundaryComesBack) {
  for (const std::size_t boundary :
       {std::size_t{1}, std::size_t{512}, kMiB, kBlock, kStripe, kGroup}) {
    for (const std::size_t length : {boundary - 1, boundary, boundary + 1}) {
      for (const char* path : {"/plain", "/ec/striped"}) {
        const std::string_view contents = std::string_view(data).substr(length, length);
        cluster.WriteFile(path, contents, {.overwrite = true});
        EXPECT_TRUE(Holds(path, contents));
      }
    }
  }
}

TEST_F(ClientWrite, OddWritesFillBlocksOfOddSizes) {
  for (const auto& [path, extra] : {std::pair{"/plain", kKiB / 2}, {"/ec/striped", kMiB}}) {
    Begin(path, 1, {.block_bytes = kBlock + extra});
    while (written + 700'001 < data.size()) ASSERT_OK(WriteUpTo(written + 700'001));
    ASSERT_OK(Finish());
    EXPECT_TRUE(Holds(path, data));
  }
}

TEST_F(ClientWrite, AStripedFileOutlivesTwoNodesLostInMidGroup) {
  Begin("/ec/f", kStripe + 100);
  const std::uint64_t first_stamp = Must(fs().Locate("/ec/f")).at(0).generation_stamp;
  cluster.Kill(Holders("/ec/f", {0, 3}));
  ASSERT_OK(Finish());
  EXPECT_TRUE(Holds("/ec/f", data));
  EXPECT_GT(Must(fs().Locate("/ec/f")).at(0).generation_stamp, first_stamp);
}

TEST_F(ClientWrite, AStripedFileOutlivesTwoRecoveriesInOneGroupTheSecondAtClose) {
  Begin("/ec/f", kStripe, {.block_bytes = 8 * kBlock});
  const MiniCluster::Names victims = Holders("/ec/f", {2, 0});
  cluster.Kill({victims[0]});
  ASSERT_OK(WriteUpTo(data.size()));
  cluster.Kill({victims[1]});
  ASSERT_OK(out->Close());
  // Their short blocks must not pass for good ones.
  cluster.Start(victims);
  EXPECT_TRUE(Holds("/ec/f", data));
}

TEST_F(ClientWrite, AShortLastStripeOutlivesTheLossOfNodesThatItMissesOrReaches) {
  for (const std::size_t tail : {std::size_t{1}, kMiB + 1}) {
    for (const auto& [first, second] : {std::pair{0, 2}, {1, 3}}) {
      Begin("/ec/f", kStripe + tail, {.overwrite = true});
      const MiniCluster::Names victims = Holders("/ec/f", {first, second});
      cluster.Kill(victims);
      ASSERT_OK(out->Close());
      EXPECT_TRUE(Holds("/ec/f", data.substr(0, written)));
      Revive(victims);
      EXPECT_TRUE(Holds("/ec/f", data.substr(0, written)));
    }
  }
}

TEST_F(ClientWrite, TwoNodesMayDieAtAnyMoment) {
  const unsigned seed = std::random_device()();
  SCOPED_TRACE(fmt::format("seed {}", seed));
  std::mt19937 random(seed);
  for (int round = 0; round < 12; ++round) {
    const std::string path = fmt::format("{}/{}", round % 3 == 0 ? "" : "/ec", round);
    const std::string_view contents = std::string_view(data).substr(round, random() % (2 * kGroup));
    const Instant start = SystemClock().Now();
    cluster.WriteFile(path, contents);
    const Duration usual = SystemClock().Now() - start;

    MiniCluster::Names others = {"dn0", "dn1", "dn2", "dn3", "dn4"};
    std::ranges::shuffle(others, random);
    const MiniCluster::Names victims(others.begin() + 3, others.end());
    others.resize(1 + (random() % 2));
    std::vector<std::jthread> killers;
    for (const std::string& victim : victims) {
      killers.emplace_back([this, victim, delay = usual * (random() % 100) / 100] {
        std::this_thread::sleep_for(delay);
        cluster.Kill({victim});
      });
    }
    cluster.WriteFile(path, contents, {.overwrite = true});
    killers.clear();
    EXPECT_TRUE(Holds(path, contents));
    Revive(victims);

    // Drives the reader to whatever the victims came back with.
    cluster.Kill(others);
    const Result<std::string> read = cluster.ReadFile(path);
    EXPECT_TRUE(read ? *read == contents : read.error().code() == Code::kBlockMissing);
    Revive(others);
    EXPECT_TRUE(Holds(path, contents));
  }
}

TEST_F(ClientWrite, NodesThatAreDeadBeforeTheFirstByteAreWrittenAround) {
  cluster.Kill({"dn1", "dn3"});
  for (const std::string folder : {"/", "/ec/"}) {
    cluster.WriteFile(folder + "large", data);
    EXPECT_TRUE(Holds(folder + "large", data));
    cluster.WriteFile(folder + "small", "x");
    EXPECT_TRUE(Holds(folder + "small", "x"));
  }
}

TEST_F(ClientWrite, AThirdLossFailsTheStripedFileForGood) {
  Begin("/ec/f", kStripe);
  cluster.Kill(Holders("/ec/f", {0, 2, 4}));
  for (const char* part : {"writing /ec/f", "3 internal blocks", "block 0 (", "block 4 ("}) {
    EXPECT_FAILS(out->Close(), Code::kIo, part);
  }
  EXPECT_FAILS(out->Write("more"), Code::kIo, "3 internal blocks");
}

TEST_F(ClientWrite, AReplicatedFileCarriesOnWithWhicheverNodeSurvives) {
  for (const int survivor : {0, 1, 2}) {
    const std::string path = fmt::format("/f{}", survivor);
    Begin(path, kMiB + 7, {.block_bytes = 16 * kBlock});
    const MiniCluster::Names victims = Holders(path, {(survivor + 1) % 3, (survivor + 2) % 3});
    cluster.Kill({victims[0]});
    ASSERT_OK(WriteUpTo(data.size() - 10));
    cluster.Kill({victims[1]});
    ASSERT_OK(Finish());
    EXPECT_TRUE(Holds(path, data));
    cluster.Start(victims);
  }
}

TEST_F(ClientWrite, AReplicatedFileOutlivesANodeThatDiesWhileClosing) {
  Begin("/f", kMiB);
  ASSERT_TRUE(Eventually([&] { return Must(fs().Open("/f"))->length() == written; }));
  const MiniCluster::Names victim = Holders("/f", {1});
  cluster.Signal(victim[0], SIGSTOP);
  ASSERT_OK(CloseDespite([&] { cluster.Kill(victim); }));
  EXPECT_TRUE(Holds("/f", data.substr(0, written)));
}

TEST_F(ClientWrite, NodesLostAtTheLastPacketCountAgainstTheParity) {
  const auto close_without = [this](std::initializer_list<int> indices) {
    Begin("/ec/f", kStripe, {.overwrite = true});
    WriteToEveryNode();  // Gives them the time to acknowledge the stripe.
    const MiniCluster::Names victims = Holders("/ec/f", indices);
    for (const std::string& victim : victims) cluster.Signal(victim, SIGSTOP);
    Result<void> closed = CloseDespite([&] { cluster.Kill(victims); });
    Revive(victims);
    return closed;
  };
  EXPECT_FAILS(close_without({0, 1, 4}), Code::kIo, "3 internal blocks");
  ASSERT_OK(close_without({0, 1}));
  EXPECT_TRUE(Holds("/ec/f", data.substr(0, written)));
}

TEST_F(ClientWrite, ASecondNodeMayDieDuringTheRecoveryFromTheFirst) {
  for (const char* path : {"/ec/f", "/f"}) {
    Begin(path, kStripe + 1);
    const MiniCluster::Names victims = Holders(path, {0, 2});
    cluster.Kill({victims[0]});
    cluster.Signal("nn0", SIGSTOP);  // Holds the writer at its request for a new stamp.
    ASSERT_OK(CloseDespite([&] {
      cluster.Kill({victims[1]});
      cluster.Signal("nn0", SIGCONT);
    }));
    EXPECT_TRUE(Holds(path, data.substr(0, written)));
    Revive(victims);
  }
}

TEST_F(ClientWrite, AStripedFileGoesBackToARestartedNodeThatItCannotDoWithout) {
  Begin("/ec/f", kStripe);
  const MiniCluster::Names victim = Holders("/ec/f", {1});
  cluster.Kill(victim);
  Revive(victim);
  ASSERT_OK(Finish());
  EXPECT_TRUE(Eventually([&] { return Must(fs().Locate("/ec/f")).at(2).replicas.size() == 5; }));
  EXPECT_TRUE(Holds("/ec/f", data));
}

TEST_F(ClientWrite, RunningOutOfDescriptorsIsAnErrorAndNotALossOfParity) {
  Begin("/ec/f", 0);
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
  std::array<Fd, 4> room;
  for (Fd& fd : room) fd = Fd(dup(STDERR_FILENO));
  const rlimit tight{static_cast<rlim_t>(room.back().get()) + 1, usual.rlim_max};
  room = {};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &tight), 0);
  const Result<void> outcome = Finish();
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
  EXPECT_FAILS(outcome, Code::kIo, "Too many open files");
}

TEST_F(ClientWrite, AReplicatedFileFailsWhenItsLastNodeDoes) {
  Begin("/f", kMiB);
  cluster.Kill(Writing());
  EXPECT_FAILS(Finish(), Code::kUnreachable, "writing /f: every DataNode of blk_");
}

TEST_F(ClientWrite, AWriterOutlivesItsFilesRenameAndARestartOfTheNameNode) {
  Begin("/ec/f", kStripe + 1);
  ASSERT_OK(fs().Rename("/ec/f", "/ec/g"));
  cluster.Kill({"nn0"});
  cluster.Start({"nn0"});
  ASSERT_OK(Finish());
  EXPECT_TRUE(Holds("/ec/g", data));
}

TEST_F(ClientWrite, AWriterWaitsForANameNodeThatAnotherCallHasGivenUpOn) {
  const FileSystem client = cluster.Connect({{"weft.client.namenode.retry-window", "4s"}});
  out = Must(client.Create("/ec/f"));
  ASSERT_OK(WriteUpTo(data.size()));
  cluster.Kill({"nn0"});
  EXPECT_FAILS(client.Stat("/"), Code::kUnreachable, "cannot reach the NameNode");
  ASSERT_OK(CloseDespite([&] { cluster.Start({"nn0"}); }));
  EXPECT_TRUE(Holds("/ec/f", data));
}

TEST_F(ClientWrite, AReaderSeesWhatAReplicatedWriterHasHadAcknowledged) {
  Begin("/f", kBlock + kMiB);
  ASSERT_TRUE(Eventually([&] { return Must(fs().Open("/f"))->length() == written; }));
  EXPECT_TRUE(Holds("/f", data.substr(0, written)));
  EXPECT_FAILS(fs().Checksum("/f"), Code::kIo, "still being written");
}

TEST_F(ClientWrite, AReaderSeesAStripedWritersFinishedGroups) {
  Begin("/ec/f", kGroup + kStripe);
  EXPECT_TRUE(Holds("/ec/f", data.substr(0, kGroup)));
}

TEST_F(ImpatientClientWrite, AStuckNodeCostsAStripedFileOnlyItsOwnBlock) {
  Begin("/ec/f", kStripe);
  const MiniCluster::Names victims = Holders("/ec/f", {1, 2});
  cluster.Signal(victims[0], SIGSTOP);
  ASSERT_OK(Finish());
  cluster.Kill(victims);
  EXPECT_TRUE(Holds("/ec/f", data));
}

TEST_F(ImpatientClientWrite, IdleWritersKeepTheirDataNodes) {
  Begin("/ec/f", kStripe);
  const auto replicated = Must(fs().Create("/f", {.replication = 1}));
  ASSERT_OK(replicated->Write(data.substr(0, kMiB)));
  // The passing of time is what is tested.
  std::this_thread::sleep_for(kTimeout * 1.5);
  EXPECT_OK(Finish());
  EXPECT_OK(replicated->Close());
}

}  // namespace
}  // namespace weft::test
