#include "cluster/client_write_fixture.h"

namespace weft::test {
namespace {

using ClientFlush = ClientWrite;

std::string ReadOn(InputStream& in) {
  std::string bytes(in.length() - in.Tell(), '\0');
  Must(in.Read(AsMutableBytes(bytes)));
  return bytes;
}

TEST_F(ClientFlush, NewReadersAndFollowersSeeEveryFlushedByte) {
  for (const bool sync : {false, true}) {
    Begin("/f", 0, {.overwrite = true});
    const auto follower = Must(fs().Open("/f"));
    std::string followed;
    for (const std::size_t end : {0UL, 1UL, 1UL, 511UL, 512UL, 513UL, 300'000UL, kBlock - 1, kBlock,
                                  kBlock, kBlock + 1, (4 * kBlock) + 5}) {
      ASSERT_OK(WriteUpTo(end));
      ASSERT_OK(sync ? out->Sync() : out->Flush());
      EXPECT_TRUE(HoldsWritten("/f"));
      ASSERT_OK(follower->Refresh());
      EXPECT_TRUE(follower->growing());
      followed += ReadOn(*follower);
      EXPECT_EQ(followed.size(), end);
    }
    ASSERT_OK(Finish());
    ASSERT_OK(follower->Refresh());
    EXPECT_FALSE(follower->growing());
    EXPECT_TRUE(followed + ReadOn(*follower) == data);
    EXPECT_FAILS(out->Flush(), Code::kInvalidArgument, "closed");
  }
}

TEST_F(ClientFlush, AFollowerKeepsUpWithAWriterOnAnotherThread) {
  Begin("/f", 0, {.block_bytes = kMiB});
  const auto follower = Must(cluster.Connect({{"dfs.client.read.prefetch.size", "1"}}).Open("/f"));
  auto writing = std::async(std::launch::async, [this]() -> Result<void> {
    while (written < 3 * kMiB) RETURN_IF_ERROR(FlushUpTo(written + 3001));
    return Finish();
  });
  std::string followed;
  while (follower->growing()) {
    ASSERT_OK(follower->Refresh());
    followed += ReadOn(*follower);
  }
  ASSERT_OK(writing.get());
  EXPECT_TRUE(followed == data);
}

TEST_F(ClientFlush, AFollowerNoticesAFileThatIsReplacedOrCut) {
  cluster.WriteFile("/f", data.substr(0, 1000));
  const auto follower = Must(fs().Open("/f"));
  ASSERT_OK(fs().Truncate("/f", 10));
  ASSERT_TRUE(Eventually([&] { return Must(fs().IsFileClosed("/f")); }));
  EXPECT_FAILS(follower->Refresh(), Code::kIo, "cut short");
  cluster.WriteFile("/f", data, {.overwrite = true});
  EXPECT_FAILS(follower->Refresh(), Code::kNotFound, "replaced");
  EXPECT_EQ(follower->length(), 1000);
}

TEST_F(ClientFlush, SyncCanTellTheNameNodeTheLength) {
  Begin("/f", 0);
  for (const std::size_t end : {0UL, 10UL, 20UL, kBlock, kBlock + 1, kBlock + 2}) {
    ASSERT_OK(FlushUpTo(end));
    ASSERT_OK(out->Sync({.update_length = true}));
    EXPECT_EQ(Must(fs().Stat("/f")).length, end);
    EXPECT_EQ(out->Tell(), end);
  }
}

TEST_F(ClientFlush, FlushedBytesOutliveTheWriterAndEveryDaemon) {
  Begin("/f", 0);
  ASSERT_OK(FlushUpTo(kBlock + 10));
  ASSERT_OK(FlushUpTo(kBlock + 1000));
  cluster.Kill(cluster.daemons());
  out.reset();
  cluster.Start(cluster.daemons());
  EXPECT_TRUE(HoldsWritten("/f"));
}

TEST_F(ClientFlush, AStripedStreamRefusesAndGoesOn) {
  Begin("/ec/f", kStripe + 1);
  EXPECT_FAILS(out->Flush(), Code::kUnsupported, "/ec/f is erasure-coded");
  EXPECT_FAILS(out->Sync(), Code::kUnsupported, "/ec/f is erasure-coded");
  ASSERT_OK(Finish());
  EXPECT_TRUE(Holds("/ec/f", data));
}

TEST_F(ClientFlush, AWriterWhoseLeaseIsRecoveredIsToldSo) {
  for (const FileSystem& rescuer : {fs(), cluster.Connect()}) {
    for (const int replication : {1, 3}) {
      Begin("/f", 0, {.overwrite = true, .replication = replication});
      ASSERT_OK(FlushUpTo(1000));
      ASSERT_TRUE(Must(rescuer.RecoverLease("/f")));
      EXPECT_FAILS(FlushUpTo(2000), Code::kLeaseExpired,
                   "writing /f: this writer has lost its lease");
      EXPECT_FAILS(out->Close(), Code::kLeaseExpired, "lost its lease");
      EXPECT_TRUE(Holds("/f", data.substr(0, 1000)));
    }
  }
  Begin("/ec/f", kStripe);
  ASSERT_TRUE(Must(cluster.Connect().RecoverLease("/ec/f")));
  EXPECT_FAILS(Finish(), Code::kLeaseExpired, "lost its lease");
}

TEST_F(ClientFlush, AWriterWhoseFileIsDeletedIsToldSo) {
  Begin("/f", 1000);
  ASSERT_OK(fs().Delete("/f"));
  EXPECT_FAILS(out->Flush(), Code::kNotFound, "the file has been deleted");
}

}  // namespace
}  // namespace weft::test
