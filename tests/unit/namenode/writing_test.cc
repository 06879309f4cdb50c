#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;

class Writing : public NamespaceFixture {
 protected:
  OpenFile OpenWithBlock(const std::string& path) {
    OpenFile file = Must(Create(path));
    Must(AddBlock(file));
    return file;
  }

  std::uint64_t NewStamp(const OpenFile& file) {
    hadoop::UpdateBlockForPipelineRequest request;
    *request.mutable_block() = file.last->b();
    request.set_client_name(client_);
    const auto response =
        Must(Call<hadoop::LocatedBlockResponse>("updateBlockForPipeline", request));
    return response.block().b().generation_stamp();
  }

  /// Goes on with only the first DataNode.
  Result<void> UpdatePipeline(OpenFile& file, std::uint64_t stamp) {
    hadoop::UpdatePipelineRequest request;
    request.set_client_name(client_);
    *request.mutable_old_block() = file.last->b();
    *request.mutable_new_block() = file.last->b();
    request.mutable_new_block()->set_generation_stamp(stamp);
    *request.add_new_nodes() = file.last->locs(0).id();
    RETURN_IF_ERROR(Call("updatePipeline", request));
    *file.last->mutable_b() = request.new_block();
    file.last->mutable_locs()->DeleteSubrange(1, file.last->locs_size() - 1);
    return {};
  }

  void Renew() {
    hadoop::RenewLeaseRequest request;
    request.set_client_name(client_);
    Must(Call("renewLease", request));
  }

  std::vector<std::uint64_t> OffsetsUnder(std::uint64_t offset, std::uint64_t length) {
    const auto located = Must(Locate("/f", offset, length));
    std::vector<std::uint64_t> offsets;
    for (const auto& block : located.blocks()) offsets.push_back(block.offset());
    return offsets;
  }
};

TEST_F(Writing, ARangeGetsExactlyTheBlocksUnderIt) {
  using testing::ElementsAre;
  Put("/f", {100, 100, 30, 100, 1});
  EXPECT_EQ(Stat("/f").length(), 331);
  EXPECT_THAT(OffsetsUnder(0, INT64_MAX), ElementsAre(0, 100, 200, 230, 330));
  EXPECT_THAT(OffsetsUnder(0, 100), ElementsAre(0));
  EXPECT_THAT(OffsetsUnder(99, 2), ElementsAre(0, 100));
  EXPECT_THAT(OffsetsUnder(229, 1), ElementsAre(200));
  EXPECT_THAT(OffsetsUnder(230, INT64_MAX), ElementsAre(230, 330));
  EXPECT_THAT(OffsetsUnder(331, 5), ElementsAre());
  EXPECT_EQ(Must(Locate("/f", 0, 1)).last_block().offset(), 330);
  EXPECT_FAILS(Locate("/f", UINT64_MAX), Code::kPrecondition, "Negative");
  EXPECT_FAILS(Locate("/"), Code::kNotFound, "Path is not a file");
}

TEST_F(Writing, AnUnfinishedBlockIsListedAsHadoopListsIt) {
  using testing::ElementsAre;
  OpenFile file = Must(Create("/f"));
  EXPECT_THAT(OffsetsUnder(5, 10), ElementsAre());
  ASSERT_OK(AddBlock(file));
  EXPECT_THAT(OffsetsUnder(0, INT64_MAX), ElementsAre(0));
  EXPECT_THAT(OffsetsUnder(5, 10), ElementsAre(0));
  Fill(file, 100);
  ASSERT_OK(AddBlock(file));
  EXPECT_THAT(OffsetsUnder(0, INT64_MAX), ElementsAre(0, 100));
  EXPECT_THAT(OffsetsUnder(0, 100), ElementsAre(0));
  EXPECT_THAT(OffsetsUnder(100, 10), ElementsAre());
}

TEST_F(Writing, APageOfLocationsIsBoundedWhileDataNodesAreDown) {
  RestartWith("dfs.ls.limit", "3");
  Put("/a", {1, 1, 1});
  Put("/b", {1});
  for (FakeDataNode& node : nodes_) node.Disconnect();
  hadoop::GetListingRequest request;
  request.set_src("/");
  request.set_start_after("");
  request.set_need_location(true);
  hadoop::DirectoryListing page;
  ASSERT_OK(wire::ParseMessage(
      Must(Call<hadoop::GetListingResponse>("getListing", request)).dir_list(), page));
  EXPECT_EQ(page.partial_listing_size(), 1);
  EXPECT_EQ(page.remaining_entries(), 1);
}

TEST_F(Writing, AnInodeIdRevealsNeitherAPathNorItsWriter) {
  using testing::HasSubstr;
  using testing::Not;
  ASSERT_OK(Mkdirs("/private", 0700));
  const OpenFile open = Must(Create("/private/open"));
  Put("/private/closed", {1});
  const std::uint64_t closed = Stat("/private/closed").file_id();
  user_ = "eve";
  client_ = "client-2";
  for (const std::uint64_t id : {open.id, closed}) {
    OpenFile guess = {.path = "/guess", .id = id};
    for (const Error& error : {Error(Complete(guess).error()), Error(AddBlock(guess).error())}) {
      EXPECT_EQ(error.code(), Code::kLeaseExpired);
      EXPECT_THAT(error.message(), Not(HasSubstr("private")));
      EXPECT_THAT(error.message(), Not(HasSubstr("client-1")));
    }
  }
}

TEST_F(Writing, APipelineCannotNameADataNodeAtAnyLength) {
  OpenFile file = OpenWithBlock("/f");
  file.last->mutable_locs(0)->mutable_id()->set_datanode_uuid(std::string(kMiB, 'x'));
  EXPECT_FAILS(UpdatePipeline(file, NewStamp(file)), Code::kInvalidArgument, "DataNode name");
}

TEST_F(Writing, CreateChecksItsArguments) {
  const auto changed = [&](auto change) {
    hadoop::CreateRequest request = CreateOf("/d/f");
    change(request);
    return Create(request);
  };
  EXPECT_FAILS(changed([](auto& r) { r.set_replication(0); }), Code::kIo, "replication factor");
  EXPECT_FAILS(changed([](auto& r) { r.set_replication(513); }), Code::kIo, "replication factor");
  EXPECT_FAILS(changed([](auto& r) { r.set_block_size(512); }), Code::kIo, "min-block-size");
  EXPECT_FAILS(changed([](auto& r) { r.set_block_size(UINT64_MAX); }), Code::kIo, "block size");
  EXPECT_FAILS(changed([](auto& r) { r.set_create_parent(false); }), Code::kNotFound, "Parent");
  EXPECT_FAILS(Create(CreateOf("/f", hadoop::OVERWRITE)), Code::kNotFound, "non-existent");
  EXPECT_FAILS(Create("/"), Code::kAlreadyExists, "already exists as a directory");
  EXPECT_EQ(List("/"), Names{});
}

TEST_F(Writing, AReaderSeesAnOpenFileWithoutItsLastBlocksLength) {
  OpenFile file = OpenWithBlock("/f");
  Fill(file, 100);
  ASSERT_OK(AddBlock(file));
  hadoop::FsyncRequest sync;
  sync.set_src("/f");
  sync.set_client(client_);
  sync.set_last_block_length(7);
  ASSERT_OK(Call("fsync", sync));

  ASSERT_OK_AND_ASSIGN(const auto located, Locate("/f"));
  EXPECT_TRUE(located.under_construction());
  EXPECT_FALSE(located.is_last_block_complete());
  EXPECT_EQ(located.file_length(), 100);
  EXPECT_EQ(located.last_block().locs_size(), 3);
  EXPECT_EQ(Stat("/f").length(), 107);
  EXPECT_FAILS(Complete(file), Code::kIo, "holds 7 bytes");
}

TEST_F(Writing, RetriesOfAddBlockAndCompleteChangeNothing) {
  OpenFile file = Must(Create("/f"));
  for (int block = 0; block < 2; ++block) {
    OpenFile retry = file;
    ASSERT_OK(AddBlock(file));
    ASSERT_OK(AddBlock(retry));
    EXPECT_EQ(retry.last->b().block_id(), file.last->b().block_id());
    Fill(file, 10);
  }
  OpenFile lost = file;
  lost.last.reset();
  EXPECT_FAILS(AddBlock(lost), Code::kIo, "does not match actual last block");
  EXPECT_FAILS(Complete(lost), Code::kIo, "its last block is");

  EXPECT_TRUE(Must(Complete(file)));
  EXPECT_TRUE(Must(Complete(file)));
  EXPECT_EQ(Stat("/f").length(), 20);
  EXPECT_FAILS(AddBlock(file), Code::kLeaseExpired, "not open for writing");
}

TEST_F(Writing, CompleteWaitsForTheReportsInsteadOfRefusing) {
  OpenFile file = OpenWithBlock("/f");
  file.last->mutable_b()->set_num_bytes(10);
  PendingCall closing = Begin("complete", CompleteOf(file));
  ASSERT_OK(Mkdirs("/others-go-on"));
  EXPECT_FALSE(IsAnswered(closing));

  Fill(file, 10);
  EXPECT_TRUE(Must(Finish<hadoop::BoolResponse>(std::move(closing))).result());
  EXPECT_TRUE(IsClosed("/f"));
}

TEST_F(Writing, ABlockThatNoDataNodeHoldsIsNeverAccepted) {
  OpenFile file = OpenWithBlock("/f");
  Fill(file, 9);
  file.last->mutable_b()->set_num_bytes(10);
  PendingCall adding = Begin("addBlock", AddBlockOf(file));
  PendingCall closing = Begin("complete", CompleteOf(file));
  Pass(11s);

  EXPECT_FAILS(Finish(std::move(adding)), Code::kNotReplicatedYet, "/f");
  EXPECT_FALSE(Must(Finish<hadoop::BoolResponse>(std::move(closing))).result());
  EXPECT_FALSE(IsClosed("/f"));
}

TEST_F(Writing, StoppingAnswersACallThatWaitsForReports) {
  PendingCall closing = Begin("complete", CompleteOf(OpenWithBlock("/f")));
  Stop();
  EXPECT_FAILS(Finish(std::move(closing)), Code::kRetryLater, "stopping");
}

TEST_F(Writing, ABlockWithFlushedBytesCannotBeAbandoned) {
  OpenFile file = Must(Create("/f"));
  ASSERT_OK(AddBlock(file));
  hadoop::FsyncRequest flush;
  flush.set_src("/f");
  flush.set_client(client_);
  flush.set_last_block_length(1);
  ASSERT_OK(Call("fsync", flush));
  hadoop::AbandonBlockRequest abandon;
  *abandon.mutable_b() = file.last->b();
  abandon.set_src("/f");
  abandon.set_holder(client_);
  EXPECT_FAILS(Call("abandonBlock", abandon), Code::kIo, "bytes that were flushed");
}

TEST_F(Writing, AnAbandonedBlockIsReplacedAwayFromTheBadNode) {
  OpenFile file = OpenWithBlock("/f");
  Fill(file, 10);
  const OpenFile before = file;
  ASSERT_OK(AddBlock(file));
  hadoop::AbandonBlockRequest abandon;
  *abandon.mutable_b() = file.last->b();
  abandon.set_src("/f");
  abandon.set_holder(client_);
  ASSERT_OK(Call("abandonBlock", abandon));
  ASSERT_OK(Call("abandonBlock", abandon));

  hadoop::AddBlockRequest again = AddBlockOf(before);
  *again.add_exclude_nodes() = file.last->locs(0);
  const auto block = Must(Call<hadoop::LocatedBlockResponse>("addBlock", again)).block();
  EXPECT_NE(block.b().block_id(), file.last->b().block_id());
  EXPECT_EQ(block.offset(), 10);
  EXPECT_EQ(block.locs_size(), 2);
}

TEST_F(Writing, ANewStampCountsOnlyOnceThePipelineIsUpdated) {
  OpenFile kept = OpenWithBlock("/kept");
  EXPECT_GT(NewStamp(kept), kept.last->b().generation_stamp());
  Fill(kept, 10);
  EXPECT_TRUE(Must(Complete(kept)));

  OpenFile file = OpenWithBlock("/f");
  const std::uint64_t stamp = NewStamp(file);
  EXPECT_FAILS(UpdatePipeline(file, stamp + 1), Code::kIo, "generation stamp");
  ASSERT_OK(UpdatePipeline(file, stamp));
  EXPECT_FAILS(UpdatePipeline(file, stamp - 1), Code::kIo, "generation stamp");
  Fill(file, 10);
  EXPECT_TRUE(Must(Complete(file)));
  EXPECT_EQ(Must(Locate("/f")).blocks(0).b().generation_stamp(), stamp);
}

TEST_F(Writing, AFileStopsAtTheLimitOfBlocks) {
  RestartWith("dfs.namenode.fs-limits.max-blocks-per-file", "1");
  OpenFile file = OpenWithBlock("/f");
  Fill(file, 10);
  EXPECT_FAILS(AddBlock(file), Code::kIo, "max-blocks-per-file");
  EXPECT_TRUE(Must(Complete(file)));
}

TEST_F(Writing, AWriterFollowsRenamesButNotDeletions) {
  OpenFile file = OpenWithBlock("/d/sub/f");
  Fill(file, 10);
  ASSERT_OK(Rename2("/d", "/e"));
  ASSERT_OK(AddBlock(file));
  Fill(file, 10);

  ASSERT_OK(Delete("/e"));
  EXPECT_FAILS(Complete(file), Code::kNotFound, "File does not exist");
  EXPECT_TRUE(Eventually([&] { return ReplicasLeft() == 0; }));
}

TEST_F(Writing, AFileHasOneWriterUntilItIsOverwritten) {
  OpenFile file = OpenWithBlock("/f");
  Fill(file, 10);
  EXPECT_FAILS(Create("/f"), Code::kAlreadyBeingCreated, "already the current lease holder");
  client_ = "client-2";
  EXPECT_FAILS(Create("/f"), Code::kAlreadyBeingCreated, "currently owned by client-1");
  EXPECT_FAILS(AddBlock(file), Code::kLeaseExpired, "not the lease owner");

  ASSERT_OK(Create(CreateOf("/f", hadoop::OVERWRITE)));
  client_ = "client-1";
  EXPECT_FAILS(Complete(file), Code::kNotFound, "File does not exist");
  EXPECT_TRUE(Eventually([&] { return ReplicasLeft() == 0; }));
}

TEST_F(Writing, PastTheSoftLimitARivalHasTheFileClosed) {
  ASSERT_OK(Create("/f"));
  Pass(59s);
  Renew();
  Pass(59s);
  client_ = "client-2";
  EXPECT_FAILS(Create("/f"), Code::kAlreadyBeingCreated, "client-1");
  Pass(2s);
  EXPECT_FAILS(Create("/f"), Code::kAlreadyExists, "already exists");
  EXPECT_TRUE(IsClosed("/f"));
}

TEST_F(Writing, ReadingMovesTheAccessTimeOnlyPastThePrecision) {
  Put("/f");
  const auto created = Stat("/f").access_time();
  const auto read = [&] {
    Must(Locate("/f"));
    Must(Mkdirs("/"));  // Answered only after the earlier edits.
    return Stat("/f").access_time();
  };
  Pass(59min);
  EXPECT_EQ(read(), created);
  Pass(2min);
  EXPECT_EQ(read(), clock_.UnixMillis());
}

}  // namespace
}  // namespace weft::namenode::test
