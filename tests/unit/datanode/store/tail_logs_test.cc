#include "datanode/store/tail_logs.h"

#include "store_fixture.h"

namespace weft::datanode::store_test {
namespace {

class TailLogged : public StoreFixture {
 protected:
  static constexpr std::size_t kStep = 700;

  void Hsync(ReplicaWriter& writer, int times, std::size_t step = kStep) const {
    for (int time = 0; time < times; ++time) {
      Must(Send(writer, data, RoundDown(writer.length(), 512), writer.length() + step));
      Must(writer.Sync());
    }
  }

  /// Takes from the replica's own files all that only the log has made durable.
  void LoseFilesFrom(std::int64_t id, std::size_t length) const {
    std::filesystem::resize_file(DataFile(id), length);
    std::filesystem::resize_file(DataFile(id) + ".meta", 7 + (length / 512 * 4));
  }

  const std::string data = Pattern(2 * TailLog::kBytes);
  const std::string log = root + "/tails/0";
};

TEST_F(TailLogged, HsyncedBytesOutliveTheLossOfAllThatWasNotSyncedTwiceOver) {
  std::int64_t id = 0;
  for (const auto type : {ChecksumType::kCrc32c, ChecksumType::kCrc32, ChecksumType::kNull}) {
    auto writer = Begin(++id, {}, {type, 512});
    Hsync(*writer, 20);
    for (int cut = 0; cut < 2; ++cut) {
      Crash(std::exchange(writer, nullptr), [&] { LoseFilesFrom(id, 2 * kStep); });
      EXPECT_TRUE(Holds(*store, Named(id), data.substr(0, 20 * kStep)));
    }
    ASSERT_OK(Recover(id, 2, 20 * kStep));
    EXPECT_TRUE(Holds(*store, Named(id, 2), data.substr(0, 20 * kStep)));
  }
  Restart();
  EXPECT_THAT(FilesUnder(root + "/tails"), testing::IsEmpty());
}

TEST_F(TailLogged, AKillAlsoKeepsWhatWasOnlyFlushed) {
  auto writer = Begin(1);
  Hsync(*writer, 5);
  ASSERT_OK(Send(*writer, data, 0, 9000));
  Crash(std::move(writer));
  EXPECT_TRUE(Holds(*store, Named(1), data.substr(0, 9000)));
}

TEST_F(TailLogged, ATornRecordEndsTheReplica) {
  auto writer = Begin(1);
  Hsync(*writer, 5);
  Crash(std::move(writer), [&] {
    LoseFilesFrom(1, 2 * kStep);
    Overwrite(log, (2 * kStep) + 200, "torn");
  });
  EXPECT_TRUE(Holds(*store, Named(1), data.substr(0, 4 * kStep)));
}

TEST_F(TailLogged, AFullLogStartsOver) {
  constexpr std::size_t kLong = 60'000;
  auto writer = Begin(1);
  // Two in the files, eight in the log, one in the files again, and two in the log.
  Hsync(*writer, 13, kLong);
  Crash(std::move(writer), [&] { LoseFilesFrom(1, 11 * kLong); });
  EXPECT_TRUE(Holds(*store, Named(1), data.substr(0, 13 * kLong)));
  EXPECT_EQ(BytesUnder(root + "/tails"), TailLog::kBytes);
}

TEST_F(TailLogged, AnEarlierReplicasRecordsAreNotReplayed) {
  Hsync(*Begin(1), 9);
  ASSERT_OK(Delete({Named(1)}));
  auto writer = Begin(1);
  Hsync(*writer, 3);
  EXPECT_EQ(FilesUnder(root + "/tails").size(), 1);
  Crash(std::move(writer));
  EXPECT_TRUE(Holds(*store, Named(1), data.substr(0, 3 * kStep)));
}

TEST_F(TailLogged, AFailedSyncOfTheLogIsFinalAndKeepsTheEarlierOnes) {
  auto writer = Begin(1);
  Hsync(*writer, 5);
  ASSERT_OK(Send(*writer, data, 0, 9000));
  disk.SetSyncsFail(true);
  EXPECT_FAILS(writer->Sync(), Code::kIo, log);
  disk.SetSyncsFail(false);
  EXPECT_FAILS(writer->Sync(), Code::kIo, log);
  EXPECT_TRUE(Holds(*store, Named(1), data.substr(0, 5 * kStep)));
}

TEST_F(TailLogged, OneThatCannotBeReplayedDoesNotPassForAShortOne) {
  auto writer = Begin(1);
  Hsync(*writer, 5);
  Crash(std::move(writer), [&] {
    LoseFilesFrom(1, 2 * kStep);
    disk.SetFull(true);
  });
  EXPECT_FAILS(store->Read(Named(1)), Code::kNoSpace, "blk_1");
  EXPECT_FAILS(store->Fence(Named(1), GenerationStamp(2)), Code::kNoSpace, "blk_1");
  disk.SetFull(false);
  Restart();
  EXPECT_TRUE(Holds(*store, Named(1), data.substr(0, 5 * kStep)));
}

}  // namespace
}  // namespace weft::datanode::store_test
