#include <csignal>
#include <random>
#include <thread>

#include "cluster/client_fixture.h"
#include "cluster/rot.h"
#include "ec/checksum.h"
#include "support/eventually.h"

namespace weft::test {
namespace {

class ClientRead : public ClientFixture {
 protected:
  static constexpr std::array<const char*, 2> kPaths = {"/plain", "/ec/striped"};

  ClientRead() {
    for (const char* path : kPaths) cluster.WriteFile(path, data);
  }

  /// Damages every copy, on one DataNode's disks, of the bytes at `offset` in `data`.
  void Rot(const std::string& node, std::size_t offset) const {
    ASSERT_GT(RotUnder(cluster.HomeOf(node), data.substr(offset, 32)), 0);
  }

  void ExpectRandomRangesRight(InputStream& in, unsigned seed) const {
    std::mt19937 random(seed);
    std::vector<std::string> parts(12);
    std::vector<ReadRange> ranges;
    for (std::string& part : parts) {
      part.resize(random() % kBlock);
      ranges.push_back({random() % (data.size() - part.size()), AsMutableBytes(part)});
    }
    ASSERT_OK(in.ReadVectored(ranges));
    for (const ReadRange& range : ranges) {
      EXPECT_TRUE(AsText(range.into) == data.substr(range.offset, range.into.size()));
    }
  }

  const std::string data = Pattern((2 * kGroup) + kStripe + 1000);
};

TEST_F(ClientRead, SeeksAndPositionalReadsAgreeWithTheFile) {
  const FileSystem frugal = cluster.Connect({{"dfs.client.read.prefetch.size", "1"}});
  for (const char* path : kPaths) {
    const auto in = Must(frugal.Open(path));
    std::string part(100, '?');
    for (const std::size_t offset : {kGroup - 50, std::size_t{3}, data.size() - 100}) {
      ASSERT_OK(in->Seek(offset));
      EXPECT_EQ(Must(in->ReadAt(data.size() - 7, AsMutableBytes(part))), 7);
      EXPECT_EQ(Must(in->Read(AsMutableBytes(part))), 100);
      EXPECT_EQ(part, data.substr(offset, 100));
      EXPECT_EQ(in->Tell(), offset + 100);
    }
    EXPECT_EQ(Must(in->Read(AsMutableBytes(part))), 0);
    EXPECT_FAILS(in->Seek(data.size() + 1), Code::kInvalidArgument, path);
    const ReadRange too_far{data.size() - 99, AsMutableBytes(part)};
    EXPECT_FAILS(in->ReadVectored({&too_far, 1}), Code::kInvalidArgument, path);
  }
}

TEST_F(ClientRead, ThreadsShareAStreamWhileTwoNodesDie) {
  const auto plain = Must(fs().Open(kPaths[0]));
  const auto striped = Must(fs().Open(kPaths[1]));
  std::array<std::jthread, 6> readers;
  for (unsigned seed = 0; seed < readers.size(); ++seed) {
    readers[seed] =
        std::jthread([&, seed] { ExpectRandomRangesRight(seed < 2 ? *plain : *striped, seed); });
  }
  cluster.Kill({"dn0", "dn4"});
  ExpectRandomRangesRight(*striped, 6);
  for (const char* path : kPaths) EXPECT_TRUE(Holds(path, data));
}

TEST_F(ClientRead, AThirdLossFailsByNameAndTheStreamWorksOnceANodeIsBack) {
  const auto in = Must(fs().Open("/ec/striped"));
  const std::int64_t group = Must(fs().Locate("/ec/striped")).at(0).block_id;
  cluster.Kill({"dn0", "dn1", "dn2"});
  std::string all(data.size(), '?');
  const Result<std::size_t> read = in->Read(AsMutableBytes(all));
  EXPECT_FAILS(read, Code::kBlockMissing, "reading /ec/striped: 3 internal blocks");
  EXPECT_FAILS(read, Code::kBlockMissing, fmt::format("blk_{}", group / 1000));
  cluster.Start({"dn1"});
  ASSERT_TRUE(Eventually([&] { return in->Read(AsMutableBytes(all)).ok(); }));
  EXPECT_TRUE(all == data);
}

TEST_F(ClientRead, FrozenNodesAreNotWaitedOut) {
  const FileSystem patient = cluster.Connect({{"dfs.client.socket-timeout", "1h"}});
  for (const std::string& node : Holders("/ec/striped", {0, 1})) cluster.Signal(node, SIGSTOP);
  for (const char* path : kPaths) ExpectRandomRangesRight(*Must(patient.Open(path)), 1);
}

// HDFS-16538.
TEST_F(ClientRead, RottenDataBlocksAreDecodedAroundAndReported) {
  const MiniCluster::Names holders = Holders("/ec/striped", {0, 1});
  Rot(holders[0], (2 * kGroup) + 5);
  Rot(holders[1], (2 * kGroup) + kMiB + 70'000);
  Must(fs().admin().SafeMode(SafeModeAction::kEnter));  // Or repair would clear the count.
  EXPECT_TRUE(Holds("/ec/striped", data));
  EXPECT_TRUE(Eventually([&] { return Must(fs().admin().GetBlockGroupStats()).corrupt == 1; }));
}

TEST_F(ClientRead, RottenReplicasNeverYieldTheirBytes) {
  for (const std::string& node : Holders("/plain", {0, 1, 2})) Rot(node, data.size() - 40);
  EXPECT_FAILS(cluster.ReadFile("/plain"), Code::kBlockMissing, "checksum mismatch");
}

TEST_F(ClientRead, AFileReplacedInMidReadIsNeverMixedWithItsSuccessor) {
  const auto in = Must(cluster.Connect({{"dfs.client.read.prefetch.size", "1"}}).Open("/plain"));
  cluster.WriteFile("/plain", Pattern(data.size(), 2), {.overwrite = true});
  std::string part(10, '?');
  EXPECT_FAILS(in->ReadAt(2 * kBlock, AsMutableBytes(part)), Code::kNotFound, "replaced");
}

TEST_F(ClientRead, TheCompositeChecksumIsTheCrcOfTheBytesInAnyLayout) {
  FileChecksum expected{.algorithm = "COMPOSITE-CRC32C"};
  AppendBigEndian(ec::Crc32c(AsBytes(data)), expected.bytes);
  const auto md5 = Must(fs().Checksum("/ec/striped"));
  cluster.Kill(Holders("/ec/striped", {0, 2}));
  for (const char* path : kPaths) {
    EXPECT_EQ(Must(fs().Checksum(path, ChecksumMode::kCompositeCrc)), expected);
  }
  EXPECT_EQ(Must(fs().Checksum("/ec/striped")), md5);
  EXPECT_EQ(Must(fs().Checksum("/plain"))->algorithm, "MD5-of-4096MD5-of-512CRC32C");
}

}  // namespace
}  // namespace weft::test
