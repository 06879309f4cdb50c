#include "namenode/blocks/replica_table.h"

#include <rocksdb/write_batch.h>

#include <fstream>
#include <map>
#include <random>

#include "common/bytes.h"
#include "daemon/rocks.h"
#include "ec/geometry.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using weft::test::Must;

class ReplicaTableTest : public testing::Test {
 protected:
  static constexpr DiskNumber kDisk{7};

  static Replica At(std::int64_t id, DiskNumber disk = kDisk) {
    return {.id = BlockId(id),
            .disk = disk,
            .stamp = GenerationStamp(1001),
            .length = 512,
            .finalized = true,
            .crc = 0xAABBCCDD};
  }

  Result<std::unique_ptr<ReplicaTable>> Open() { return ReplicaTable::Open(dir_.path(), kMiB); }

  void Put(const Replica& replica) {
    const ReplicaChange change{.replica = replica};
    Must(table_->Apply(replica.disk, {&change, 1}));
  }

  std::vector<Replica> OnDisk() const { return Must(table_->OnDisk(kDisk, {}, SIZE_MAX)); }

  std::unique_ptr<rocksdb::DB> OpenRaw() {
    table_.reset();
    return Must(OpenRocks(RocksOptions(kMiB), dir_.path()));
  }

  weft::test::TempDir dir_;
  std::unique_ptr<ReplicaTable> table_ = Must(Open());
};

TEST_F(ReplicaTableTest, RowIsAsDocumented) {
  Put(At(0x40000001));
  using std::string_literals::operator""s;
  std::string value;
  ASSERT_TRUE(OpenRaw()->Get({}, "B\x80\0\0\0\x40\0\0\1\0\0\0\7"s, &value).ok());
  EXPECT_EQ(value, "\0\0\0\0\0\0\x03\xE9\0\0\0\0\0\0\2\0\xAA\xBB\xCC\xDD\3"s);
}

TEST_F(ReplicaTableTest, GroupHasItsOwnInternalBlocksOnly) {
  const std::int64_t group = ec::kFirstGroupId.value() + 16;
  for (const int offset : {-1, 0, 15, 16}) Put(At(group + offset));
  Put(At(group, DiskNumber(255)));
  EXPECT_THAT(Must(table_->OfBlock(BlockId(group))),
              ElementsAre(At(group), At(group, DiskNumber(255)), At(group + 15)));
  EXPECT_THAT(Must(table_->Disks()), ElementsAre(kDisk, DiskNumber(255)));
}

TEST_F(ReplicaTableTest, SlicesMakeTheRowsEqualToTheReport) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat.
  Put(At(5, DiskNumber(8)));
  for (const unsigned one_in : {1, 3, 5000, 2}) {
    std::vector<Replica> report;
    for (std::int64_t id = 1; id < 10'000; ++id) {
      if (random() % one_in != 0) continue;
      report.push_back(At(id));
      report.back().length = random() % 2;
    }
    ASSERT_THAT(report, testing::Not(IsEmpty()));
    const std::span<const Replica> first(report.data(), (report.size() + 1) / 2);
    ASSERT_OK(table_->Replace(kDisk, {}, first.back().id, first));
    ASSERT_OK(table_->Replace(kDisk, first.back().id, BlockId(INT64_MAX),
                              std::span(report).subspan(first.size())));
    ASSERT_TRUE(OnDisk() == report) << one_in;
  }
  ASSERT_OK(table_->Replace(kDisk, {}, BlockId(INT64_MAX), {}));
  EXPECT_THAT(OnDisk(), IsEmpty());
  EXPECT_THAT(Must(table_->OfBlock(BlockId(5))), ElementsAre(At(5, DiskNumber(8))));
}

TEST_F(ReplicaTableTest, AccusationLastsAsLongAsTheReplica) {
  const Replica replica = At(1);
  Put(replica);
  ASSERT_OK(table_->Accuse(kDisk, replica.id, replica.stamp.Next()));
  EXPECT_FALSE(OnDisk().at(0).accused);
  ASSERT_OK(table_->Accuse(kDisk, replica.id, replica.stamp));
  Put(replica);
  EXPECT_TRUE(OnDisk().at(0).accused);
  const std::vector<ReplicaChange> rewritten = {{.replica = replica, .deleted = true},
                                                {.replica = replica}};
  ASSERT_OK(table_->Apply(kDisk, rewritten));
  EXPECT_THAT(OnDisk(), ElementsAre(replica));
}

TEST_F(ReplicaTableTest, NewestRowsInMemoryAgreeWithTheStoredOnes) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat.
  constexpr std::int64_t kIds = 2 * kMaxNewestReplicas;
  for (const std::int64_t first : {std::int64_t{1}, ec::kFirstGroupId.value()}) {
    Put(At(first + 100, DiskNumber(1)));
    table_.reset();
    table_ = Must(Open());
    for (std::int64_t id = first; id < first + kIds; id += 50) {
      const DiskNumber disk(2 + (random() % 3));
      std::vector<ReplicaChange> changes;
      for (std::int64_t near = id; near < id + 100; ++near) {
        changes.push_back({.replica = At(near, disk), .deleted = random() % 4 == 0});
      }
      ASSERT_OK(table_->Apply(disk, changes));
      ASSERT_OK(table_->Accuse(disk, BlockId(id), At(id).stamp));
    }
    ASSERT_OK(
        table_->Replace(DiskNumber(2), BlockId(first + kIds - 500), BlockId(first + kIds), {}));
    for (std::int64_t id = first + 16; id < first + kIds + 200; ++id) {
      const BlockId row = RowIdOf(BlockId(id));
      if (row != BlockId(id)) continue;
      ASSERT_EQ(Must(table_->OfBlock(row)),
                Must(table_->OfBlocks(BlockId(id - 1), LastReplicaIdOf(row), SIZE_MAX)))
          << id;
    }
  }
}

TEST_F(ReplicaTableTest, NewerFormatIsRefused) {
  ASSERT_TRUE(OpenRaw()->Put({}, "V", "2").ok());
  EXPECT_FAILS(Open(), Code::kUnsupported, "format version 2, and this Weft reads only 1");
  std::string version;
  ASSERT_TRUE(OpenRaw()->Get({}, "V", &version).ok());
  EXPECT_EQ(version, "2");
}

TEST_F(ReplicaTableTest, DamagedDatabaseStartsAfresh) {
  Put(At(1));
  table_.reset();
  std::ofstream(dir_ / "CURRENT") << "rot";
  ASSERT_OK_AND_ASSIGN(table_, Open());
  EXPECT_THAT(OnDisk(), IsEmpty());
}

}  // namespace
}  // namespace weft::namenode::test
