#include <filesystem>
#include <fstream>

#include "datanode/transfer/buffer_budget.h"
#include "datanode/worker/shift.h"
#include "several_disks.h"

namespace weft::datanode::store_test {
namespace {

using testing::ElementsAre;

class TypedStore : public SeveralDisks {
 protected:
  /// a is in memory, b and c are ordinary disks, and d is an SSD.
  void OpenTyped(Settings settings = {}) {
    settings["dfs.datanode.data.dir"] = fmt::format("[RAM_DISK]{},{},[DISK]{},[ssd]{}", PathOf('a'),
                                                    PathOf('b'), PathOf('c'), PathOf('d'));
    Must(Open("abcd", settings));
  }

  Result<void> Write(std::int64_t id, const std::string& disk_id, const std::string& type) {
    ASSIGN_OR_RETURN(const auto writer,
                     store->Create({.name = Named(id), .disk_id = disk_id, .storage_type = type}));
    RETURN_IF_ERROR(writer->Finalize());
    return {};
  }

  Result<void> ShiftToSsd(const std::vector<std::int64_t>& ids) {
    proto::ShiftTask task;
    task.set_from_disk_id(IdOf('b'));
    task.set_to_disk_id(IdOf('d'));
    task.mutable_block_ids()->Add(ids.begin(), ids.end());
    ReplicaChecker checker(
        *store, [&](const DamagedReplica& replica) { damaged.push_back(replica.name.id.value()); });
    BufferBudget buffers(kMiB, std::chrono::seconds(1));
    RepairLimits limits(SystemClock());
    const RightOfWay right_of_way(SystemClock());
    return Shift({*store, checker, buffers, kMiB, limits, right_of_way, may_arrive}, Named(1).pool,
                 task, stop.get_token());
  }

  std::function<bool(const std::string&)> may_arrive = [](const auto& /*disk*/) { return true; };
  std::stop_source stop;
  std::vector<std::int64_t> damaged;
};

TEST_F(TypedStore, ReplicaLandsOnItsDiskOrItsTypeAndNeverInMemory) {
  OpenTyped();
  ASSERT_OK(Write(1, IdOf('d'), "DISK"));
  for (int id = 2; id <= 4; ++id) ASSERT_OK(Write(id, "DS-gone", "SSD"));
  for (int id = 5; id <= 8; ++id) ASSERT_OK(Write(id, "", "DISK"));
  EXPECT_EQ(CountOn('d'), 4);
  EXPECT_EQ(CountOn('b') + CountOn('c'), 4);
  for (int id = 9; id <= 16; ++id) ASSERT_OK(Write(id, id % 2 == 0 ? IdOf('a') : "", "ARCHIVE"));
  EXPECT_EQ(CountOn('a'), 0);
}

TEST_F(TypedStore, FullTypeIsRefusedThoughAnotherHasRoom) {
  OpenTyped({{"dfs.datanode.du.reserved.pct.ssd", "100"}});
  EXPECT_FAILS(Write(1, IdOf('d'), "SSD"), Code::kNoSpace, "no other disk of its type has room");
  EXPECT_OK(Write(1, "", "DISK"));
}

TEST_F(TypedStore, ShiftMovesWhatIsSoundAndReportsWhatIsNot) {
  OpenTyped();
  const std::string small = Pattern(kSmall);
  const std::string large = Pattern(kLarge);
  PutOn('b', Named(1), large);
  for (const auto& file : std::filesystem::recursive_directory_iterator(PathOf('b'))) {
    if (file.path().filename() != "blk_1") continue;
    std::fstream(file.path(), std::ios::in | std::ios::out).put(static_cast<char>(~large[0]));
  }
  PutOn('b', Named(2), small);
  PutOn('b', Named(3), large);
  const auto unfinished = BeginOn('b', {.name = Named(4)}, small);

  EXPECT_FAILS(ShiftToSsd({1, 2, 3, 4, 5}), Code::kChecksum, "blk_1");
  EXPECT_THAT(damaged, ElementsAre(1));
  for (const int stays : {1, 4}) EXPECT_EQ(Must(store->DiskOf(Named(stays))), IdOf('b'));
  EXPECT_EQ(CountOn('b'), 2);
  EXPECT_EQ(CountOn('d'), 2);
  EXPECT_TRUE(Holds(*store, Named(2), small));
  EXPECT_TRUE(Holds(*store, Named(3), large));
}

TEST_F(TypedStore, ShiftThatIsStoppedWhileItWaitsMovesNothing) {
  OpenTyped();
  PutOn('b', Named(1), Pattern(kSmall));
  may_arrive = [&](const std::string& /*disk*/) { return !stop.request_stop(); };
  EXPECT_FAILS(ShiftToSsd({1}), Code::kRetryLater, "stopped");
  EXPECT_EQ(CountOn('b'), 1);
  EXPECT_EQ(CountOn('d'), 0);
}

}  // namespace
}  // namespace weft::datanode::store_test
