#include <atomic>

#include "datanode/worker/scanner.h"
#include "unit/datanode/store/several_disks.h"

namespace weft::datanode::store_test {
namespace {

using Suspects = SeveralDisks;

TEST_F(Suspects, OnAHungDiskHoldUpNoneOnAnother) {
  ASSERT_OK(Open("ab"));
  constexpr int kOnHungDisk = 20;
  for (int id = 1; id <= kOnHungDisk; ++id) PutOn('a', Named(id), Pattern(300 * kKiB, id));
  const ReplicaName lost = Named(kOnHungDisk + 1);
  PutOn('b', lost, Pattern(kLarge));
  for (const auto& [path, bytes] : FilesUnder(PathOf('b') + "/blocks")) {
    std::filesystem::remove(path);
  }
  std::atomic<bool> found = false;
  ReplicaChecker checker(
      *store, [&](const DamagedReplica& replica) { found = replica.name.id == lost.id; });
  const RightOfWay right_of_way(SystemClock());
  Scanner scanner({*store, checker, disk, SystemClock(), {.enabled = false}}, right_of_way);

  HangOn(PathOf('a') + "/blocks");
  for (int id = 1; id <= kOnHungDisk; ++id) scanner.Suspect(Named(id));
  EXPECT_TRUE(Hangs("blk_"));
  scanner.Suspect(lost);
  EXPECT_TRUE(test::Eventually([&] { return found.load(); }));
  SetHealth('a', kHealthy);
}

}  // namespace
}  // namespace weft::datanode::store_test
