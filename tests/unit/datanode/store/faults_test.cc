#include "datanode/store/index.h"
#include "store_fixture.h"
#include "support/eventually.h"

namespace weft::datanode::store_test {
namespace {

using StoreFaults = StoreFixture;
using StoreFault = StoreSizeFixture;
INSTANTIATE_TEST_SUITE_P(Sizes, StoreFault, testing::Values(kSmall, kLarge));

TEST_P(StoreFault, AWriterCarriesOnAfterAKill) {
  const std::size_t flushed = data.size() - 5000;
  Crash(Begin(1, data.substr(0, flushed)));
  EXPECT_EQ(Listed().at(0).state, ReplicaState::kBeingWritten);
  EXPECT_EQ(Must(store->Read(Named(1)))->visible_length(), flushed);

  auto writer = Must(store->Reopen(Restamp(1, 1, 2, flushed)));
  Crash(std::move(writer));
  EXPECT_TRUE(Holds(*store, Named(1, 2), data.substr(0, flushed)));
  writer = Must(store->Reopen(Restamp(1, 2, 3, flushed)));
  ASSERT_OK(Send(*writer, data, RoundDown(flushed, 512)));
  ASSERT_OK(writer->Finalize());
  EXPECT_TRUE(Holds(*store, Named(1, 3), data));
}

TEST_F(StoreFaults, APowerCutKeepsTheLongestPrefixThatMatches) {
  const std::string data = Pattern(kLarge);
  Crash(Begin(1, data), [&] { Overwrite(DataFile(1), 500'000, "torn"); });
  EXPECT_TRUE(Holds(*store, Named(1), data.substr(0, RoundDown(500'000, 512))));
  ASSERT_OK(store->RecoverClose(Restamp(1, 1, 2, RoundDown(500'000, 512))));
  EXPECT_EQ(std::filesystem::file_size(DataFile(1)), RoundDown(500'000, 512));
}

TEST_F(StoreFaults, SyncedBytesOutliveAChecksumThatReachedTheDiskAheadOfItsData) {
  const std::string data = Pattern(2000);
  auto writer = Begin(1, data.substr(0, 700));
  ASSERT_OK(writer->Sync());
  ASSERT_OK(Send(*writer, data, 512));
  Crash(std::move(writer), [&] { std::filesystem::resize_file(DataFile(1), 700); });
  EXPECT_TRUE(Holds(*store, Named(1), data.substr(0, 700)));
}

TEST_F(StoreFaults, UnsyncedReplicasThatAPowerCutToreAreDropped) {
  Begin(1, Pattern(kSmall));
  Crash(Begin(2, Pattern(kLarge)), [&] {
    Overwrite(root + "/slots/0", 5000, "an earlier replica");
    std::filesystem::remove(DataFile(2));
  });
  EXPECT_EQ(Listed().size(), 0);
  EXPECT_EQ(FilesUnder(root + "/blocks").size() + FilesUnder(root + "/slots").size(), 0);
}

TEST_F(StoreFaults, SyncedBytesAreNotRemovedForTheLossOfTheirChecksums) {
  auto writer = Begin(1, Pattern(kLarge));
  ASSERT_OK(writer->Sync());
  Crash(std::move(writer), [&] { std::filesystem::remove(DataFile(1) + ".meta"); });
  EXPECT_FAILS(store->Read(Named(1)), Code::kNotFound, "blk_1.meta");
  EXPECT_TRUE(Must(ReadWholeFile(disk, DataFile(1))) == Pattern(kLarge));
}

TEST_P(StoreFault, ALateRecoveryDoesNotReopenWhatItsStampClosed) {
  Put(1, data);
  EXPECT_FAILS(store->Reopen(Restamp(1, 1, 1, 0)), Code::kInvalidArgument, "already finalized");
  EXPECT_EQ(Listed().at(0).state, ReplicaState::kFinalized);
}

TEST_F(StoreFaults, AnOlderIndexLeavesLaterPacksAlone) {
  store.reset();
  CopyDisk(root + "/index", temp / "backup");
  Restart();
  Put(1, Pattern(kSmall));
  const std::string pack = Must(ReadWholeFile(disk, root + "/packs/1.pack"));
  Crash(nullptr, [&] {
    std::filesystem::remove_all(root + "/index");
    std::filesystem::rename(temp / "backup", root + "/index");
  });
  Put(2, "later");
  ASSERT_OK(Delete({Named(2)}));
  EXPECT_TRUE(test::Eventually([&] { return FilesUnder(root + "/packs").size() == 1; }));
  EXPECT_TRUE(Must(ReadWholeFile(disk, root + "/packs/1.pack")) == pack);
}

TEST_F(StoreFaults, FilesThatARowOwnsAreNeverSwept) {
  Put(1, Pattern(kLarge));
  Put(2, Pattern(kLarge));
  Crash(nullptr, [&] {
    const auto index =
        Must(ReplicaIndex::Open(root + "/index", /*is_new=*/false, kMiB,
                                std::make_shared<DiskHealth>(root, std::chrono::minutes(1))));
    Must(index->MarkLoose({{kStorePool, BlockId(1)}}));
    Must(index->Commit({{{kStorePool, BlockId(2)}, {}}}, ReplicaIndex::Durability::kSynced));
  });
  ASSERT_TRUE(test::Eventually([&] { return !std::filesystem::exists(DataFile(2)); }));
  EXPECT_TRUE(Holds(*store, Named(1), Pattern(kLarge)));
}

TEST_F(StoreFaults, OnAFullDiskADeletionDropsTheBallastAndNoPackIsCopied) {
  Put(1, Pattern(kSmall));
  Put(2, Pattern(kSmall));
  Restart();
  Put(3, Pattern(kSmall));
  EXPECT_EQ(std::filesystem::file_size(root + "/ballast"), kMiB);
  disk.SetFull(true);
  ASSERT_OK(Delete({Named(1), Named(3)}));
  EXPECT_FALSE(std::filesystem::exists(root + "/ballast"));
  ASSERT_TRUE(test::Eventually([&] { return !std::filesystem::exists(root + "/packs/2.pack"); }));
  EXPECT_EQ(FilesUnder(root + "/packs").size(), 1);

  disk.SetFull(false);
  EXPECT_TRUE(test::Eventually([&] { return !std::filesystem::exists(root + "/packs/1.pack"); }));
  EXPECT_TRUE(test::Eventually([&] { return std::filesystem::exists(root + "/ballast"); }));
  EXPECT_TRUE(Holds(*store, Named(2), Pattern(kSmall)));
}

TEST_P(StoreFault, AFullDiskLosesNothingAndRecovers) {
  Put(1, data);
  Put(2, data);
  const auto writer = Begin(3, data.substr(0, data.size() - 3000));
  disk.SetFull(true);
  EXPECT_FAILS(Send(*writer, data), Code::kNoSpace, root);
  EXPECT_FAILS(writer->Finalize(), Code::kNoSpace, root);
  EXPECT_FAILS(store->Create({.name = Named(4)}), Code::kNoSpace, root);
  EXPECT_EQ(store->Usage().front().remaining_bytes, 0);
  EXPECT_TRUE(Holds(*store, Named(3), data.substr(0, data.size() - 3000)));
  ASSERT_OK(Delete({Named(2)}));

  disk.SetFull(false);
  ASSERT_OK(Send(*writer, data));
  ASSERT_OK(writer->Finalize());
  EXPECT_TRUE(test::Eventually([&] {
    return BytesUnder(root + "/packs") + BytesUnder(root + "/blocks") < data.size() * 21 / 10;
  }));
  EXPECT_TRUE(Holds(*store, Named(1), data));
  EXPECT_TRUE(Holds(*store, Named(3), data));
}

TEST_F(StoreFaults, AFailedMoveToOwnFilesKeepsTheReplicaAndLeaksNothing) {
  const std::string data = Pattern(kSmall);
  const auto writer = Begin(1, data);
  disk.SetFull(true);
  EXPECT_FAILS(writer->Sync(), Code::kNoSpace, root);
  disk.SetFull(false);
  ASSERT_OK(writer->Finalize());
  EXPECT_TRUE(test::Eventually([&] { return FilesUnder(root + "/blocks").empty(); }));
  EXPECT_TRUE(Holds(*store, Named(1), data));
}

TEST_F(StoreFaults, ReservedSpaceIsNotUsed) {
  const std::uint64_t reserved = Must(disk.Space(root)).capacity_bytes - kMiB;
  store.reset();
  store = Must(OpenStore(disk, root, reserved));
  EXPECT_EQ(store->Usage().front().capacity_bytes, kMiB);
  Put(1, Pattern(kLarge));
  const auto writer = Begin(2);
  EXPECT_FAILS(Send(*writer, Pattern(kLarge)), Code::kNoSpace, "dfs.datanode.du.reserved");
  EXPECT_LE(store->Usage().front().used_bytes, kMiB);
  ASSERT_OK(Delete({Named(1)}));
  EXPECT_OK(Send(*writer, Pattern(kLarge)));
}

TEST_P(StoreFault, AFailedSyncNeverTurnsIntoSuccess) {
  Put(1, data);
  const auto writer = Begin(2, data);
  disk.SetSyncsFail(true);
  EXPECT_FAILS(writer->Finalize(), Code::kIo, "syncing");
  disk.SetSyncsFail(false);
  EXPECT_FAILS(writer->Finalize(), Code::kIo, "syncing");
  EXPECT_FAILS(store->Reopen(Restamp(2, 1, 2, 0)), Code::kIo, "syncing");
  EXPECT_FALSE(store->RecoverClose(Restamp(2, 1, 2, data.size())));
  Put(3, data);
  EXPECT_TRUE(Holds(*store, Named(1), data));
  EXPECT_TRUE(Holds(*store, Named(3), data));
}

TEST_F(StoreFaults, BytesWhoseSyncFailedDoNotReturnWithARestart) {
  const std::string data = Pattern(kLarge);
  auto writer = Begin(1, data.substr(0, 700));
  ASSERT_OK(writer->Sync());
  ASSERT_OK(Send(*writer, data));
  disk.SetSyncsFail(true);
  EXPECT_FAILS(writer->Sync(), Code::kIo, "syncing");
  disk.SetSyncsFail(false);
  Crash(std::move(writer));
  EXPECT_TRUE(Holds(*store, Named(1), data.substr(0, 700)));
}

TEST_F(StoreFaults, APackThatCannotBeReadGivesUpWhatItCanAndIsLeftAlone) {
  for (int id = 1; id <= 4; ++id) Put(id, Pattern(kSmall, id));
  const std::string pack = root + "/packs/1.pack";
  std::filesystem::resize_file(pack, std::filesystem::file_size(pack) - 10);
  ASSERT_OK(Delete({Named(1)}));
  ASSERT_TRUE(test::Eventually([&] { return BytesUnder(root + "/packs") > 6 * kSmall; }));

  // Sweeping these files takes a later round, in which a retry would start a third pack.
  for (int round = 0; round < 3; ++round) {
    Copy(Named(5), Pattern(kLarge));
    ASSERT_TRUE(test::Eventually([&] { return FilesUnder(root + "/blocks").empty(); }));
  }
  EXPECT_THAT(FilesUnder(root + "/packs"),
              testing::ElementsAre(testing::Key(pack), testing::Key(root + "/packs/2.pack")));
  ASSERT_OK(Delete({Named(4)}));
  EXPECT_TRUE(ComesToHoldOnly(2 * kSmall));
  for (const int id : {2, 3}) EXPECT_TRUE(Holds(*store, Named(id), Pattern(kSmall, id)));
}

}  // namespace
}  // namespace weft::datanode::store_test
