#include <future>

#include "datanode/store/move_batch.h"
#include "several_disks.h"

namespace weft::datanode::store_test {
namespace {

using test::Eventually;
using testing::ElementsAre;
using testing::IsEmpty;

class MovingReplica : public SeveralDisks, public testing::WithParamInterface<std::size_t> {
 protected:
  MovingReplica() {
    Must(Open("ab"));
    PutOn('a', Named(1), data);
    batch = Must(store->BeginMove(IdOf('a'), IdOf('b')));
  }

  Result<void> CopyBlock(std::int64_t id = 1) {
    ASSIGN_OR_RETURN(const auto original, batch->Open(KeyOfBlock(Named(id))));
    if (!original) return Fail(Code::kReplicaNotFound, "it cannot move");
    return batch->Copy(*original, [](std::size_t /*bytes*/) { return Result<void>(); });
  }

  std::uint64_t Finish() { return Must(std::exchange(batch, nullptr)->Finish()).replicas; }

  bool ComesToBeBare(char name) const {
    return Eventually([&] {
      return BytesUnder(PathOf(name) + "/blocks") + BytesUnder(PathOf(name) + "/packs") == 0;
    });
  }

  /// The copy is dropped, and the replica stays on its disk with these bytes.
  void ExpectNoMove(std::uint64_t stamp, std::string_view bytes) {
    EXPECT_EQ(Finish(), 0);
    EXPECT_EQ(Must(store->DiskOf(Named(1))), IdOf('a'));
    EXPECT_TRUE(Holds(*store, Named(1, stamp), bytes));
    EXPECT_EQ(CountOn('b'), 0);
    EXPECT_TRUE(ComesToBeBare('b'));
  }

  const std::string data = Pattern(GetParam());
  std::shared_ptr<MoveBatch> batch;
};

INSTANTIATE_TEST_SUITE_P(Sizes, MovingReplica, testing::Values(kSmall, kLarge));

TEST_P(MovingReplica, ItArrivesBeforeItLeavesAndItsReaderReadsOn) {
  std::vector<std::pair<std::string, ReplicaState>> heard;
  store->SetListener([&](const ReplicaChange& change) {
    heard.emplace_back(change.disk_id, change.replica.state);
  });
  const auto reader = Must(store->Read(Named(1)));
  ASSERT_OK(CopyBlock());
  EXPECT_THAT(heard, IsEmpty());
  EXPECT_EQ(CountOn('b'), 0);

  EXPECT_EQ(Finish(), 1);
  store->SetListener({});
  EXPECT_THAT(heard, ElementsAre(std::pair(IdOf('b'), ReplicaState::kFinalized),
                                 std::pair(IdOf('a'), ReplicaState::kDeleted)));
  EXPECT_TRUE(ComesToBeBare('a'));
  EXPECT_TRUE(Must(ReadVerified(*reader)) == data);
  EXPECT_TRUE(Holds(*store, Named(1), data));
}

TEST_P(MovingReplica, AnyChecksumsAndLengthsMoveAndCanBeAppendedToAfterARestart) {
  const std::vector<ec::ChecksumSpec> kinds = {
      {}, {ChecksumType::kCrc32, 100}, {ChecksumType::kNull, 512}};
  std::map<std::int64_t, std::string> blocks;
  for (const ec::ChecksumSpec& checksum : kinds) {
    for (const std::size_t length : {std::size_t{0}, std::size_t{1}, GetParam() + 1}) {
      const auto id = static_cast<std::int64_t>(blocks.size() + 2);
      blocks[id] = Pattern(length, id);
      Must(BeginOn('a', {.name = Named(id), .checksum = checksum}, blocks[id])->Finalize());
      ASSERT_OK(CopyBlock(id));
    }
  }
  EXPECT_EQ(Finish(), blocks.size());
  ASSERT_OK(Open("b"));
  for (auto& [id, bytes] : blocks) {
    const auto writer = Must(store->Reopen(Restamp(id, 1, 2, bytes.size())));
    const std::size_t from = RoundDown(bytes.size(), writer->checksum().chunk_bytes);
    bytes += Pattern(1000);
    ASSERT_OK(Send(*writer, bytes, from));
    ASSERT_OK(writer->Finalize());
    EXPECT_TRUE(Holds(*store, Named(id, 2), bytes)) << id;
  }
}

TEST_P(MovingReplica, AnAppendUnderWayKeepsItWhereItIs) {
  ASSERT_OK(CopyBlock());
  const auto writer = Must(store->Reopen(Restamp(1, 1, 2, data.size())));
  EXPECT_FAILS(CopyBlock(), Code::kReplicaNotFound, "cannot move");
  ExpectNoMove(2, data);
}

// Some clients append without a new stamp.
TEST_P(MovingReplica, AnAppendThatHasEndedIsNotLost) {
  ASSERT_OK(CopyBlock());
  Reopening request = Restamp(1, 1, 1, data.size());
  request.exact_length = true;
  const std::string longer = data + "more";
  auto writer = Must(store->Reopen(request));
  ASSERT_OK(Send(*writer, longer, RoundDown(data.size(), 512)));
  ASSERT_OK(writer->Finalize());
  ExpectNoMove(1, longer);
}

TEST_P(MovingReplica, ARecoveryIsNotUndone) {
  ASSERT_OK(CopyBlock());
  ASSERT_OK(store->Fence(Named(1), GenerationStamp(2)));
  ASSERT_OK(store->Settle(Named(1, 2), data.size()));
  ExpectNoMove(2, data);
}

TEST_P(MovingReplica, ARecoveryThatFencedItOnTheOldDiskCutsItOnTheNew) {
  ASSERT_OK(CopyBlock());
  ASSERT_OK(store->Fence(Named(1), GenerationStamp(2)));
  EXPECT_EQ(Finish(), 1);
  ASSERT_OK(store->Settle(Named(1, 2), 1000));
  EXPECT_TRUE(Holds(*store, Named(1, 2), data.substr(0, 1000)));
}

TEST_P(MovingReplica, ADeletionIsNotUndone) {
  ASSERT_OK(CopyBlock());
  ASSERT_OK(store->Delete(IdOf('a'), {Named(1)}));
  EXPECT_EQ(Finish(), 0);
  EXPECT_EQ(CountOn('a') + CountOn('b'), 0);
  EXPECT_TRUE(ComesToBeBare('b'));
}

// The NameNode may be counting on the new one by then. It judges that afresh.
TEST_P(MovingReplica, ADeletionForTheOldDiskSparesItOnTheNew) {
  ASSERT_OK(CopyBlock());
  EXPECT_EQ(Finish(), 1);
  ASSERT_OK(store->Delete(IdOf('a'), {Named(1)}));
  EXPECT_TRUE(Holds(*store, Named(1), data));
}

TEST_P(MovingReplica, ARepairOnTheNewDiskIsKept) {
  ASSERT_OK(CopyBlock());
  const std::string repaired = Pattern(GetParam(), 2);
  ASSERT_OK(BeginOn('b', {.name = Named(1), .temporary = true}, repaired)->Finalize());
  EXPECT_EQ(Finish(), 0);
  EXPECT_TRUE(Holds(*store, Named(1), repaired));
}

TEST_P(MovingReplica, RotIsNotCopied) {
  for (const auto& [path, size] :
       FilesUnder(PathOf('a') + (GetParam() == kSmall ? "/packs" : "/blocks"))) {
    if (size >= data.size()) Overwrite(path, size - 10, "rot");
  }
  EXPECT_FAILS(CopyBlock(), Code::kChecksum, "");
  EXPECT_EQ(Finish(), 0);
  EXPECT_EQ(CountOn('a'), 1);
  EXPECT_TRUE(ComesToBeBare('b'));
}

TEST_P(MovingReplica, ItStaysIfTheNewDiskFails) {
  ASSERT_OK(CopyBlock());
  SetHealth('b', EIO);
  EXPECT_FALSE(std::exchange(batch, nullptr)->Finish());
  EXPECT_EQ(CountOn('a'), 1);
  EXPECT_TRUE(Holds(*store, Named(1), data));
}

// The batch would keep the disk from being unmounted.
TEST_P(MovingReplica, ACopyEndsWhenItsSourceIsRemoved) {
  std::future<Result<void>> removed;
  const auto remove_source = [&](std::size_t /*bytes*/) {
    if (!removed.valid()) {
      removed = std::async(std::launch::async, [&] { return store->SetDirectories(PathOf('b')); });
    }
    EXPECT_TRUE(Eventually([&] { return Names() == "b"; }));
    return Result<void>();
  };
  EXPECT_FALSE(batch->Copy(*Must(batch->Open(KeyOfBlock(Named(1)))), remove_source));
  batch.reset();
  ASSERT_OK(removed.get());
  ASSERT_OK(Open("ab"));
  EXPECT_EQ(Must(store->DiskOf(Named(1))), IdOf('a'));
  EXPECT_TRUE(Holds(*store, Named(1), data));
}

TEST_P(MovingReplica, CopiesUnderWayLeaveTheReservedRoomAlone) {
  for (const std::int64_t id : {2, 3}) PutOn('a', Named(id), data);
  batch.reset();
  const std::uint64_t reserved =
      Must(disk.Space(PathOf('b'))).capacity_bytes - (data.size() * 5 / 2);
  ASSERT_OK(Open("ab", {{"dfs.datanode.du.reserved", std::to_string(reserved)}}));
  batch = Must(store->BeginMove(IdOf('a'), IdOf('b')));
  ASSERT_OK(CopyBlock(1));
  ASSERT_OK(CopyBlock(2));
  EXPECT_FAILS(CopyBlock(3), Code::kNoSpace, "is full");
  EXPECT_EQ(Finish(), 2);
  const std::vector<DiskUsage> usage = store->Usage();
  EXPECT_EQ(usage.at(1).used_bytes, 2 * usage.at(0).used_bytes);
  for (const std::int64_t id : {1, 2, 3}) EXPECT_TRUE(Holds(*store, Named(id), data));
}

class MovingFiles : public MovingReplica {};
INSTANTIATE_TEST_SUITE_P(Large, MovingFiles, testing::Values(kLarge));

TEST_P(MovingFiles, BytesThatWereReplacedAlongWithTheirChecksumsAreNotCopied) {
  PutOn('a', Named(2), Pattern(kLarge, 2).substr(0, 512) + data.substr(512));
  const std::string stem = fmt::format("{}/blocks/{}/0/0/blk_", PathOf('a'), kStorePool);
  std::filesystem::rename(stem + "2", stem + "1");
  std::filesystem::rename(stem + "2.meta", stem + "1.meta");
  EXPECT_FAILS(CopyBlock(), Code::kChecksum, "CRC32C that it was written with");
}

TEST_P(MovingFiles, AnOriginalThatHasLostOnlyItsFilesGivesWayToItsCopy) {
  batch.reset();
  ASSERT_OK(Open("b"));
  PutOn('b', Named(1), data);
  std::filesystem::remove_all(fmt::format("{}/blocks/{}", PathOf('a'), kStorePool));
  ASSERT_OK(Open("ab"));
  EXPECT_TRUE(Eventually([&] { return CountOn('a') == 0; }));
  EXPECT_TRUE(Holds(*store, Named(1), data));
}

TEST(MovingSmallReplicas, TheyShareTheirSyncs) {
  const test::TempDir temp;
  std::atomic<int> syncs = 0;
  WatchedDisk disk(WatchedDisk::Hook([&](std::string_view verb, const std::string& path) {
    if (verb == "sync" && path.starts_with(temp / "b/packs/")) ++syncs;
    return std::unique_lock<std::mutex>();
  }));
  const auto store = Must(OpenStore(disk, temp / "a" + "," + temp / "b"));
  const auto disks = store->Usage();
  const auto batch = Must(store->BeginMove(disks[0].disk_id, disks[1].disk_id));
  for (std::int64_t id = 1; id <= 50; ++id) {
    const auto writer = Must(store->Create({.name = Named(id), .disk_id = disks[0].disk_id}));
    Must(Send(*writer, Pattern(1000, id)));
    Must(writer->Finalize());
    Must(batch->Copy(*Must(batch->Open(KeyOfBlock(Named(id)))),
                     [](std::size_t /*bytes*/) { return Result<void>(); }));
  }
  EXPECT_EQ(Must(batch->Finish()).replicas, 50);
  EXPECT_EQ(syncs, 1);
}

}  // namespace
}  // namespace weft::datanode::store_test
