#include "store_fixture.h"

namespace weft::datanode::store_test {
namespace {

class StoreDisks : public testing::Test {
 protected:
  Result<std::unique_ptr<ReplicaStore>> Open(std::string_view names) {
    std::string directories;
    for (const char name : names) directories += temp / std::string{name, ','};
    return OpenStore(disk, directories);
  }

  void ExpectRefusedUntouched(std::string_view names, Code code, std::string_view cause) {
    const auto before = FilesUnder(temp.path());
    EXPECT_FAILS(Open(names), code, cause);
    EXPECT_EQ(FilesUnder(temp.path()), before);
  }

  test::TempDir temp;
  test::FaultyDisk disk;
};

TEST_F(StoreDisks, RememberWhoTheyAreAndTeachANewDisk) {
  auto store = Must(Open("a"));
  const std::string uuid = store->uuid();
  const std::string disk_id = store->Usage().at(0).disk_id;
  EXPECT_TRUE(disk_id.starts_with("DS-"));
  EXPECT_EQ(store->cluster_id(), "");
  ASSERT_OK(store->Join("CID-1"));
  ASSERT_OK(store->AcceptEpoch(kStorePool, Epoch(5)));
  EXPECT_THAT(disk.Unsynced(), testing::IsEmpty());

  store.reset();
  EXPECT_EQ(Must(Open("ba"))->Usage().at(1).disk_id, disk_id);
  store = Must(Open("b"));
  EXPECT_EQ(store->uuid(), uuid);
  EXPECT_OK(store->Join("CID-1"));
  EXPECT_FAILS(store->Join("CID-2"), Code::kInvalidArgument, "CID-1");
  EXPECT_FAILS(store->AcceptEpoch(kStorePool, Epoch(4)), Code::kStandby, "epoch 5");
  EXPECT_OK(store->AcceptEpoch(kStorePool, Epoch(5)));
  EXPECT_OK(store->AcceptEpoch("BP-other", Epoch(1)));
}

TEST_F(StoreDisks, AnEpochThatCannotBeStoredIsNotAccepted) {
  const auto store = Must(Open("ab"));
  disk.SetFull(true);
  EXPECT_FAILS(store->AcceptEpoch(kStorePool, Epoch(2)), Code::kNoSpace, "identity");
  EXPECT_FAILS(store->AcceptEpoch(kStorePool, Epoch(2)), Code::kNoSpace, "identity");
}

TEST_F(StoreDisks, StrangersAreRefusedUntouched) {
  ASSERT_OK(Must(Open("a"))->Join("CID-1"));
  ASSERT_OK(Must(Open("b"))->Join("CID-1"));
  ASSERT_OK(Must(Open("c"))->Join("CID-2"));
  CopyDisk(temp / "a", temp / "d");
  ASSERT_OK(disk.CreateDirectories(temp / "h/current"));
  ASSERT_OK(ReplaceFile(disk, temp / "h/current/VERSION", "storageType=DATA_NODE\n"));
  ExpectRefusedUntouched("nab", Code::kInvalidArgument, "b belongs to DataNode");
  ExpectRefusedUntouched("nac", Code::kInvalidArgument, "c belongs to cluster CID-2");
  ExpectRefusedUntouched("nad", Code::kInvalidArgument, "same disk");
  ExpectRefusedUntouched("nh", Code::kInvalidArgument, "Apache HDFS");
}

TEST_F(StoreDisks, ADirectoryServesOneProcess) {
  const auto store = Must(Open("a"));
  ExpectRefusedUntouched("a", Code::kAlreadyExists, "locked");
}

TEST_F(StoreDisks, DamageIsNotTakenForAnEmptyDisk) {
  ASSERT_OK(Open("abcd"));
  ASSERT_OK(ReplaceFile(disk, temp / "a/identity", "WDSK and then nonsense"));
  ExpectRefusedUntouched("a", Code::kChecksum, "a/identity");
  ASSERT_OK(disk.Remove(temp / "b/identity"));
  ExpectRefusedUntouched("b", Code::kIo, "b/identity is gone");
  ASSERT_OK(disk.Remove(temp / "c/index"));
  EXPECT_FAILS(Open("c"), Code::kIo, "c/index");

  const std::string_view version_two = "\x08\x02";
  std::string identity = "WDSK";
  AppendBigEndian(std::uint32_t{2}, identity);
  AppendBigEndian(ec::Crc32c(AsBytes(version_two)), identity);
  ASSERT_OK(ReplaceFile(disk, temp / "d/identity", identity.append(version_two)));
  ExpectRefusedUntouched("d", Code::kUnsupported, "version 2, and this Weft reads only up to 1");
}

TEST_F(StoreDisks, TakeTurnsUnlessOneIsNamed) {
  const auto store = Must(Open("abc"));
  for (int id = 0; id < 8; ++id) {
    const std::string named = id < 6 ? "" : store->Usage().at(1).disk_id;
    const auto writer = Must(store->Create({.name = Named(id), .disk_id = named}));
    ASSERT_OK(Send(*writer, Pattern(10, id + 1)));
    ASSERT_OK(writer->Finalize());
  }
  std::vector<std::uint64_t> counts;
  for (const DiskUsage& usage : store->Usage()) counts.push_back(usage.replica_count);
  EXPECT_THAT(counts, testing::ElementsAre(2, 4, 2));
  for (int id = 0; id < 8; ++id) EXPECT_TRUE(Holds(*store, Named(id), Pattern(10, id + 1)));
}

TEST_F(StoreDisks, OneWithoutRoomIsPassedOver) {
  const std::uint64_t reserved = Must(disk.Space(temp.path())).capacity_bytes - kMiB;
  const auto store = Must(OpenStore(disk, temp / "a," + temp / "b", reserved));
  ASSERT_OK(Send(*Must(store->Create({.name = Named(0)})), Pattern(kLarge)));
  for (int id = 1; id <= 4; ++id) {
    ASSERT_OK(store->Create({.name = Named(id), .size_hint = id < 3 ? kLarge : kGiB}));
  }
  EXPECT_EQ(store->Usage().at(1).replica_count, 4);
}

TEST_F(StoreDisks, TheMostSpecificReserveApplies) {
  const std::string key = "dfs.datanode.du.reserved";
  const auto store = Must(
      OpenStore(disk, fmt::format("{0}/a,[SSD]{0}/b,[SSD]{0}/c,[ssd]file://{0}/d/", temp.path()),
                {{key, "1k"},
                 {key + ".ssd", "2k"},
                 {key + "." + temp / "c", "3k"},
                 {key + "." + temp / "d", "9k"},
                 {key + "." + temp / "d.ssd", "4k"}}));
  const std::uint64_t capacity = Must(disk.Space(temp.path())).capacity_bytes;
  for (std::size_t i = 0; i < 4; ++i) {
    EXPECT_EQ(store->Usage().at(i).capacity_bytes, capacity - ((i + 1) * kKiB));
  }
}

TEST_F(StoreDisks, TheCalculatorChoosesBetweenBytesAndPercent) {
  const auto reserved = [&](const std::string& rule,
                            const std::string& percent) -> Result<std::uint64_t> {
    const std::string java_class =
        "org.apache.hadoop.hdfs.server.datanode.fsdataset.impl.ReservedSpaceCalculator$"
        "ReservedSpaceCalculator" +
        rule;
    ASSIGN_OR_RETURN(
        const auto store,
        OpenStore(disk, temp / "a",
                  {{"dfs.datanode.du.reserved", "5"},
                   {"dfs.datanode.du.reserved.pct.disk", percent},
                   {"dfs.datanode.du.reserved.calculator", rule.empty() ? "" : java_class}}));
    return store->Usage().at(0).reserved_bytes;
  };
  const std::uint64_t quarter = Must(disk.Space(temp.path())).capacity_bytes / 4;
  EXPECT_EQ(Must(reserved("", "25")), quarter);
  EXPECT_EQ(Must(reserved("Absolute", "25")), 5);
  EXPECT_EQ(Must(reserved("Percentage", "0")), 0);
  EXPECT_EQ(Must(reserved("Conservative", "25")), quarter);
  EXPECT_EQ(Must(reserved("Aggressive", "25")), 5);
  EXPECT_FAILS(reserved("Mine", "25"), Code::kInvalidArgument, "calculator");
  EXPECT_FAILS(reserved("", "101"), Code::kInvalidArgument, "reserved.pct.disk");
}

}  // namespace
}  // namespace weft::datanode::store_test
