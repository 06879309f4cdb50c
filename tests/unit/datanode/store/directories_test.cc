#include <future>

#include "several_disks.h"

namespace weft::datanode::store_test {
namespace {

using ChangingDisks = SeveralDisks;
using test::Eventually;
using enum DiskChange::Kind;

TEST_F(ChangingDisks, ANewOneJoinsAndLearnsWhoItIs) {
  ASSERT_OK(Open("a"));
  ASSERT_OK(store->Join("CID-1"));
  const std::string uuid = store->uuid();
  ASSERT_OK(store->SetDirectories(" [SSD]file://" + PathOf('b') + "/ ,\r\n" + PathOf('a')));
  EXPECT_EQ(Names(), "ba");
  EXPECT_EQ(store->Usage().at(0).storage_type, "SSD");
  EXPECT_EQ(DiskChanges().at(0).kind, kJoined);
  EXPECT_EQ(DiskChanges().at(0).disk_id, IdOf('b'));
  PutOn('b', Named(1), "on b");

  // The disk that was away for this epoch learns of it before it is left alone.
  ASSERT_OK(store->SetDirectories(Directories("c")));
  ASSERT_OK(store->AcceptEpoch(kStorePool, Epoch(7)));
  ASSERT_OK(store->SetDirectories(Directories("b")));
  ASSERT_OK(Open("b"));
  EXPECT_EQ(store->uuid(), uuid);
  EXPECT_EQ(store->cluster_id(), "CID-1");
  EXPECT_FAILS(store->AcceptEpoch(kStorePool, Epoch(6)), Code::kStandby, "epoch 7");
  EXPECT_TRUE(Holds(*store, Named(1), "on b"));
}

TEST_F(ChangingDisks, ARefusedValueChangesNothing) {
  ASSERT_OK(Open("x"));
  ASSERT_OK(Open("ab"));
  std::filesystem::create_directory_symlink(PathOf('a'), PathOf('l'));
  const auto refuses = [&](const std::string& value, std::string_view cause) {
    EXPECT_FAILS(store->SetDirectories(value), Code::kInvalidArgument, cause);
  };
  refuses(" , ", "names no directory");
  refuses(Directories("nx"), "x belongs to DataNode");
  refuses(Directories("nl"), "same disk");
  refuses(Directories("nn"), "twice");
  refuses("[SSD]" + PathOf('a'), "in service as DISK");
  EXPECT_FALSE(std::filesystem::exists(PathOf('n')));
  EXPECT_THAT(DiskChanges(), testing::IsEmpty());
}

TEST_F(ChangingDisks, ABrokenOneIsNamedAndNeverReplacesTheLast) {
  ASSERT_OK(Open("a"));
  SetHealth('x', EIO);
  EXPECT_FAILS(store->SetDirectories(Directories("x")), Code::kIo, "none is removed");
  EXPECT_EQ(Names(), "a");
  EXPECT_FAILS(store->SetDirectories(Directories("xb")), Code::kIo, PathOf('x'));
  EXPECT_EQ(Names(), "b");
}

TEST_F(ChangingDisks, RemovalLetsAWriterFinishAndAReaderGoOn) {
  ASSERT_OK(Open("ab"));
  const std::string id = IdOf('a');
  const std::string data = Pattern(kLarge);
  PutOn('a', Named(1), data);
  const auto reader = Must(store->Read(Named(1)));
  auto writer = BeginOn('a', {.name = Named(2)}, data.substr(0, 1000));
  auto removal =
      std::async(std::launch::async, [&] { return store->SetDirectories(Directories("b")); });
  std::int64_t next = 3;
  EXPECT_TRUE(Eventually([&] { return PutOn('a', Named(next++), "new"), CountOn('b') > 0; }));
  EXPECT_OK(Send(*writer, data));
  EXPECT_OK(writer->Finalize());
  writer.reset();
  ASSERT_OK(removal.get());

  EXPECT_EQ(DiskChanges().at(0).kind, kRemoved);
  EXPECT_FAILS(store->List(id, kStorePool, std::nullopt, 1), Code::kNotFound, id);
  EXPECT_TRUE(Must(ReadVerified(*reader)) == data);
  EXPECT_TRUE(Holds(*Must(OpenStore(disk, PathOf('a'))), Named(2), data));
}

TEST_F(ChangingDisks, RemovalCutsOffAWriterThatStays) {
  ASSERT_OK(Open("ab", {{"weft.datanode.disk.removal.timeout", "0"}}));
  std::promise<void> interrupted;
  auto writer =
      BeginOn('a', {.name = Named(1), .interrupt = [&] { interrupted.set_value(); }}, "flushed");
  auto removal =
      std::async(std::launch::async, [&] { return store->SetDirectories(Directories("b")); });
  interrupted.get_future().wait();
  EXPECT_FAILS(writer->Finalize(), Code::kIo, "was removed");
  writer.reset();
  ASSERT_OK(removal.get());
  ASSERT_OK(store->SetDirectories(Directories("ab")));
  EXPECT_TRUE(Holds(*store, Named(1), "flushed"));
}

TEST_F(ChangingDisks, ACopyReplacesAReplicaOnAnotherDisk) {
  ASSERT_OK(Open("ab"));
  std::int64_t id = 0;
  for (const std::size_t size : {kSmall, kLarge}) {
    PutOn('a', Named(++id), Pattern(size, 9));
    std::vector<std::pair<std::string, ReplicaState>> heard;
    store->SetListener([&](const ReplicaChange& change) {
      heard.emplace_back(change.disk_id, change.replica.state);
    });
    EXPECT_OK(BeginOn('b', {.name = Named(id), .temporary = true}, Pattern(size))->Finalize());
    store->SetListener({});
    EXPECT_THAT(heard, testing::ElementsAre(std::pair(IdOf('b'), ReplicaState::kFinalized),
                                            std::pair(IdOf('a'), ReplicaState::kDeleted)));
    EXPECT_TRUE(Holds(*store, Named(id), Pattern(size)));
  }
}

class ReturningDisk : public SeveralDisks, public testing::WithParamInterface<bool> {
 protected:
  void Rot(char name, std::int64_t id) const {
    Overwrite(fmt::format("{}/blocks/{}/0/0/blk_{}", PathOf(name), kStorePool, id), 10, "rot");
  }
  std::vector<std::int64_t> IdsOn(char name) const {
    std::vector<std::int64_t> ids;
    for (const auto& replica : Must(store->List(IdOf(name), kStorePool, BlockId(0), 100))) {
      ids.push_back(replica.id.value());
    }
    return ids;
  }
};
INSTANTIATE_TEST_SUITE_P(LiveOrAtStartUp, ReturningDisk, testing::Bool());

TEST_P(ReturningDisk, LosesOnlyReplicasThatAnotherIsProvenToCover) {
  const std::string data = Pattern(kLarge);
  ASSERT_OK(Open("ab"));
  ASSERT_OK(store->SetDirectories(Directories("a")));
  // More than the search takes in at one look.
  for (std::int64_t id = -1100; id < 0; ++id) PutOn('a', Named(id), "filler");
  for (std::int64_t id = 1; id <= 7; ++id) PutOn('a', Named(id, 2), data);
  ASSERT_OK(store->SetDirectories(Directories("b")));
  PutOn('b', Named(1, 2), Pattern(kLarge, 2));  // Both are sound, and they differ.
  PutOn('b', Named(2, 3), data);                // Newer, but damaged.
  Rot('b', 2);
  BeginOn('b', {.name = Named(3, 3)}, "newer, but unfinished");
  PutOn('b', Named(4, 3), "newer");
  PutOn('b', Named(5, 2), data.substr(0, 1000));
  PutOn('b', Named(6, 2), data);
  Rot('a', 6);
  PutOn('b', Named(7, 2), data);

  ASSERT_OK(GetParam() ? store->SetDirectories(Directories("ab")) : Open("ab"));
  EXPECT_TRUE(Eventually([&] { return IdsOn('b').back() != 7; }));
  EXPECT_THAT(IdsOn('a'), testing::ElementsAre(1, 2, 3, 5, 7));
  EXPECT_THAT(IdsOn('b'), testing::ElementsAre(1, 2, 3, 4, 6));
  EXPECT_TRUE(Holds(*store, Named(4), "newer"));
  for (const int id : {5, 6, 7}) EXPECT_TRUE(Holds(*store, Named(id), data)) << id;
}

}  // namespace
}  // namespace weft::datanode::store_test
