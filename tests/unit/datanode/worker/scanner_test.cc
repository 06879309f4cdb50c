#include "datanode/worker/scanner.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <filesystem>
#include <future>

#include "datanode/server/outbox.h"
#include "unit/datanode/worker/worker_fixture.h"

namespace weft::datanode {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Scans : public WorkerFixture {
 protected:
  Scans() {
    Configure(ScanSettings::kPeriodKey, "-1");
    node_ = StartNode(0);
  }

  std::string Store(std::int64_t id, std::size_t length, ec::ChecksumSpec spec = {}) {
    std::string data = test::Pattern(length, id);
    RawWriter({node_}, CreateRequest(TestBlock(id), spec)).PutRest(data);
    return data;
  }

  void StoreRotten(std::int64_t id, std::size_t length, ec::ChecksumSpec spec = {}) {
    RotStored(DirectoryOf(0), Store(id, length, spec), length - 1);
  }

  std::string FileNamed(const std::string& name) const {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(DirectoryOf(0))) {
      if (entry.path().filename() == name) return entry.path();
    }
    throw std::runtime_error("no file " + name);
  }

  void RestartWith(std::string_view period, std::string_view rate) {
    StopNode(0);
    Configure(ScanSettings::kPeriodKey, period);
    Configure(ScanSettings::kRateKey, rate);
    node_ = StartNode(0);
  }

  bool HearsOf(std::int64_t id) const {
    return test::Eventually([&] { return Heard(0).damaged.contains(id); });
  }

  proto::TaskResult Verify(std::int64_t id) {
    proto::Task task;
    task.mutable_verify_replica()->set_block_id(id);
    task.mutable_verify_replica()->set_generation_stamp(1);
    return Perform(0, task);
  }

  hadoop::DatanodeInfo node_;
};

TEST_F(Scans, FindEveryKindOfDamageAndNothingElse) {
  StoreRotten(-16, 100);
  StoreRotten(1, kMiB);
  StoreRotten(2, kMiB, {ChecksumType::kNull});
  for (const int id : {3, 4, 5, 6}) Store(id, kMiB);
  std::filesystem::remove(FileNamed("blk_3"));
  std::filesystem::resize_file(FileNamed("blk_4"), kMiB - 1);
  std::filesystem::resize_file(FileNamed("blk_5.meta"), 100);
  Store(7, 100, {ChecksumType::kCrc32, 7});
  RawWriter({node_}, CreateRequest(TestBlock(8))).Put({}, "unfinished");
  StoreRotten(9, 100);
  RestartWith("0", "1g");
  ASSERT_TRUE(HearsOf(9));
  EXPECT_THAT(Heard(0).damaged, ElementsAre(-16, 1, 2, 3, 4, 5, 9));
}

TEST_F(Scans, ComeRoundAgain) {
  RestartWith("50ms", "");
  StoreRotten(2, kMiB);
  ASSERT_TRUE(HearsOf(2));
  StoreRotten(1, kMiB);
  EXPECT_TRUE(HearsOf(1));
}

TEST_F(Scans, GoOnFromTheirPlaceAfterARestart) {
  StoreRotten(1, 100);
  Store(2, 8 * kMiB);
  StoreRotten(3, 100);
  RestartWith("0", "64k");
  ASSERT_TRUE(HearsOf(1));
  RestartWith("0", "1g");
  ASSERT_TRUE(HearsOf(3));
  EXPECT_THAT(Heard(0).damaged, ElementsAre(3));

  StopNode(0);
  ASSERT_OK(ReplaceFile(LocalDisk(), FileNamed("scanner-BP-1.cursor"), "\xff nonsense"));
  StartNode(0);
  EXPECT_TRUE(HearsOf(1));
}

TEST_F(Scans, CheckAReplicaAtOnceWhenItsReadFails) {
  Store(1, kMiB);
  std::filesystem::remove(FileNamed("blk_1.meta"));
  EXPECT_EQ(Exchange(node_, wire::Op::kReadBlock, ReadRequest(TestBlock(1), 0, 1)).status(),
            hadoop::ERROR);
  EXPECT_TRUE(HearsOf(1));
}

TEST_F(Scans, CheckAReplicaWhoseReadFailedWhileItWasWrittenOnceItIsFinalized) {
  const std::string data = test::Pattern(kMiB);
  RawWriter writer({node_}, CreateRequest(TestBlock(1)));
  writer.Put({}, data);
  RotStored(DirectoryOf(0), data, 0);
  wire::Socket reader = Dial(node_);
  // This leaves the rotten chunk out, but has the replica suspected all the same.
  ReadOn(reader, ReadRequest(TestBlock(1), 1024, 512));
  hadoop::ClientReadStatus status;
  status.set_status(hadoop::ERROR_CHECKSUM);
  ASSERT_OK(wire::SendMessage(reader, status));
  ASSERT_TRUE(reader.WaitReadable(std::chrono::minutes(1)));
  // Suspects are taken in turn, so the first look at it has begun once a later one is judged.
  Store(2, kMiB);
  std::filesystem::remove(FileNamed("blk_2.meta"));
  Exchange(node_, wire::Op::kReadBlock, ReadRequest(TestBlock(2), 0, 1));
  ASSERT_TRUE(HearsOf(2));

  writer.Put({.offset = data.size(), .last = true});
  EXPECT_TRUE(HearsOf(1));
}

TEST_F(Scans, ATaskVerifiesOneReplicaAndEvenALaterNameNodeHears) {
  const std::string data = Store(1, kMiB);
  const proto::TaskResult sound = Verify(1);
  EXPECT_THAT(sound.damaged(), IsEmpty());
  EXPECT_EQ(sound.replica().crc32c(), ec::Crc32c(AsBytes(data)));
  EXPECT_THAT(Verify(2).failure(), HasSubstr("no replica"));

  StoreRotten(-13, 100);
  const proto::TaskResult rotten = Verify(-13);
  EXPECT_EQ(rotten.failure(), "");
  ASSERT_THAT(IndicesOf(rotten.damaged()), ElementsAre(3));
  EXPECT_EQ(rotten.damaged(0).disk_id(), Heard(0).heartbeat.disks(0).disk_id());
  EXPECT_THAT(Heard(0).damaged, ElementsAre(-13));
  RestartNameNode({.epoch = 0});
  EXPECT_TRUE(HearsOf(-13));
}

// HDFS-17342.
TEST_F(Scans, AReaderThatComesJustAsAReplicaIsFinalizedGetsItAndCastsNoDoubt) {
  for (int id = 1; id <= 40; ++id) {
    // One moves into a pack, and one keeps its files.
    const std::string data = test::Pattern(id % 2 == 0 ? 512 : 300 * kKiB, id);
    RawWriter writer({node_}, CreateRequest(TestBlock(id)));
    writer.Put({}, data);
    writer.Send({.offset = data.size(), .last = true});
    do {
      ASSERT_TRUE(ReadStart(node_, TestBlock(id), data.size()) == data);
    } while (!writer.socket().WaitReadable({}));
    ASSERT_THAT(writer.Ack(), ElementsAre(hadoop::SUCCESS));
    EXPECT_EQ(Verify(id).replica().crc32c(), ec::Crc32c(AsBytes(data)));
  }
  EXPECT_THAT(Heard(0).damaged, IsEmpty());
}

TEST(DamageReports, AreForgottenOnceTheReplicaChanges) {
  Outbox outbox;
  outbox.Open("BP-1", {});
  for (const int id : {1, 2}) outbox.AddDamage({{"BP-1", BlockId(id), GenerationStamp(1)}, "DS-1"});
  outbox.Add({.pool = "BP-1", .disk_id = "DS-1", .replica = {.id = BlockId(1)}});
  for (int round = 0; round < 2; ++round) {
    const std::vector<DamagedReplica> damaged = outbox.Take({}).damaged;
    ASSERT_EQ(damaged.size(), 1);
    EXPECT_EQ(damaged[0].name.id, BlockId(2));
    EXPECT_THAT(outbox.Take({}).damaged, IsEmpty());
    outbox.RepeatDamage("DS-1");
  }
}

class ReplicaChecks : public testing::Test {
 public:
  ~ReplicaChecks() override { store_->SetListener({}); }

 protected:
  ReplicaChecks() {
    store_->SetListener([this](const ReplicaChange& change) { checker_.NoteChange(change); });
  }

  std::unique_ptr<ReplicaWriter> Write(bool temporary = false) {
    NewReplica request{.name = name_};
    request.temporary = temporary;
    auto writer = test::Must(store_->Create(request));
    test::Must(writer->Append(0, AsBytes(data_), AsBytes(ChunkSums(data_))));
    return writer;
  }

  // `meanwhile` runs before the check's read number `step`.
  Result<ReplicaChecker::Finding> Check(int step = 0, const std::function<void()>& meanwhile = {}) {
    return checker_.Check(name_, [&](std::size_t /*bytes*/) -> Result<void> {
      if (--step == 0) meanwhile();
      return {};
    });
  }

  std::unique_ptr<ReplicaStore> OpenStore() const {
    Config config;
    test::Must(config.Set("dfs.datanode.data.dir", directory_.path()));
    return test::Must(ReplicaStore::Open(config, LocalDisk()));
  }

  const ReplicaName name_{"BP-1", BlockId(1), GenerationStamp(1)};
  const std::string data_ = test::Pattern((8 * kMiB) + 100);
  const test::TempDir directory_;
  const std::unique_ptr<ReplicaStore> store_ = OpenStore();
  std::atomic<int> accusations_ = 0;
  ReplicaChecker checker_{*store_, [this](const DamagedReplica&) { ++accusations_; }};
};

TEST_F(ReplicaChecks, NeverAccuseAReplicaThatMerelyChanged) {
  std::unique_ptr<ReplicaWriter> writer = Write();
  EXPECT_FAILS(Check(), Code::kRetryLater, "being written");
  const auto opened_before = test::Must(store_->Read(name_));
  ASSERT_OK(writer->Finalize());
  std::string read(data_.size(), '\0');
  ASSERT_OK(opened_before->Read(0, AsMutableBytes(read)));
  EXPECT_TRUE(read == data_);

  // Its replacement comes during the first look at the rot, and then during the second.
  for (const int step : {1, 2}) {
    RotStored(directory_.path(), data_, 0);
    std::ignore = Check(step, [this] { test::Must(Write(/*temporary=*/true)->Finalize()); });
  }
  EXPECT_OK(Check(2, [&] {
    writer = test::Must(store_->Reopen({.name = name_, .new_stamp = GenerationStamp(2)}));
    test::Must(writer->Append(data_.size(), AsBytes("more"), AsBytes(ChunkSums("more"))));
    test::Must(writer->Finalize());
  }));
  EXPECT_OK(Check(2, [this] {
    const ReplicaName recovered{name_.pool, name_.id, GenerationStamp(3)};
    test::Must(store_->Fence(name_, recovered.stamp));
    test::Must(store_->Settle(recovered, kMiB + 1));
  }));
  std::ignore = Check(2, [this] {
    test::Must(store_->Delete(test::Must(store_->DiskOf(name_)),
                              {{name_.pool, name_.id, GenerationStamp(3)}}));
  });
  EXPECT_EQ(accusations_, 0);
}

// Two small replicas are rotten, with the large one between them.
class ScannerSettings : public ReplicaChecks {
 protected:
  ScannerSettings() {
    test::Must(Write()->Finalize());
    for (const int id : {0, 2}) {
      const std::string data = test::Pattern(100, id + 7);
      const auto writer =
          test::Must(store_->Create({.name = {name_.pool, BlockId(id), name_.stamp}}));
      test::Must(writer->Append(0, AsBytes(data), AsBytes(ChunkSums(data))));
      test::Must(writer->Finalize());
      RotStored(directory_.path(), data, 0);
    }
    scanner_.AddPool(name_.pool);
  }

  void ScanAt(std::uint64_t bytes_per_second) {
    scanner_.SetSettings({.period = std::chrono::hours(1), .bytes_per_second = bytes_per_second});
  }
  bool HasFound(int count) const {
    return test::Eventually([&] { return accusations_ == count; });
  }

  test::FaultyDisk cursor_disk_;
  const RightOfWay right_of_way_{SystemClock()};
  Scanner scanner_{{*store_, checker_, cursor_disk_, SystemClock(), {.enabled = false}},
                   right_of_way_};
};

TEST_F(ScannerSettings, TakeEffectAtOnceAndKeepThePlace) {
  ScanAt(64 * kKiB);
  ASSERT_TRUE(HasFound(1));
  scanner_.SetSettings({.enabled = false});
  const std::string cursor = directory_ / "scanner-BP-1.cursor";
  ASSERT_TRUE(test::Eventually([&] { return std::filesystem::exists(cursor); }));
  ScanAt(1024 * kMiB);
  ASSERT_TRUE(test::Eventually([&] { return accusations_ >= 2; }));
  scanner_.SetSettings({.enabled = false});
  ASSERT_TRUE(test::Eventually([&] {
    const std::string text = test::Must(ReadWholeFile(LocalDisk(), cursor));
    return text.ends_with(" done\n");
  }));
  EXPECT_EQ(accusations_, 2);
}

// Or no later reconfiguration could take that disk out.
TEST_F(ScannerSettings, DoNotWaitForADiskThatHangs) {
  ScanAt(64 * kKiB);
  ASSERT_TRUE(HasFound(1));
  cursor_disk_.SetSyncsStall(true);
  const auto changed = std::async(std::launch::async, [this] { ScanAt(1024 * kMiB); });
  EXPECT_EQ(changed.wait_for(std::chrono::minutes(1)), std::future_status::ready);
  cursor_disk_.SetSyncsStall(false);
  EXPECT_TRUE(HasFound(2));
}

TEST_F(ReplicaChecks, LeaveThePageCacheAsItWas) {
  ASSERT_OK(Write()->Finalize());
  const auto reader = test::Must(store_->Read(name_));
  const int descriptor = reader->file().descriptor;
  const auto cached_pages = [&] {
    std::vector<unsigned char> pages(CeilDiv(data_.size(), getpagesize()));
    void* const mapping = mmap(nullptr, data_.size(), PROT_READ, MAP_SHARED, descriptor, 0);
    EXPECT_EQ(mincore(mapping, data_.size(), pages.data()), 0);
    munmap(mapping, data_.size());
    return std::ranges::count_if(pages, [](unsigned flags) { return (flags & 1U) != 0; });
  };
  posix_fadvise(descriptor, 4 * kMiB, 0, POSIX_FADV_DONTNEED);
  const std::ptrdiff_t before = cached_pages();
  if (before * getpagesize() > std::ssize(data_)) GTEST_SKIP() << "these files live in memory";
  EXPECT_FALSE(test::Must(Check()).damaged);
  EXPECT_LE(cached_pages(), before);
  EXPECT_GE(cached_pages(), before / 2);
}

}  // namespace
}  // namespace weft::datanode
