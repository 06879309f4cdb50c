#include "store_fixture.h"

namespace weft::datanode::store_test {
namespace {

using testing::IsEmpty;

using TemporaryReplica = StoreSizeFixture;
INSTANTIATE_TEST_SUITE_P(Sizes, TemporaryReplica, testing::Values(kSmall, kLarge));

TEST_P(TemporaryReplica, CountsOnlyOnceFinalized) {
  const auto copy = Copy(Named(1), data);
  ASSERT_OK(copy->Sync());
  EXPECT_FAILS(store->Read(Named(1)), Code::kReplicaNotFound, "blk_1");
  EXPECT_THAT(Listed(), IsEmpty());
  EXPECT_THAT(TakeChanges(), IsEmpty());

  ASSERT_OK(copy->Finalize());
  EXPECT_THAT(Unsynced(), IsEmpty());
  EXPECT_EQ(TakeChanges().at(0).replica.state, ReplicaState::kFinalized);
  EXPECT_TRUE(Holds(*store, Named(1), data));
}

TEST_P(TemporaryReplica, IsGoneWithItsWriterOrItsProcess) {
  Put(1, "the old one");
  Copy(Named(1, 2), data);
  EXPECT_EQ(store->Usage().front().used_bytes, 15);
  Crash(Copy(Named(2), data));
  EXPECT_EQ(Listed().size(), 1);
  EXPECT_TRUE(ComesToHoldOnly(1000));
  EXPECT_TRUE(Holds(*store, Named(1), "the old one"));
}

TEST_P(TemporaryReplica, ReplacesOneOfAnySizeAndStateWithoutDisturbingItsReader) {
  std::uint64_t stamp = 1;
  for (const std::size_t old_size : {kSmall, kLarge}) {
    for (const bool finalized : {true, false}) {
      ASSERT_OK(Delete({Named(1, stamp)}));
      const std::string damaged = Pattern(old_size, 9);
      auto writer = Begin(1, damaged);
      if (finalized) Must(writer->Finalize());
      writer.reset();
      const auto reader = Must(store->Read(Named(1)));
      stamp = finalized ? 1 : 2;
      const auto copy = Copy(Named(1, stamp), data);
      EXPECT_TRUE(Holds(*store, Named(1), damaged));
      ASSERT_OK(copy->Finalize());
      EXPECT_TRUE(Holds(*store, Named(1, stamp), data));
      EXPECT_TRUE(Must(ReadVerified(*reader)) == damaged);
      EXPECT_EQ(store->Usage().front().replica_count, 1);
    }
  }
  EXPECT_TRUE(ComesToHoldOnly(data.size()));
  Restart();
  EXPECT_TRUE(Holds(*store, Named(1, stamp), data));
}

TEST_P(TemporaryReplica, TwoOfOneBlockKeepApartAndTheNewerStays) {
  const auto stale_writer = Begin(1, Pattern(data.size(), 7));
  const auto older = Copy(Named(1, 2), Pattern(data.size(), 8));
  const auto newer = Copy(Named(1, 3), data);
  ASSERT_OK(newer->Finalize());
  EXPECT_FAILS(stale_writer->Finalize(), Code::kIo, "fenced");
  EXPECT_FAILS(older->Finalize(), Code::kAlreadyExists, "stamp 3");
  EXPECT_FAILS(store->Create({.name = Named(1, 2), .temporary = true}), Code::kAlreadyExists,
               "stamp 3");
  EXPECT_TRUE(Holds(*store, Named(1, 3), data));
}

TEST_P(TemporaryReplica, DoesNotUndoAnAppendUnderTheSameStamp) {
  const std::size_t closed = data.size() - 100;
  Put(1, data.substr(0, closed));
  const auto copy = Copy(Named(1), data.substr(0, closed));
  const auto appender = Must(store->Reopen({.name = Named(1),
                                            .new_stamp = GenerationStamp(1),
                                            .min_length = closed,
                                            .exact_length = true}));
  ASSERT_OK(Send(*appender, data));
  EXPECT_FAILS(copy->Finalize(), Code::kAlreadyExists, "has grown");
  ASSERT_OK(appender->Finalize());
  EXPECT_FAILS(copy->Finalize(), Code::kAlreadyExists, "has grown");
  EXPECT_TRUE(Holds(*store, Named(1), data));
}

TEST_P(TemporaryReplica, AFailedSyncLeavesTheOldOne) {
  Put(1, data);
  auto copy = Copy(Named(1, 2), Pattern(data.size(), 2));
  disk.SetSyncsFail(true);
  EXPECT_FAILS(copy->Finalize(), Code::kIo, "syncing");
  disk.SetSyncsFail(false);
  copy.reset();
  EXPECT_TRUE(ComesToHoldOnly(data.size()));
  EXPECT_TRUE(Holds(*store, Named(1), data));
}

TEST_P(TemporaryReplica, RevealedItIsOneBeingWritten) {
  Put(1, Pattern(data.size(), 2));
  const std::size_t sent = data.size() - 700;
  auto copy = Copy(Named(1, 2), data.substr(0, sent));
  ASSERT_OK(copy->Reveal());
  EXPECT_FAILS(copy->Reveal(), Code::kInvalidArgument, "not temporary");
  EXPECT_THAT(Unsynced(), IsEmpty());
  EXPECT_EQ(TakeChanges().back().replica.state, ReplicaState::kBeingWritten);
  EXPECT_EQ(Must(store->Read(Named(1, 2)))->visible_length(), sent);
  copy.reset();
  Crash(nullptr);

  const auto writer = Must(store->Reopen(Restamp(1, 2, 3, sent)));
  ASSERT_OK(Send(*writer, data));
  ASSERT_OK(writer->Finalize());
  EXPECT_TRUE(Holds(*store, Named(1, 3), data));
  EXPECT_TRUE(ComesToHoldOnly(data.size()));
}

}  // namespace
}  // namespace weft::datanode::store_test
