#include <thread>

#include "store_fixture.h"
#include "support/eventually.h"

namespace weft::datanode::store_test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

using StoredReplicas = StoreFixture;
using StoredReplica = StoreSizeFixture;
INSTANTIATE_TEST_SUITE_P(Sizes, StoredReplica, testing::Values(kSmall, kLarge));

TEST_F(StoredReplicas, KeepEveryLengthUnderEveryChecksum) {
  std::vector<std::string> written;
  for (const ec::ChecksumSpec checksum : {ec::ChecksumSpec{},
                                          {ChecksumType::kCrc32, 512},
                                          {ChecksumType::kNull, 512},
                                          {ChecksumType::kCrc32c, 7},
                                          {ChecksumType::kCrc32c, 100'000}}) {
    for (const std::size_t length : {0, 1, 511, 512, 513, 70'000, 262'143, 262'144, 600'001}) {
      const auto id = std::ssize(written);
      const ReplicaInfo info = Put(id, written.emplace_back(Pattern(length, id + 1)), checksum);
      EXPECT_EQ(info.crc32c, ec::Crc32c(AsBytes(written.back())));
      EXPECT_THAT(Unsynced(), IsEmpty());
    }
  }
  Restart();
  for (std::int64_t id = 0; id < std::ssize(written); ++id) {
    EXPECT_TRUE(Holds(*store, Named(id), written[id])) << id;
  }
}

TEST_F(StoredReplicas, ShareAPackUnlessLargeOrSynced) {
  for (int id = 1; id <= 20; ++id) {
    const auto writer = Must(store->Create({.name = Named(id), .size_hint = 128 * kMiB}));
    ASSERT_OK(Send(*writer, Pattern(1000)));
    ASSERT_OK(writer->Finalize());
  }
  EXPECT_EQ(FilesUnder(root + "/packs").size(), 1);
  EXPECT_LT(BytesUnder(root + "/packs"), 20 * 1100);
  EXPECT_THAT(FilesUnder(root + "/blocks"), IsEmpty());

  const auto synced = Begin(21, "a few bytes");
  ASSERT_OK(synced->Sync());
  EXPECT_THAT(Unsynced(), IsEmpty());
  EXPECT_EQ(Must(ReadWholeFile(disk, DataFile(21))), "a few bytes");
}

TEST_F(StoredReplicas, LargeOnesAreHadoopsPairOfFiles) {
  const std::string data = Pattern(kLarge);
  Put(7, data);
  std::string sums(ec::ChecksumSpec().SumsBytes(kLarge), '\0');
  ec::ComputeChecksums({}, AsBytes(data), AsMutableBytes(sums));
  EXPECT_TRUE(Must(ReadWholeFile(disk, DataFile(7))) == data);
  EXPECT_TRUE(Must(ReadWholeFile(disk, DataFile(7) + ".meta")) ==
              std::string("\0\1\2\0\0\2\0", 7) + sums);
}

TEST_P(StoredReplica, TakesBothFormsOfPartialChunkAndResends) {
  const std::size_t base = RoundDown(data.size() - 40'000, 512);
  std::int64_t id = 0;
  for (const auto type : {ChecksumType::kCrc32c, ChecksumType::kCrc32, ChecksumType::kNull}) {
    const auto writer = Begin(++id, data.substr(0, base + 100), {type, 512});
    const std::vector<std::pair<std::size_t, std::size_t>> packets = {
        {0, 200},   {200, 300}, {250, 400},    {0, 50},
        {400, 512}, {0, 700},   {512, 30'000}, {0, 40'000}};
    for (const auto& [from, to] : packets) {
      ASSERT_OK(Send(*writer, data, base + from, base + to));
      EXPECT_TRUE(Holds(*store, Named(id), data.substr(0, writer->length()))) << to;
    }
    ASSERT_OK(Send(*writer, data));
    ASSERT_OK(writer->Finalize());
    EXPECT_TRUE(Holds(*store, Named(id), data));
  }
}

TEST_P(StoredReplica, RefusesMisshapenPacketsAndStaysAsItWas) {
  const auto writer = Begin(1, data);
  const std::string other = Pattern(data.size() + 5000, 2);
  EXPECT_FAILS(Send(*writer, other, RoundUp(data.size(), 512)), Code::kProtocol, "gap");
  EXPECT_FAILS(Send(*writer, other, data.size()), Code::kProtocol, "mid-chunk");
  EXPECT_FAILS(Send(*writer, other, RoundDown(data.size(), 512)), Code::kChecksum, "differs");
  EXPECT_FAILS(writer->Append(data.size(), AsBytes("x"), {}), Code::kProtocol, "checksums");
  ASSERT_OK(writer->Finalize());
  EXPECT_FAILS(Send(*writer, other), Code::kProtocol, "already finalized");
  EXPECT_TRUE(Holds(*store, Named(1), data));
}

TEST_P(StoredReplica, AReaderKeepsItsViewThroughGrowthFinalizeAndDeletion) {
  const auto writer = Begin(1, data.substr(0, 700));
  writer->SetVisibleLength(600);
  writer->SetVisibleLength(10);
  const auto early = Must(store->Read(Named(1)));
  ASSERT_OK(Send(*writer, data));
  ASSERT_OK(writer->Finalize());
  const auto late = Must(store->Read(Named(1)));
  Put(2, Pattern(5000, 2));
  ASSERT_OK(Delete({Named(1), Named(2)}));
  ASSERT_TRUE(test::Eventually([&] { return FilesUnder(root + "/packs").empty(); }));

  EXPECT_EQ(early->visible_length(), 600);
  EXPECT_TRUE(Must(ReadVerified(*early)) == data.substr(0, 700));
  EXPECT_EQ(late->visible_length(), data.size());
  EXPECT_TRUE(Must(ReadVerified(*late)) == data);
  std::array<std::uint8_t, 8> bytes{};
  EXPECT_FAILS(early->Read(695, bytes), Code::kInvalidArgument, "passes its end");
  EXPECT_FAILS(early->ReadSums(512, bytes), Code::kInvalidArgument, "passes its end");
}

TEST_P(StoredReplica, ReopeningFencesTheOldWriter) {
  int interrupts = 0;
  auto old = Must(store->Create({.name = Named(1, 5), .interrupt = [&] { ++interrupts; }}));
  ASSERT_OK(Send(*old, data, 0, data.size() / 2));
  EXPECT_FAILS(store->Reopen(Restamp(1, 3, 4, 0)), Code::kInvalidArgument, "cannot go back");
  EXPECT_FAILS(store->Reopen(Restamp(1, 6, 7, 0)), Code::kReplicaNotFound, "stale");
  EXPECT_EQ(interrupts, 0);

  const auto writer = Must(store->Reopen(Restamp(1, 5, 6, 1024)));
  EXPECT_EQ(interrupts, 1);
  EXPECT_THAT(Unsynced(), IsEmpty());
  EXPECT_EQ(Must(store->Read(Named(1, 6)))->visible_length(), 1024);
  EXPECT_FAILS(Send(*old, data), Code::kIo, "fenced");
  EXPECT_FAILS(old->Sync(), Code::kIo, "fenced");
  EXPECT_FAILS(old->Finalize(), Code::kIo, "fenced");
  old.reset();
  ASSERT_OK(Send(*writer, data, 1024));
  EXPECT_EQ(Must(writer->Finalize()).stamp, GenerationStamp(6));
  EXPECT_TRUE(Holds(*store, Named(1, 6), data));
}

TEST_P(StoredReplica, AWriterThatIsGoneIsNotInterrupted) {
  Must(store->Create({.name = Named(1), .interrupt = [] { ADD_FAILURE(); }}));
  EXPECT_FAILS(store->Reopen(Restamp(1, 1, 2, 1)), Code::kIo, "counts on 1");
  ASSERT_OK(Send(*Must(store->Reopen(Restamp(1, 1, 2, 0))), data));
  EXPECT_TRUE(Holds(*store, Named(1, 2), data));
}

TEST_P(StoredReplica, CarriesOnAfterItWasFinalized) {
  Put(1, data.substr(0, data.size() - 1000));
  const auto writer = Must(store->Reopen(Restamp(1, 1, 2, 0)));
  EXPECT_THAT(Unsynced(), IsEmpty());
  ASSERT_OK(Send(*writer, data));
  ASSERT_OK(writer->Finalize());
  EXPECT_TRUE(test::Eventually([&] { return FilesUnder(root + "/packs").empty(); }));
  EXPECT_TRUE(Holds(*store, Named(1, 2), data));
  EXPECT_EQ(store->Usage().front().replica_count, 1);
}

TEST_P(StoredReplica, ALateCloseRecoveryCannotLowerTheStamp) {
  Begin(1, data);
  EXPECT_FAILS(store->RecoverClose(Restamp(1, 1, 2, 5)), Code::kIo, "counts on 5");
  ASSERT_OK(store->RecoverClose(Restamp(1, 1, 3, data.size())));
  EXPECT_FAILS(store->RecoverClose(Restamp(1, 1, 2, data.size())), Code::kInvalidArgument, "back");
  ASSERT_OK(store->RecoverClose(Restamp(1, 1, 4, data.size())));
  Crash(nullptr);
  EXPECT_EQ(Listed().at(0).state, ReplicaState::kFinalized);
  EXPECT_TRUE(Holds(*store, Named(1, 4), data));
}

TEST_P(StoredReplica, IsReplacedOnlyIfUnfinishedAndOlder) {
  const auto old = Begin(1, Pattern(data.size(), 2));
  EXPECT_FAILS(store->Create({.name = Named(1)}), Code::kAlreadyExists, "blk_1");
  const auto writer = Must(store->Create({.name = Named(1, 2)}));
  EXPECT_FAILS(old->Finalize(), Code::kIo, "fenced");
  ASSERT_OK(Send(*writer, data));
  ASSERT_OK(writer->Finalize());
  EXPECT_FAILS(store->Create({.name = Named(1, 3)}), Code::kAlreadyExists, "blk_1");
  EXPECT_TRUE(Holds(*store, Named(1, 2), data));
}

TEST_P(StoredReplica, EachDeletionIsAnswered) {
  Put(1, data);
  const auto writer = Begin(2, data);
  Put(3, data);
  ASSERT_OK(Delete({Named(1), Named(1), Named(2), Named(3, 0), Named(4)}));
  std::vector<std::string> heard;
  for (const ReplicaChange& change : TakeChanges()) {
    const char state = "wfd"[static_cast<int>(change.replica.state)];
    heard.push_back(fmt::format("{}{}", state, change.replica.id));
  }
  EXPECT_THAT(heard, ElementsAre("w1", "f1", "w2", "w3", "f3", "d1", "d2", "f3", "d4"));
  EXPECT_FAILS(writer->Finalize(), Code::kIo, "fenced");
  EXPECT_FAILS(store->Read(Named(1)), Code::kReplicaNotFound, "blk_1");
  EXPECT_FAILS(store->Delete("DS-none", {Named(3)}), Code::kNotFound, "DS-none");
  EXPECT_EQ(store->Usage().front().used_bytes,
            data.size() + ec::ChecksumSpec().SumsBytes(data.size()));
  EXPECT_EQ(Listed().size(), 1);
}

TEST_F(StoredReplicas, AreListedInSignedOrderBySliceAndPool) {
  const std::vector<std::int64_t> ids = {INT64_MIN, -17, -1, 0, 5, 256, INT64_MAX};
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto writer = Begin(ids[i], Pattern(i % 3 == 0 ? kLarge : 10));
    if (i % 2 == 0) Must(writer->Finalize());
  }
  const std::string other_pool = std::string(kStorePool) + "0";
  ASSERT_OK(Must(store->Create({.name = {other_pool, BlockId(1), {}}}))->Finalize());

  std::vector<std::int64_t> listed;
  std::optional<BlockId> after;
  for (std::size_t count = 2; count == 2;) {
    const auto slice = Must(store->List(store->Usage().front().disk_id, kStorePool, after, 2));
    for (const ReplicaInfo& replica : slice) {
      EXPECT_EQ(replica.length, listed.size() % 3 == 0 ? kLarge : 10);
      listed.push_back(after.emplace(replica.id).value());
    }
    count = slice.size();
  }
  EXPECT_EQ(listed, ids);
}

TEST_F(StoredReplicas, APoolIdCannotLeaveItsDirectory) {
  for (const std::string& pool : {std::string(), std::string(".."), std::string("a/b"),
                                  std::string("a\0b", 3), std::string(256, 'a')}) {
    EXPECT_FAILS(store->Create({.name = {pool, BlockId(1), {}}}), Code::kInvalidArgument, "pool");
  }
  const ReplicaName longest{std::string(255, 'a'), BlockId(INT64_MIN), GenerationStamp(UINT64_MAX)};
  auto writer = Must(store->Create({.name = longest}));
  ASSERT_OK(Send(*writer, Pattern(kSmall)));
  Crash(std::move(writer));
  EXPECT_TRUE(Holds(*store, longest, Pattern(kSmall)));
}

TEST_F(StoredReplicas, MoreWritersThanSlotsAreAllServed) {
  std::vector<std::unique_ptr<ReplicaWriter>> writers(260);
  for (int id = 0; id < 260; ++id) writers[id] = Begin(id, Pattern(600, id + 1));
  EXPECT_EQ(FilesUnder(root + "/slots").size(), 256);
  for (int id = 0; id < 260; ++id) {
    ASSERT_OK(writers[id]->Finalize());
    EXPECT_TRUE(Holds(*store, Named(id), Pattern(600, id + 1)));
  }
  EXPECT_TRUE(test::Eventually([&] { return FilesUnder(root + "/slots").empty(); }));
}

TEST_F(StoredReplicas, CompactionFreesThePackBeingAppendedTo) {
  std::vector<ReplicaName> doomed;
  for (int id = 0; id < 600; ++id) {
    Put(id, Pattern(1000, id + 1));
    if (id % 2 == 1) doomed.push_back(Named(id));
  }
  const std::uint64_t before = BytesUnder(root + "/packs");
  const auto reader = Must(store->Read(Named(0)));
  ASSERT_OK(Delete(doomed));
  EXPECT_TRUE(test::Eventually([&] { return !std::filesystem::exists(root + "/packs/1.pack"); }));
  EXPECT_LT(BytesUnder(root + "/packs"), before * 51 / 100);
  EXPECT_EQ(Must(ReadVerified(*reader)), Pattern(1000, 1));
  Restart();
  EXPECT_THAT(Unsynced(), IsEmpty());
  EXPECT_EQ(store->Usage().front().replica_count, 300);
  for (int id = 0; id < 600; id += 2) EXPECT_TRUE(Holds(*store, Named(id), Pattern(1000, id + 1)));
}

TEST_F(StoredReplicas, WritersReadersDeletionsAndCompactionRunTogether) {
  const auto content = [](std::int64_t id) {
    return Pattern(id % 7 == 0 ? 300'000 : 3000 + (id % 1000), id + 1);
  };
  const auto churn = [&](std::int64_t first) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    // Until two packs in a row have been compacted under the load.
    for (std::int64_t id = first;
         id < first + 20 || std::filesystem::exists(root + "/packs/1.pack") ||
         std::filesystem::exists(root + "/packs/2.pack");
         ++id) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline);
      const auto writer = Begin(id, content(id));
      std::jthread reader([&] { EXPECT_TRUE(Holds(*store, Named(id), content(id))); });
      ASSERT_OK(writer->Finalize());
      reader.join();
      if (id >= first + 5) Must(Delete({Named(id)}));
      const std::int64_t kept = first + std::min((id - first) % 5, id - first);
      ASSERT_TRUE(Holds(*store, Named(kept), content(kept)));
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (std::int64_t thread = 0; thread < 4; ++thread) threads.emplace_back(churn, thread << 32);
  }
  EXPECT_EQ(Listed().size(), 20);
  EXPECT_EQ(store->Usage().front().replica_count, 20);
}

}  // namespace
}  // namespace weft::datanode::store_test
