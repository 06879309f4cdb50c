#include "cluster/client_write_fixture.h"

namespace weft::test {
namespace {

using ClientAppend = ClientWrite;

TEST_F(ClientAppend, AFileGrowsAcrossEveryBoundary) {
  for (const char* path : {"/f", "/ec/f"}) {
    Begin(path, 0);
    for (const std::size_t end : {0UL, 1UL, 1UL, 511UL, 512UL, 513UL, 5000UL, kBlock - 1, kBlock,
                                  kBlock + 1, kGroup + kStripe + 7}) {
      ASSERT_OK(out->Close());
      out = Must(fs().Append(path));
      EXPECT_EQ(out->Tell(), written);
      EXPECT_TRUE(HoldsWritten(path));
      ASSERT_OK(WriteUpTo(end));
    }
    ASSERT_OK(Finish());
    EXPECT_TRUE(Holds(path, data));
  }
  EXPECT_EQ(Must(fs().Locate("/f")).size(), CeilDiv(data.size(), kBlock));
}

TEST_F(ClientAppend, FlushesInTheFirstChunkAreVisible) {
  BeginAppend("/f", 100);
  for (const std::size_t end : {100, 101, 200, 512, 513, 2000}) {
    ASSERT_OK(FlushUpTo(end));
    EXPECT_TRUE(HoldsWritten("/f"));
  }
  ASSERT_OK(Finish());
  EXPECT_TRUE(Holds("/f", data));
}

TEST_F(ClientAppend, ANewBlockLeavesTheLastAlone) {
  BeginAppend("/f", 100, {.new_block = true});
  ASSERT_OK(FlushUpTo(1000));
  ASSERT_OK(out->Close());
  EXPECT_EQ(Must(fs().Locate("/f")).at(1).offset, 100);
  out = Must(fs().Append("/f"));
  ASSERT_OK(Finish());
  EXPECT_TRUE(Holds("/f", data));
}

TEST_F(ClientAppend, TheAppendersChecksumsNeedNotBeTheFiles) {
  Begin("/f", 100);
  for (const auto& [type, chunk] :
       {std::pair{"CRC32", "512"}, {"NULL", "512"}, {"CRC32C", "3000"}}) {
    ASSERT_OK(out->Close());
    out = Must(cluster.Connect({{"dfs.checksum.type", type}, {"dfs.bytes-per-checksum", chunk}})
                   .Append("/f"));
    ASSERT_OK(FlushUpTo(written + 10));
    ASSERT_OK(FlushUpTo(written + 400'000));
  }
  ASSERT_OK(Finish());
  EXPECT_TRUE(Holds("/f", data));
}

TEST_F(ClientAppend, ConcatAndTruncateLeaveAFileThatGrowsOn) {
  const std::vector<std::string> sources = {"/b", "/c"};
  cluster.WriteFile("/a", data.substr(0, 100));
  cluster.WriteFile("/b", data.substr(100, kBlock + 1));
  cluster.WriteFile("/c", data.substr(kBlock + 101, 5000));
  ASSERT_OK(fs().Concat("/a", sources));
  EXPECT_TRUE(Holds("/a", data.substr(0, kBlock + 5101)));
  EXPECT_FAILS(fs().Stat("/b"), Code::kNotFound, "/b");

  written = kBlock + 777;
  ASSERT_OK(fs().Truncate("/a", written));
  ASSERT_TRUE(Eventually([&] { return Must(fs().IsFileClosed("/a")); }));
  EXPECT_TRUE(HoldsWritten("/a"));
  out = Must(fs().Append("/a"));
  EXPECT_FALSE(Must(fs().IsFileClosed("/a")));
  ASSERT_OK(Finish());
  EXPECT_TRUE(Holds("/a", data));
}

TEST_F(ClientAppend, RefusalsNameTheirCause) {
  Begin("/open", 1);
  cluster.WriteFile("/ec/f", "striped");
  EXPECT_FAILS(fs().Append("/absent"), Code::kNotFound, "/absent");
  EXPECT_FAILS(cluster.Connect().Append("/open"), Code::kAlreadyBeingCreated, "/open");
  EXPECT_FAILS(fs().SetReplication("/absent", 2), Code::kNotFound, "/absent");
  EXPECT_FAILS(fs().SetReplication("/ec", 2), Code::kInvalidArgument, "a directory");
  EXPECT_FAILS(fs().SetReplication("/ec/f", 2), Code::kInvalidArgument, "not a replicated file");
  EXPECT_FAILS(fs().SetReplication("/open", -1), Code::kInvalidArgument, "-1 replicas");
  ASSERT_OK(fs().SetReplication("/open", 2));
  EXPECT_EQ(Must(fs().Stat("/open")).replication, 2);
}

}  // namespace
}  // namespace weft::test
