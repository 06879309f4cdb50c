#include <sys/resource.h>

#include <csignal>
#include <future>
#include <thread>

#include "cluster/client_fixture.h"
#include "common/bytes.h"
#include "common/fd.h"
#include "support/eventually.h"

namespace weft::test {
namespace {

class ClientWrite : public ClientFixture {
 protected:
  using ClientFixture::ClientFixture;

  /// Creates the file and writes the first `count` bytes of `data`.
  void Begin(std::string_view path, std::size_t count, const CreateOptions& options = {}) {
    out = Must(fs().Create(path, options));
    written = 0;
    Must(WriteUpTo(count));
  }

  Result<void> WriteUpTo(std::size_t end) {
    const std::size_t begin = std::exchange(written, end);
    return out->Write(std::string_view(data).substr(begin, end - begin));
  }

  Result<void> Finish() {
    RETURN_IF_ERROR(WriteUpTo(data.size()));
    return out->Close();
  }

  const std::string data = Pattern((2 * kGroup) + kStripe + 12345);
  std::unique_ptr<OutputStream> out;
  std::size_t written = 0;
};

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
  auto closing = std::async(std::launch::async, [&] { return out->Close(); });
  EXPECT_EQ(closing.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  cluster.Kill(victim);
  ASSERT_OK(closing.get());
  EXPECT_TRUE(Holds("/f", data.substr(0, written)));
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
  cluster.Kill(Holders("/f", {0, 1, 2}));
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
