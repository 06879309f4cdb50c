// Files whose writers have gone, and files that are changed after they were closed.

#include <csignal>

#include "cluster/client_write_fixture.h"
#include "cluster/ha_calls.h"
#include "cluster/rot.h"

namespace weft::test {
namespace {

std::size_t HoldersOfLastBlock(const FileSystem& fs, std::string_view path) {
  const auto blocks = fs.Locate(path);
  return blocks && !blocks->empty() && !blocks->back().corrupt ? blocks->back().replicas.size() : 0;
}

class LeaseRecovery : public ClientWrite {
 protected:
  bool Recover(std::string_view path) const { return Must(rival.RecoverLease(path)); }
  bool ComesToHave(std::string_view path, std::size_t holders) const {
    return Eventually([&] { return HoldersOfLastBlock(fs(), path) == holders; });
  }

  /// A striped writer cannot flush, but has sent a stripe once it has taken several more.
  void WriteStripesAndDie(std::string_view path) {
    Begin(path, data.size(), {.block_bytes = 16 * kBlock});
    out.reset();
  }

  const FileSystem rival = cluster.Connect();
};

TEST_F(LeaseRecovery, OneCallKeepsAllThatWasFlushedAndFencesTheWriter) {
  for (const std::size_t length : {std::size_t{0}, std::size_t{777}, kBlock, kBlock + kMiB + 1}) {
    const std::string path = fmt::format("/{}", length);
    Begin(path, length);
    ASSERT_OK(out->Flush());
    EXPECT_TRUE(Recover(path));
    EXPECT_TRUE(Must(fs().IsFileClosed(path)));
    EXPECT_TRUE(HoldsWritten(path));

    EXPECT_FAILS(FlushUpTo(length + 10), Code::kLeaseExpired, "");
    EXPECT_TRUE(Holds(path, data.substr(0, length)));
  }
}

TEST_F(LeaseRecovery, ItGoesOnWithoutADeadAndAFrozenHolderWhoseReplicasAreThenReplaced) {
  Begin("/f", 300'000);
  ASSERT_OK(out->Flush());
  const MiniCluster::Names holders = Writing();
  out.reset();
  cluster.Kill({holders[0]});
  cluster.Signal(holders[1], SIGSTOP);
  EXPECT_TRUE(Recover("/f"));
  cluster.Signal(holders[1], SIGCONT);
  cluster.Start({holders[0]});

  ASSERT_TRUE(ComesToHave("/f", 3));
  cluster.Kill({holders[2]});
  EXPECT_TRUE(HoldsWritten("/f"));
}

TEST_F(LeaseRecovery, ItWaitsForHoldersThatAreAllDownAndOutlivesTheNameNode) {
  Begin("/f", 300'000);
  ASSERT_OK(out->Flush());
  const MiniCluster::Names holders = Writing();
  out.reset();
  cluster.Kill(holders);
  const auto edits = [&] { return Must(cluster.StateOf("nn0")).applied_txid(); };
  const std::uint64_t before = edits();
  auto recovery = std::async(std::launch::async, [&] { return rival.RecoverLease("/f"); });
  ASSERT_TRUE(Eventually([&] { return edits() > before; }));
  EXPECT_FALSE(Must(fs().IsFileClosed("/f")));
  cluster.Kill({"nn0"});

  cluster.Start(cluster.daemons());
  recovery.wait();
  ASSERT_TRUE(Eventually([&] { return Must(fs().IsFileClosed("/f")); }));
  EXPECT_TRUE(HoldsWritten("/f"));
}

TEST_F(LeaseRecovery, AnAppenderThatDiesLosesNeitherOldNorFlushedBytes) {
  BeginAppend("/f", 1000);
  out.reset();
  EXPECT_TRUE(Recover("/f"));
  EXPECT_TRUE(HoldsWritten("/f"));

  out = Must(fs().Append("/f"));
  ASSERT_OK(FlushUpTo(5000));
  out.reset();
  EXPECT_TRUE(Recover("/f"));
  EXPECT_TRUE(HoldsWritten("/f"));
}

TEST_F(LeaseRecovery, TheOldStreamStaysFencedWhenItsOwnClientAppends) {
  for (const std::size_t length : {0, 1000}) {
    Begin("/f", length, {.overwrite = true});
    ASSERT_OK(out->Flush());
    ASSERT_TRUE(Must(fs().RecoverLease("/f")));
    const std::unique_ptr<OutputStream> old = std::exchange(out, Must(fs().Append("/f")));
    ASSERT_OK(old->Write("from the old stream"));
    EXPECT_FAILS(old->Flush(), Code::kLeaseExpired, "lost its lease");
    ASSERT_OK(WriteUpTo(2000));
    ASSERT_OK(out->Close());
    EXPECT_TRUE(HoldsWritten("/f"));
  }
}

// Our writer allocates no group for so little. Java's does; see test_lease_recovery.py.
TEST_F(LeaseRecovery, AStripedFileWithLessThanAStripeClosesEmpty) {
  Begin("/ec/f", kMiB + 100);
  out.reset();
  EXPECT_TRUE(Recover("/ec/f"));
  EXPECT_TRUE(Holds("/ec/f", ""));
}

// HDFS-17094.
TEST_F(LeaseRecovery, AStripedFileKeepsWholeStripesWithoutItsFirstHolderAndIsMadeWhole) {
  WriteStripesAndDie("/ec/f");
  const MiniCluster::Names holders = Holders("/ec/f", {0, 1, 2});
  cluster.Kill({holders[0]});
  EXPECT_TRUE(Recover("/ec/f"));
  written = Must(fs().Stat("/ec/f")).length;
  EXPECT_GT(written, 0);
  EXPECT_EQ(written % kStripe, 0);
  EXPECT_TRUE(HoldsWritten("/ec/f"));

  cluster.Start({holders[0]});
  ASSERT_TRUE(ComesToHave("/ec/f", 5));
  cluster.Kill({holders[1], holders[2]});
  EXPECT_TRUE(HoldsWritten("/ec/f"));
}

TEST_F(LeaseRecovery, AFileIsTruncatedAtAnyLengthAndGrowsAgainFromThere) {
  Begin("/f", (2 * kBlock) + 5);
  ASSERT_OK(out->Close());
  for (const std::size_t length : {2 * kBlock, kBlock + 513, kBlock - 1, std::size_t{300'000},
                                   std::size_t{512}, std::size_t{1}, std::size_t{0}}) {
    EXPECT_TRUE(Must(fs().Truncate("/f", length)));
    written = length;
    EXPECT_TRUE(HoldsWritten("/f"));
    out = Must(fs().Append("/f"));
    ASSERT_OK(WriteUpTo(length + 700));
    ASSERT_OK(out->Close());
    EXPECT_TRUE(HoldsWritten("/f"));
  }
  // A copy counts only if it has the CRC that the NameNode has recorded.
  ASSERT_TRUE(Must(fs().Truncate("/f", written = 600)));
  ASSERT_OK(fs().SetReplication("/f", 5));
  EXPECT_TRUE(ComesToHave("/f", 5));
}

TEST_F(LeaseRecovery, AnOnlyReplicaIsCutInsideARottenChunkAndKeepsItsSoundOnes) {
  Begin("/f", 300'000, {.replication = 1});
  ASSERT_OK(out->Close());
  ASSERT_EQ(RotUnder(cluster.HomeOf(Holders("/f", {0})[0]), data.substr(5130, 64)), 1);
  EXPECT_TRUE(Must(fs().Truncate("/f", 5200)));

  const auto in = Must(fs().Open("/f"));
  EXPECT_EQ(in->length(), 5200);
  std::string sound(5120, '\0');
  ASSERT_OK(in->ReadAt(0, AsMutableBytes(sound)));
  EXPECT_TRUE(data.starts_with(sound));
  EXPECT_FAILS(in->ReadAt(5120, AsMutableBytes(sound)), Code::kBlockMissing, "/f");
}

TEST_F(LeaseRecovery, AHolderThatMissedATruncationNeverServesTheOldBytes) {
  Begin("/f", 5000);
  ASSERT_OK(out->Close());
  AwaitReports("/f");
  const MiniCluster::Names absent = Holders("/f", {0});
  cluster.Kill(absent);
  EXPECT_TRUE(Must(fs().Truncate("/f", 100)));
  const std::string tail = Pattern(4900, 2);
  out = Must(fs().Append("/f"));
  ASSERT_OK(out->Write(tail));
  ASSERT_OK(out->Close());

  Revive(absent);
  ASSERT_OK(fs().SetReplication("/f", 5));
  ASSERT_TRUE(ComesToHave("/f", 5));
  MiniCluster::Names others = cluster.DaemonsOf("dn");
  std::erase(others, absent[0]);
  cluster.Kill(others);
  EXPECT_TRUE(Holds("/f", data.substr(0, 100) + tail));
}

TEST_F(LeaseRecovery, ConcatenatedFilesReadAsOne) {
  for (const std::string directory : {"", "/ec"}) {
    const std::vector<std::string> sources{directory + "/b", directory + "/c"};
    cluster.WriteFile(directory + "/a", data.substr(0, 777));
    cluster.WriteFile(sources[0], data.substr(777, kGroup));
    cluster.WriteFile(sources[1], data.substr(777 + kGroup, kMiB));
    ASSERT_OK(fs().Concat(directory + "/a", sources));
    EXPECT_TRUE(Holds(directory + "/a", data.substr(0, 777 + kGroup + kMiB)));
  }
}

// HDFS-7203. Each appender writes what belongs at the length that it was told.
TEST_F(LeaseRecovery, RacingAppendersNeverWriteAtAStaleLength) {
  constexpr int kAppenders = 4;
  constexpr int kAppendsEach = 10;
  constexpr std::size_t kPiece = 333;
  cluster.WriteFile("/f", "");
  const auto append = [&](const FileSystem& client) {
    auto stream = client.Append("/f");
    if (!stream) {
      EXPECT_FAILS(stream, Code::kAlreadyBeingCreated, "");
      return false;
    }
    EXPECT_OK((*stream)->Write(data.substr((*stream)->Tell(), kPiece)));
    EXPECT_OK((*stream)->Close());
    return true;
  };
  {
    std::vector<std::jthread> appenders(kAppenders);
    for (std::jthread& appender : appenders) {
      appender = std::jthread([&, client = cluster.Connect()] {
        for (int i = 0; i < kAppendsEach; ++i)
          EXPECT_TRUE(Eventually([&] { return append(client); }));
      });
    }
  }
  EXPECT_TRUE(Holds("/f", data.substr(0, kAppenders * kAppendsEach * kPiece)));
}

// HDFS-17453 and HDFS-16987.
TEST(RewritingAcrossFailover, ReportsThatTrailManyAppendsMarkNoReplicaCorrupt) {
  const MiniCluster cluster({.namenodes = 2, .datanodes = 3, .journalnodes = 3}, Links::kRelayed);
  const std::string active = cluster.Active();
  const std::string standby = cluster.NameNodesBut(active).front();
  const std::string contents = Pattern(7000);
  cluster.WriteFile("/f", contents.substr(0, 1000));
  cluster.network().Cut(cluster.DaemonsOf("dn"), {standby});
  for (std::size_t length = 1000; length < contents.size(); length += 1000) {
    const auto out = Must(cluster.fs().Append("/f"));
    ASSERT_OK(out->Write(contents.substr(length, 1000)));
    ASSERT_OK(out->Close());
  }
  ASSERT_OK(AwaitEqualDigests(cluster));
  cluster.network().Heal(standby);
  cluster.Kill({active});

  EXPECT_TRUE(Eventually([&] { return HoldersOfLastBlock(cluster.fs(), "/f") == 3; }));
  EXPECT_EQ(Must(cluster.ReadFile("/f")), contents);
}

TEST(RewritingAcrossFailover, TheNextActiveFinishesATruncationAndAllNameNodesAgree) {
  const MiniCluster cluster({.namenodes = 2, .datanodes = 3, .journalnodes = 3}, Links::kRelayed);
  const std::string active = cluster.Active();
  const std::string contents = Pattern(7000);
  cluster.WriteFile("/f", contents);
  cluster.network().Cut({active}, cluster.DaemonsOf("dn"));
  const FileSystem client = cluster.Connect();
  auto truncation = std::async(std::launch::async, [&] { return client.Truncate("/f", 1234); });
  ASSERT_TRUE(Eventually([&] { return !Must(cluster.fs().IsFileClosed("/f")); }));
  EXPECT_EQ(Must(cluster.ReadFile("/f")), contents.substr(0, 1234));
  cluster.Kill({active});
  EXPECT_TRUE(Must(truncation.get()));

  // The deposed NameNode's tasks arrive now.
  cluster.network().Heal(active);
  cluster.Start({active});
  EXPECT_OK(AwaitEqualDigests(cluster));
  EXPECT_EQ(Must(cluster.ReadFile("/f")), contents.substr(0, 1234));
}

}  // namespace
}  // namespace weft::test
