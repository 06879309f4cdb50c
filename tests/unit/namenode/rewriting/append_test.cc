#include "rewriting_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;

class Appending : public RewritingFixture {
 protected:
  /// Writes a file of one block whose replicas report `crc`.
  void PutWithCrc(std::uint64_t length, std::uint32_t crc) {
    OpenFile file = Must(Create("/f"));
    Must(AddBlock(file));
    CloseWithCrc(file, length, crc);
  }

  void CloseWithCrc(OpenFile& file, std::uint64_t length, std::uint32_t crc) {
    BlockRow row = LastRow("/f");
    row.length = length;
    for (FakeDataNode& node : nodes_) node.Store(row, 0, crc);
    file.last->mutable_b()->set_num_bytes(length);
    ASSERT_TRUE(Must(Complete(file)));
  }
};

TEST_F(Appending, APartialBlockIsReopenedAndKeepsItsPlace) {
  Put("/f", {kBlockBytes, 100});
  OpenFile file = Must(Append("/f"));
  EXPECT_EQ(file.last.value().b().num_bytes(), 100);
  EXPECT_EQ(file.last->offset(), kBlockBytes);
  EXPECT_EQ(file.last->locs_size(), 3);
  EXPECT_EQ(Stat("/f").length(), kBlockBytes + 100);
  EXPECT_EQ(Must(Locate("/f")).file_length(), kBlockBytes);

  Fill(file, 250);
  ASSERT_TRUE(Must(Complete(file)));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(kBlockBytes, 250));
  EXPECT_EQ(Must(Summarize("/f")).space_consumed(), 3 * (kBlockBytes + 250));
}

TEST_F(Appending, TheRecordedCrcChangesOnlyWithTheBytes) {
  PutWithCrc(100, 1);
  OpenFile file = Must(Append("/f"));
  CloseWithCrc(file, 150, 2);
  EXPECT_EQ(LastRow("/f").crcs, (BlockCrcs{{0, 2}}));
  file = Must(Append("/f"));
  CloseWithCrc(file, 150, 3);
  EXPECT_EQ(LastRow("/f").crcs, (BlockCrcs{{0, 2}}));
}

TEST_F(Appending, AfterAFullBlockTheWriterNamesNoPreviousOne) {
  Put("/f", {kBlockBytes});
  OpenFile file = Must(Append("/f"));
  EXPECT_FALSE(file.last);
  OpenFile retry = file;
  ASSERT_OK(AddBlock(file));
  ASSERT_OK(AddBlock(retry));
  EXPECT_EQ(retry.last->b().block_id(), file.last->b().block_id());
  Fill(file, 5);
  ASSERT_TRUE(Must(Complete(file)));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(kBlockBytes, 5));
}

TEST_F(Appending, ANewBlockOrGroupLeavesTheLastAsItIs) {
  MakeStriped("/ec");
  for (const auto& [path, flags] : {std::pair{"/f", hadoop::NEW_BLOCK},
                                    {"/ec/f", hadoop::NEW_BLOCK},
                                    {"/ec/g", hadoop::APPEND}}) {
    Put(path, {100});
    OpenFile file = Must(Append(path, flags));
    EXPECT_EQ(file.last.value().locs_size(), 0);
    ASSERT_OK(AddBlock(file));
    Fill(file, 7);
    ASSERT_TRUE(Must(Complete(file)));
    EXPECT_THAT(BlockLengths(path), ElementsAre(100, 7));
  }
  hadoop::AppendRequest from_go = AppendOf("/ec/f");
  from_go.clear_flag();
  EXPECT_FAILS(Call("append", from_go), Code::kUnsupported, "NEW_BLOCK");
}

TEST_F(Appending, AnEmptyLastBlockIsNotHandedOut) {
  Put("/f", {100, 0});
  EXPECT_EQ(Must(Append("/f")).last.value().b().num_bytes(), 100);
}

TEST_F(Appending, OnlyLiveGoodReplicasAreAppendedTo) {
  Put("/f", {100});
  Put("/g", {100});
  nodes_[0].Disconnect();
  BlockRow wrong = LastRow("/f");
  wrong.length = 99;
  nodes_[1].Store(wrong);
  const OpenFile file = Must(Append("/f"));
  ASSERT_EQ(file.last.value().locs_size(), 1);
  EXPECT_EQ(file.last->locs(0).id().datanode_uuid(), "dn2");

  nodes_[1].Disconnect();
  nodes_[2].Disconnect();
  EXPECT_FAILS(Append("/g"), Code::kIo, "not sufficiently replicated");
  EXPECT_TRUE(IsClosed("/g"));
}

TEST_F(Appending, AWriterThatGivesUpAtOnceLosesNothing) {
  PutWithCrc(100, 100);
  const OpenFile file = Must(Append("/f"));
  hadoop::AbandonBlockRequest abandon;
  *abandon.mutable_b() = file.last.value().b();
  abandon.set_src("/f");
  abandon.set_holder(client_);
  EXPECT_FAILS(Call("abandonBlock", abandon), Code::kIo, "before this append");

  Crash();
  EXPECT_TRUE(Recover("/f"));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(100));
  EXPECT_EQ(Must(Locate("/f")).blocks(0).locs_size(), 3);
}

TEST_F(Appending, ARecoveryAsksTheDataNodesThoughTheirReportsShowTheOldEnd) {
  Put("/f", {100});
  ASSERT_OK(Append("/f"));
  for (FakeDataNode& node : nodes_) node.replicas.begin()->second.set_length(160);
  EXPECT_TRUE(Recover("/f"));
  EXPECT_THAT(BlockLengths("/f"), ElementsAre(160));
}

TEST_F(Appending, RefusalsNameTheirCause) {
  Put("/f", {100});
  EXPECT_FAILS(Append("/none"), Code::kNotFound, "Failed to append to non-existent file /none");
  EXPECT_FAILS(Append("/"), Code::kAlreadyExists, "already exists as a directory");
  user_ = "eve";
  EXPECT_FAILS(Append("/f"), Code::kPermissionDenied, "access=WRITE");
  user_ = "boss";
  ASSERT_OK(Append("/f"));
  EXPECT_FAILS(Append("/f"), Code::kAlreadyBeingCreated, "already the current lease holder");
  client_ = "client-2";
  EXPECT_FAILS(Append("/f"), Code::kAlreadyBeingCreated, "Failed to APPEND_FILE /f for client-2");
  client_ = kRecoveryHolder;
  EXPECT_FAILS(Append("/f"), Code::kInvalidArgument, "reserved");
  EXPECT_FAILS(Create("/g"), Code::kInvalidArgument, "reserved");
}

TEST_F(Appending, APipelineGetsItsSurvivorsAndOneMoreIfThereIsOne) {
  const OpenFile file = Writing("/f", {});
  hadoop::GetAdditionalDatanodeRequest request;
  request.set_src("/f");
  request.set_client_name(client_);
  *request.mutable_blk() = file.last->b();
  request.set_num_additional_nodes(1);
  *request.add_existings() = file.last->locs(2);
  *request.add_excludes() = file.last->locs(0);
  const auto uuid = [&](int i) { return file.last->locs(i).id().datanode_uuid(); };
  const auto pipeline = [&] {
    const auto response =
        Must(Call<hadoop::LocatedBlockResponse>("getAdditionalDatanode", request));
    Names uuids;
    for (const auto& node : response.block().locs()) uuids.push_back(node.id().datanode_uuid());
    return uuids;
  };
  EXPECT_THAT(pipeline(), ElementsAre(uuid(2), uuid(1)));
  *request.add_excludes() = file.last->locs(1);
  EXPECT_THAT(pipeline(), ElementsAre(uuid(2)));

  request.set_num_additional_nodes(UINT32_MAX);
  EXPECT_FAILS(Call("getAdditionalDatanode", request), Code::kInvalidArgument, "replication.max");
  request.set_client_name("client-2");
  EXPECT_FAILS(Call("getAdditionalDatanode", request), Code::kLeaseExpired, "not the lease owner");
}

}  // namespace
}  // namespace weft::namenode::test
