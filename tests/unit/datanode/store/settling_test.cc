#include "datanode/store/fences.h"
#include "store_fixture.h"

namespace weft::datanode::store_test {
namespace {

using SettledReplicas = StoreFixture;
using SettledReplica = StoreSizeFixture;
INSTANTIATE_TEST_SUITE_P(Sizes, SettledReplica, testing::Values(kSmall, kLarge));

Reopening Appending(std::int64_t id, std::uint64_t stamp, std::uint64_t length) {
  return {.name = Named(id),
          .new_stamp = GenerationStamp(stamp),
          .min_length = length,
          .exact_length = true};
}

TEST_P(SettledReplica, IsAppendedToOnlyAtItsExactLength) {
  const std::size_t closed = data.size() - 1000;
  auto writer = Begin(1, data.substr(0, closed));
  EXPECT_FAILS(store->Reopen(Appending(1, 2, closed)), Code::kInvalidArgument, "not finalized");
  ASSERT_OK(writer->Finalize());
  EXPECT_FAILS(store->Reopen(Appending(1, 2, closed - 1)), Code::kIo, "counts on");
  EXPECT_FAILS(store->Reopen(Appending(1, 2, closed + 1)), Code::kIo, "counts on");

  writer = Must(store->Reopen(Appending(1, 1, closed)));
  EXPECT_EQ(Must(store->Read(Named(1)))->visible_length(), closed);
  ASSERT_OK(Send(*writer, data));
  // The new checksum of the old last chunk reached the disk, and its bytes did not.
  Crash(std::move(writer), [&] { std::filesystem::resize_file(DataFile(1), closed); });
  EXPECT_TRUE(Holds(*store, Named(1), data.substr(0, closed)));
}

TEST_P(SettledReplica, AFenceStopsTheWriterAndAllOlderStamps) {
  int interrupts = 0;
  const auto writer =
      Must(store->Create({.name = Named(1, 2), .interrupt = [&] { ++interrupts; }}));
  ASSERT_OK(Send(*writer, data));
  const FencedReplica fenced = Must(store->Fence(Named(1, 2), GenerationStamp(5))).value();
  EXPECT_EQ(interrupts, 1);
  EXPECT_EQ(fenced.disk_id, Must(store->DiskOf(Named(1))));
  EXPECT_EQ(fenced.replica.length, data.size());
  EXPECT_FALSE(fenced.survived_restart);

  EXPECT_FAILS(writer->Finalize(), Code::kIo, "fenced");
  EXPECT_FAILS(store->Reopen(Restamp(1, 2, 4, 0)), Code::kInvalidArgument, "recovery 5");
  EXPECT_FAILS(store->RecoverClose(Restamp(1, 2, 4, data.size())), Code::kInvalidArgument,
               "recovery 5");
  EXPECT_FAILS(store->Create({.name = Named(1, 4)}), Code::kInvalidArgument, "recovery 5");
  EXPECT_FAILS(store->Fence(Named(1, 2), GenerationStamp(4)), Code::kInvalidArgument, "recovery 5");
  EXPECT_OK(store->Fence(Named(1, 2), GenerationStamp(5)));
}

TEST_F(SettledReplicas, AFenceHoldsWhereThereIsNoReplicaAndNeverPromotesAStaleOne) {
  EXPECT_FALSE(Must(store->Fence(Named(1), GenerationStamp(5))));
  EXPECT_FAILS(store->Create({.name = Named(1)}), Code::kInvalidArgument, "recovery 5");
  EXPECT_FAILS(store->Settle(Named(1, 5), 0), Code::kReplicaNotFound, "blk_1");

  Put(2, "stale");
  EXPECT_FAILS(store->Settle(Named(2, 5), 5), Code::kInvalidArgument, "not fenced");
  EXPECT_FALSE(Must(store->Fence(Named(2, 3), GenerationStamp(5))));
  EXPECT_FAILS(store->Settle(Named(2, 5), 5), Code::kReplicaNotFound, "stale");
}

// HDFS-7065.
TEST_P(SettledReplica, AnOlderRecoveryCannotFinishAfterANewer) {
  Begin(1, data);
  ASSERT_OK(store->Fence(Named(1), GenerationStamp(2)));
  ASSERT_OK(store->Fence(Named(1), GenerationStamp(3)));
  EXPECT_FAILS(store->Settle(Named(1, 2), 10), Code::kInvalidArgument, "recovery 3");
  EXPECT_FAILS(store->Settle(Named(1, 3), data.size() + 1), Code::kIo, "cannot be cut");
  ASSERT_OK(store->Settle(Named(1, 3), data.size()));
  EXPECT_OK(store->Settle(Named(1, 3), data.size()));
  EXPECT_FAILS(store->Settle(Named(1, 3), 10), Code::kInvalidArgument, "already settled");
  Restart();
  EXPECT_FAILS(Recover(1, 2, 10), Code::kInvalidArgument, "cannot go back");
  EXPECT_TRUE(Holds(*store, Named(1, 3), data));
}

TEST_P(SettledReplica, ARestartShowsUntilAWriterHasResumed) {
  Crash(Begin(1, data));
  EXPECT_TRUE(Must(store->Fence(Named(1), GenerationStamp(2)))->survived_restart);
  ASSERT_OK(store->Reopen(Restamp(1, 1, 3, data.size())));
  EXPECT_FALSE(Must(store->Fence(Named(1), GenerationStamp(4)))->survived_restart);
}

TEST_P(SettledReplica, ARestartDoesNotShowOnceAWriterHasBeenHandedOver) {
  Crash(Begin(1, data));
  ASSERT_OK(store->Reopen(Restamp(1, 1, 1, data.size())));
  EXPECT_FALSE(Must(store->Fence(Named(1), GenerationStamp(2)))->survived_restart);
}

TEST_P(SettledReplica, IsCutAnywhereUnderEveryChecksumAndGrowsAgain) {
  std::vector<std::string> expected;
  for (const auto type : {ChecksumType::kCrc32c, ChecksumType::kCrc32, ChecksumType::kNull}) {
    for (const std::size_t length :
         {std::size_t{0}, std::size_t{1}, std::size_t{1024}, data.size() / 2, data.size() - 1}) {
      for (const bool finalized : {true, false}) {
        const auto id = std::ssize(expected);
        SCOPED_TRACE(id);
        const auto writer = Begin(id, data, {type, 512});
        if (finalized) Must(writer->Finalize());
        EXPECT_EQ(Must(Recover(id, 2, length)).state, ReplicaState::kFinalized);
        EXPECT_TRUE(Holds(*store, Named(id, 2), expected.emplace_back(data.substr(0, length))));
        if (finalized) continue;
        const auto appender = Must(store->Reopen(Appending(id, 3, length)));
        ASSERT_OK(Send(*appender, expected.back() += Pattern(600, 2), RoundDown(length, 512)));
        ASSERT_OK(appender->Finalize());
      }
    }
  }
  EXPECT_THAT(Unsynced(), testing::IsEmpty());
  const std::uint64_t used_bytes = store->Usage().front().used_bytes;
  Restart();
  EXPECT_EQ(store->Usage().front().used_bytes, used_bytes);
  for (std::int64_t id = 0; id < std::ssize(expected); ++id) {
    EXPECT_TRUE(Holds(*store, Named(id, 2), expected[id])) << id;
  }
}

TEST_P(SettledReplica, AReaderKeepsItsBytesThroughACutAndAnAppend) {
  for (const int id : {1, 2}) {
    const auto writer = Begin(id, data);
    if (id == 1) Must(writer->Finalize());
    const auto reader = Must(store->Read(Named(id)));
    const std::size_t length = data.size() / 2;
    ASSERT_OK(Recover(id, 2, length));
    const std::string regrown = data.substr(0, length) + Pattern(length, 2);
    const auto appender = Must(store->Reopen(Appending(id, 3, length)));
    ASSERT_OK(Send(*appender, regrown));
    ASSERT_OK(appender->Finalize());
    EXPECT_TRUE(Must(ReadVerified(*reader)) == data);
    EXPECT_TRUE(Holds(*store, Named(id, 3), regrown));
  }
  EXPECT_TRUE(ComesToHoldOnly(2 * data.size()));
}

TEST_F(SettledReplicas, ACutNeverGivesDamageAFreshChecksum) {
  const std::string data = Pattern(kLarge);
  std::int64_t id = 0;
  for (const auto type : {ChecksumType::kCrc32c, ChecksumType::kCrc32, ChecksumType::kNull}) {
    Put(++id, data, {type, 512});
    Overwrite(DataFile(id), 5130, "rot");
    EXPECT_FAILS(Recover(id, 2, 5200), Code::kChecksum, "CRC32C");
    EXPECT_EQ(Listed().back().length, kLarge);
  }
  Put(++id, data);
  Overwrite(DataFile(id) + ".meta", 20, "rot");
  EXPECT_FAILS(Recover(id, 2, 5200), Code::kChecksum, "CRC32C");

  // Elsewhere it stays as detectable as it was.
  Put(++id, data);
  Overwrite(DataFile(id), 100, "rot");
  EXPECT_EQ(Must(Recover(id, 2, 5200)).crc32c, ec::Crc32c(AsBytes(data.substr(0, 5200))));
  EXPECT_FAILS(ReadVerified(*Must(store->Read(Named(id)))), Code::kChecksum, "");
}

TEST_F(SettledReplicas, DamageInWhatIsCutOffIsNoObstacle) {
  const std::string data = Pattern(kLarge);
  Put(1, data);
  Overwrite(DataFile(1) + ".meta", 400, "rot");
  Put(2, data, {ChecksumType::kCrc32, 512});
  Overwrite(DataFile(2), 6000, "rot");
  for (const int id : {1, 2}) {
    ASSERT_OK(Recover(id, 2, 5200));
    EXPECT_TRUE(Holds(*store, Named(id, 2), data.substr(0, 5200)));
  }

  // Other bytes, with checksums to match.
  Put(3, data);
  Put(4, Pattern(kLarge, 4));
  for (const char* suffix : {"", ".meta"}) {
    std::filesystem::rename(DataFile(4) + suffix, DataFile(3) + suffix);
  }
  EXPECT_FAILS(Recover(3, 2, 5200), Code::kChecksum, "CRC32C");
}

TEST_P(SettledReplica, ADamagedChunkIsCutOnRequestAndStaysDamaged) {
  Put(1, data);
  const std::string file = GetParam() == kSmall ? root + "/packs/1.pack" : DataFile(1);
  Overwrite(file, Must(store->Read(Named(1)))->file().offset + 5130, "rot");
  EXPECT_FAILS(Recover(1, 2, 5200), Code::kChecksum, "CRC32C");
  const ReplicaInfo kept = Must(store->Settle(Named(1, 2), 5200, OnDamage::kKeep));
  Restart();
  const auto reader = Must(store->Read(Named(1, 2)));
  EXPECT_FAILS(ReadVerified(*reader), Code::kChecksum, "5120");
  std::string stored(5200, '\0');
  ASSERT_OK(reader->Read(0, AsMutableBytes(stored)));
  EXPECT_TRUE(stored.starts_with(data.substr(0, 5120)));
  EXPECT_NE(kept.crc32c, ec::Crc32c(AsBytes(stored)));
}

TEST_F(SettledReplicas, BytesThatACrashLeftPastTheCutNeverComeBack) {
  const std::string data = Pattern(kLarge);
  Put(1, data);
  CopyDisk(root + "/blocks", temp / "uncut");
  ASSERT_OK(Recover(1, 2, 5200));
  EXPECT_EQ(std::filesystem::file_size(DataFile(1)), 5200);
  Crash(nullptr, [&] {
    std::filesystem::remove_all(root + "/blocks");
    std::filesystem::rename(temp / "uncut", root + "/blocks");
  });
  EXPECT_TRUE(Holds(*store, Named(1, 2), data.substr(0, 5200)));
  Crash(Must(store->Reopen(Appending(1, 3, 5200))));
  EXPECT_TRUE(Holds(*store, Named(1, 3), data.substr(0, 5200)));
}

TEST_P(SettledReplica, AfterAFailedSyncItOffersWhatWasSyncedBefore) {
  const std::size_t synced = data.size() - 1000;
  const auto writer = Begin(1, data.substr(0, synced));
  ASSERT_OK(writer->Sync());
  ASSERT_OK(Send(*writer, data));
  disk.SetSyncsFail(true);
  EXPECT_FAILS(writer->Sync(), Code::kIo, "syncing");
  disk.SetSyncsFail(false);
  const FencedReplica fenced = Must(store->Fence(Named(1), GenerationStamp(2))).value();
  EXPECT_TRUE(fenced.survived_restart);
  ASSERT_EQ(fenced.replica.length, synced);
  ASSERT_OK(store->Settle(Named(1, 2), synced));
  EXPECT_TRUE(Holds(*store, Named(1, 2), data.substr(0, synced)));
}

TEST(FencesTest, AreForgottenWithAgeAndNumberAndThenCannotSettle) {
  ManualClock clock;
  Fences fences(clock);
  const BlockKey block = KeyOfBlock(Named(0));
  ASSERT_OK(fences.Raise(Named(0), GenerationStamp(2)));
  clock.Advance(Fences::kLifetime / 2);
  ASSERT_OK(fences.Raise(Named(0), GenerationStamp(3)));
  clock.Advance(Fences::kLifetime / 2);
  EXPECT_FALSE(fences.Admit(block, GenerationStamp(1)));
  clock.Advance(Fences::kLifetime / 2);
  EXPECT_OK(fences.Admit(block, GenerationStamp(1)));

  for (std::int64_t id = 0; std::cmp_less_equal(id, Fences::kMaxFences); ++id) {
    ASSERT_OK(fences.Raise(Named(id), GenerationStamp(4)));
  }
  EXPECT_FAILS(fences.StampFencedBy(block, GenerationStamp(4)), Code::kInvalidArgument,
               "not fenced");
  EXPECT_OK(fences.StampFencedBy(KeyOfBlock(Named(1)), GenerationStamp(4)));
}

}  // namespace
}  // namespace weft::datanode::store_test
