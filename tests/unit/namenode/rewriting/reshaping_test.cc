// truncate, concat and setReplication.
#include "rewriting_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using Reshaping = RewritingFixture;

TEST_F(Reshaping, ATruncationBetweenBlocksNeedsNoDataNode) {
  Put("/f", {100, 100, 30});
  frozen_ = {"dn0", "dn1", "dn2"};
  EXPECT_TRUE(Must(Truncate("/f", 230)));
  Pass(1s);
  EXPECT_TRUE(Must(Truncate("/f", 100)));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(100));
  EXPECT_EQ(Stat("/f").modification_time(), clock_.UnixMillis());
  EXPECT_EQ(Must(Summarize("/f")).space_consumed(), 300);
  EXPECT_TRUE(Must(Truncate("/f", 0)));
  EXPECT_TRUE(Eventually([&] { return ReplicasLeft() == 0; }));
}

TEST_F(Reshaping, ATruncationInsideABlockIsAnsweredOnceTheReplicasAreCut) {
  Put("/f", {100, 100, 30});
  EXPECT_TRUE(Must(Truncate("/f", 140)));
  EXPECT_TRUE(IsClosed("/f"));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(100, 40));
  EXPECT_EQ(LastRow("/f").crcs, (BlockCrcs{{0, 40}}));
  EXPECT_EQ(Must(Locate("/f")).last_block().locs_size(), 3);
  EXPECT_EQ(Must(Summarize("/f")).space_consumed(), 420);
}

TEST_F(Reshaping, AnUnfinishedTruncationShowsItsLengthAndOutlivesACrash) {
  Put("/f", {100});
  frozen_ = {"dn0", "dn1", "dn2"};
  EXPECT_FALSE(Must(Served(BeginTruncate("/f", 40), 1s)).result());
  const hadoop::LocatedBlocks located = Must(Locate("/f"));
  EXPECT_EQ(located.file_length(), 40);
  EXPECT_TRUE(located.is_last_block_complete());
  EXPECT_FALSE(Must(Served(BeginTruncate("/f", 40), 1s)).result());
  EXPECT_FAILS(Served(BeginTruncate("/f", 30), 1s), Code::kAlreadyBeingCreated, "being truncated");

  Crash();
  frozen_.clear();
  EXPECT_TRUE(ServeUntil([&] { return IsClosed("/f"); }, 50ms));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(40));
}

TEST_F(Reshaping, RottenReplicasAreCutOnlyIfNoSoundOneCanBe) {
  Put("/f", {100});
  rotten_ = {"dn0", "dn1", "dn2"};
  EXPECT_TRUE(Must(Truncate("/f", 90)));
  EXPECT_EQ(Must(Locate("/f")).last_block().locs_size(), 3);

  // A reader's false alarm keeps the sound one out of the truncation's targets.
  rotten_.erase(Must(Locate("/f")).last_block().locs(0).id().datanode_uuid());
  hadoop::ReportBadBlocksRequest alarm;
  hadoop::LocatedBlock& accused = *alarm.add_blocks() = Must(Locate("/f")).last_block();
  accused.mutable_locs()->DeleteSubrange(1, 2);
  ASSERT_OK(Call("reportBadBlocks", alarm));
  EXPECT_TRUE(Must(Truncate("/f", 80)));
  const hadoop::LocatedBlock kept = Must(Locate("/f")).last_block();
  ASSERT_EQ(kept.locs_size(), 1);
  EXPECT_FALSE(rotten_.contains(kept.locs(0).id().datanode_uuid()));
}

TEST_F(Reshaping, ATruncationOfRottenReplicasAwaitsASilentHolderButNotForEver) {
  Put("/f", {100});
  rotten_ = {"dn0", "dn1"};
  nodes_[2].Disconnect();
  const Instant began = clock_.Now();
  EXPECT_FALSE(Must(Served(BeginTruncate("/f", 40), 100ms)).result());
  EXPECT_TRUE(ServeUntil([&] { return IsClosed("/f"); }, 5s));
  EXPECT_GE(clock_.Now() - began, 20min);
}

TEST_F(Reshaping, ARepeatedTruncationDoesNotUndoALaterAppend) {
  Put("/f", {100});
  const wire::IpcCaller truncater{.client_id = std::string(16, 'c'), .call_id = 7};
  caller_ = truncater;
  ASSERT_TRUE(Must(Truncate("/f", 40)));
  caller_ = {};
  OpenFile file = Must(Append("/f"));
  Fill(file, 90);
  ASSERT_TRUE(Must(Complete(file)));

  caller_ = truncater;
  caller_.retry_count = 1;
  ASSERT_OK(Truncate("/f", 40));
  EXPECT_EQ(Stat("/f").length(), 90);
}

TEST_F(Reshaping, AStripedFileIsTruncatedOnlyBetweenGroups) {
  MakeStriped("/ec");
  Put("/ec/f", {100, 50, 20});
  EXPECT_FAILS(Truncate("/ec/f", 120), Code::kUnsupported, "between groups are 100 and 150");
  EXPECT_THAT(BlockLengths("/ec/f"), ElementsAre(100, 50, 20));
  EXPECT_TRUE(Must(Truncate("/ec/f", 150)));
  EXPECT_THAT(BlockLengths("/ec/f"), ElementsAre(100, 50));
  EXPECT_EQ(Must(Summarize("/ec/f")).space_consumed(), 300);
}

TEST_F(Reshaping, ATruncationThatIsRefusedChangesNothing) {
  Put("/f", {100, 100});
  EXPECT_FAILS(Truncate("/f", 201), Code::kInvalidArgument,
               "Current size: 200, truncate size: 201");
  EXPECT_FAILS(Truncate("/f", UINT64_MAX), Code::kInvalidArgument, "negative file size: -1");
  EXPECT_FAILS(Truncate("/", 0), Code::kNotFound, "not a file");
  ASSERT_OK(Create("/open"));
  EXPECT_FAILS(Truncate("/open", 0), Code::kAlreadyBeingCreated, "Failed to TRUNCATE_FILE");
  user_ = "eve";
  EXPECT_FAILS(Truncate("/f", 0), Code::kPermissionDenied, "access=WRITE");
  user_ = "boss";
  for (FakeDataNode& node : nodes_) node.Disconnect();
  EXPECT_FAILS(Truncate("/f", 50), Code::kIo, "No live DataNode");
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(100, 100));
}

TEST_F(Reshaping, ConcatMovesBlocksInOrderAndTheyOutliveTheSources) {
  Put("/d/target", {10, 0});
  Put("/d/b", {20, 0});
  Put("/d/a", std::vector<std::uint64_t>(20, 1));
  ASSERT_TRUE(Must(SetReplication("/d/b", 5)));
  ASSERT_OK(Concat("/d/target", {"/d/a", "/d/b"}));
  Crash();

  std::vector<std::uint64_t> lengths(22, 1);
  lengths.front() = 10;
  lengths.back() = 20;
  EXPECT_EQ(BlockLengths("/d/target"), lengths);
  EXPECT_THAT(List("/d"), ElementsAre("target"));
  EXPECT_EQ(Stat("/d").children_num(), 1);
  EXPECT_EQ(LastRow("/d/target").layout.replication, 3);
  EXPECT_EQ(Must(Summarize("/d")).space_consumed(), 150);
  EXPECT_TRUE(Eventually([&] { return ReplicasLeft() == 3 * lengths.size(); }));

  // The last block now names the target as its file.
  hadoop::UpdateBlockForPipelineRequest request;
  *request.mutable_block() = Must(Append("/d/target")).last.value().b();
  request.set_client_name(client_);
  EXPECT_OK(Call("updateBlockForPipeline", request));
}

TEST_F(Reshaping, ConcatTakesAllOfItsSourcesOrNone) {
  Put("/d/target", {10});
  Put("/d/good", {10});
  Put("/d/empty");
  Put("/elsewhere", {10});
  Writing("/d/open", {});
  MakeStriped("/d");
  Put("/d/striped", {10});
  for (const auto& [source, cause] : {std::pair{"/d/empty", "invalid or empty"},
                                      {"/d/open", "underConstruction"},
                                      {"/elsewhere", "not in the same directory"},
                                      {"/d/target", "same with the target"},
                                      {"/d/good", "at least two of the source files"},
                                      {"/d/striped", "different erasure coding policy"}}) {
    EXPECT_FAILS(Concat("/d/target", {"/d/good", source}), Code::kInvalidArgument, cause);
  }
  EXPECT_FAILS(Concat("/d/target", {"/d/good", "/d/none"}), Code::kNotFound, "/d/none");
  EXPECT_FAILS(Concat("/d/target", {}), Code::kInvalidArgument, "No sources");
  EXPECT_FAILS(Concat("/d/open", {"/d/good"}), Code::kInvalidArgument, "under construction");
  ASSERT_OK(Chmod("/d/target", 0666));
  user_ = "eve";
  EXPECT_FAILS(Concat("/d/target", {"/d/good"}), Code::kPermissionDenied, "access=WRITE");
  EXPECT_THAT(BlockLengths("/d/target"), ElementsAre(10));
  EXPECT_THAT(BlockLengths("/d/good"), ElementsAre(10));
}

TEST_F(Reshaping, ReplicationChangesInEveryBlockAlsoWhileOneIsWritten) {
  Put("/f", {100, 30});
  OpenFile file = Must(Append("/f"));
  EXPECT_TRUE(Must(SetReplication("/f", 1)));
  Fill(file, 50);
  ASSERT_TRUE(Must(Complete(file)));
  EXPECT_EQ(Stat("/f").block_replication(), 1);
  EXPECT_EQ(Must(Summarize("/f")).space_consumed(), 150);
  EXPECT_TRUE(Eventually([&] { return ReplicasLeft() == 2; }));
}

TEST_F(Reshaping, OnlyAReplicatedFileHasAReplicationToSet) {
  MakeStriped("/ec");
  Put("/ec/f", {10});
  Put("/f");
  for (const char* path : {"/ec/f", "/ec", "/none"}) EXPECT_FALSE(Must(SetReplication(path, 2)));
  EXPECT_FAILS(SetReplication("/f", 513), Code::kIo, "513 exceeds maximum of 512 for /f");
  EXPECT_FAILS(SetReplication("/f", -1), Code::kIo, "-1 is less than the required minimum of 1");
  user_ = "eve";
  EXPECT_FAILS(SetReplication("/f", 2), Code::kPermissionDenied, "access=WRITE");
}

}  // namespace
}  // namespace weft::namenode::test
