#include "datanode/store/set_aside.h"
#include "several_disks.h"

namespace weft::datanode::store_test {
namespace {

namespace fs = std::filesystem;

/// The newest file of the index whose name has `part`, other than a mark.
std::string IndexFile(const std::string& root, std::string_view part) {
  std::string newest;
  for (const auto& [path, size] : FilesUnder(root + "/index")) {
    if (path.find(part, root.size()) != std::string::npos && !path.ends_with(".synced")) {
      newest = path;
    }
  }
  return newest;
}

/// Gives the log an unsynced end of which a later sector was stored, and the one before it not.
void Tear(const std::string& log) {
  const std::string intact = Must(ReadWholeFile(LocalDisk(), log));
  Overwrite(log, intact.size(), intact.substr(0, 10) + std::string(512, '\0') + intact);
}

class IndexDamage : public StoreSizeFixture {
 protected:
  IndexDamage() {
    for (int id = 1; id <= 4; ++id) Put(id, data);
  }

  void ExpectAllHeld() {
    for (int id = 1; id <= 4; ++id) EXPECT_TRUE(Holds(*store, Named(id), data)) << id;
  }
};
INSTANTIATE_TEST_SUITE_P(Sizes, IndexDamage, testing::Values(kSmall, kLarge));

TEST_P(IndexDamage, AHoleAfterWhatWasSyncedEndsALog) {
  for (const char* part : {".log", "MANIFEST"}) {
    Put(part[0], data);
    Crash(nullptr, [&] { Tear(IndexFile(root, part)); });
    ExpectAllHeld();
    EXPECT_TRUE(Holds(*store, Named(part[0]), data));
  }
}

TEST_P(IndexDamage, AnyDamageToWhatWasSyncedIsRefused) {
  Crash(nullptr, [&] {
    for (const char* part : {".log", "MANIFEST"}) {
      const std::string log = IndexFile(root, part);
      const std::string intact = Must(ReadWholeFile(disk, log));
      const std::size_t size = intact.size();
      // By itself, RocksDB takes all but the first for the log's end.
      for (const std::string& damaged :
           {std::string(intact).replace(size - 3, 3, "rot"), std::string(size, '\0'),
            std::string(intact).replace(4, 2, "\xff\x70"), intact.substr(0, size - 1)}) {
        ASSERT_OK(ReplaceFile(disk, log, damaged));
        EXPECT_FAILS(OpenStore(disk, root), Code::kChecksum, log + " is damaged");
      }
      ASSERT_OK(ReplaceFile(disk, log, intact));
    }
  });
  ExpectAllHeld();
}

TEST_P(IndexDamage, ALostLogIsRefused) {
  Crash(nullptr, [&] {
    const std::string log = IndexFile(root, ".log");
    fs::rename(log, temp / "log");
    EXPECT_FAILS(OpenStore(disk, root), Code::kIo, "lost its .log file");
    fs::rename(temp / "log", log);
  });
  ExpectAllHeld();
}

TEST_P(IndexDamage, RotThatPassesForATearHasTheReplicaSetAsideForAWhile) {
  Restart();
  EXPECT_FALSE(fs::exists(root + "/set-aside"));
  const std::string last = Pattern(data.size(), 5);
  Put(5, last);
  Crash(nullptr, [&] {
    const std::string log = IndexFile(root, ".log");
    // The first record notes the replica's files or pack, and the second is its row.
    const auto first_length = static_cast<std::uint8_t>(Must(ReadWholeFile(disk, log)).at(4));
    Overwrite(log, first_length + 20, "rot");
    fs::remove(log + ".synced");
  });
  ExpectAllHeld();
  EXPECT_FAILS(store->Read(Named(5)), Code::kReplicaNotFound, "blk_5");
  ASSERT_TRUE(ComesToHoldOnly(4 * data.size()));
  const auto has_the_replica = [&](const auto& file) {
    return Must(ReadWholeFile(disk, file.first)).find(last) != std::string::npos;
  };
  EXPECT_EQ(std::ranges::count_if(FilesUnder(root + "/set-aside"), has_the_replica), 1);

  const fs::path folder = *fs::directory_iterator(root + "/set-aside");
  const std::int64_t long_ago =
      SystemClock().UnixMillis() - std::chrono::milliseconds(kSetAsideFor).count();
  fs::rename(folder, folder.parent_path() / std::to_string(long_ago));
  EXPECT_TRUE(test::Eventually([&] { return fs::is_empty(root + "/set-aside"); }));
  Restart();
  EXPECT_TRUE(fs::is_empty(root + "/set-aside"));
}

TEST_P(IndexDamage, MarksGoWithTheirLogs) {
  for (int id = 5; id < 8; ++id) {
    Put(id, data);
    Restart();
  }
  store.reset();
  int marks = 0;
  for (const auto& [path, size] : FilesUnder(root + "/index")) {
    if (!path.ends_with(".synced")) continue;
    ++marks;
    EXPECT_TRUE(fs::exists(fs::path(path).replace_extension())) << path;
  }
  EXPECT_GE(marks, 2);
}

using RottenIndexTable = SeveralDisks;

TEST_F(RottenIndexTable, TakesItsDiskOutSoThatTheReplicasAreRebuilt) {
  ASSERT_OK(Open("ab"));
  for (int id = 1; id <= 600; ++id) PutOn('a', Named(id), "bytes");
  ASSERT_OK(Open("a"));
  store.reset();
  // Past the counters and the packs' members, which start-up reads, and among the rows.
  const std::string table = IndexFile(PathOf('a'), ".sst");
  Overwrite(table, fs::file_size(table) * 6 / 10, "rot");
  ASSERT_OK(Open("ab"));
  // The search for twins may have met the rot already, and a block report would.
  for (const DiskUsage& usage : store->Usage()) {
    std::ignore = store->List(usage.disk_id, kStorePool, std::nullopt, SIZE_MAX);
  }
  EXPECT_TRUE(test::Eventually([&] { return Names() == "b"; }));
}

}  // namespace
}  // namespace weft::datanode::store_test
