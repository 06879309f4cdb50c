#include "daemon/memory.h"

#include <filesystem>
#include <fstream>

#include "common/bytes.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft {
namespace {

using test::Must;

class HostsMemory : public testing::Test {
 protected:
  HostsMemory() { Put("proc/meminfo", "MemTotal:       16777216 kB\nMemFree:  1 kB"); }

  void Put(const std::string& name, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root_ / name).parent_path());
    std::ofstream(root_ / name) << text << '\n';
  }

  std::uint64_t DefaultBudget() {
    return Must(ChooseMemoryBudget("namenode", {}, {}, Must(HostMemory::Read(root_.path())))).bytes;
  }

  test::TempDir root_;
};

TEST_F(HostsMemory, TheLowestLimitAboveAVersion2CgroupCounts) {
  Put("proc/self/cgroup", "0::/system.slice/weft.service");
  Put("proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw");
  Put("sys/fs/cgroup/system.slice/weft.service/memory.max", "max");
  EXPECT_EQ(DefaultBudget(), 4 * kGiB);
  Put("sys/fs/cgroup/system.slice/memory.max", std::to_string(2 * kGiB));
  EXPECT_EQ(DefaultBudget(), kGiB);
  Put("sys/fs/cgroup/system.slice/weft.service/memory.max", std::to_string(kGiB));
  EXPECT_EQ(DefaultBudget(), 512 * kMiB);
  Put("sys/fs/cgroup/memory.max", std::to_string(200 * kMiB));
  EXPECT_EQ(DefaultBudget(), 128 * kMiB);
}

TEST_F(HostsMemory, AContainerSeesItsVersion1CgroupAtTheMountPoint) {
  Put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/");
  Put("proc/self/mountinfo",
      "39 36 0:35 /other /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
      "40 36 0:36 /docker/abc /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory");
  Put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(DefaultBudget(), 4 * kGiB);
  Put("sys/fs/cgroup/memory/memory.limit_in_bytes", std::to_string(3 * kGiB));
  EXPECT_EQ(DefaultBudget(), 1536 * kMiB);
}

TEST(MemoryShares, GrowWithTheBudgetAndLeaveHeadroom) {
  Config config;
  ASSERT_OK(config.Set(kMemoryBudgetKey, "2g"));
  EXPECT_EQ(Must(NameNodeMemory::From(config)).store_bytes, 1104 * kMiB);
  EXPECT_EQ(Must(NameNodeMemory::From(config)).replicas_bytes, 368 * kMiB);
  EXPECT_EQ(Must(IndexMemoryBytes(config, 1)), 32 * kMiB);
  EXPECT_EQ(Must(IndexMemoryBytes(config, 16)), 16 * kMiB);

  ASSERT_OK(config.Set(kMemoryBudgetKey, "128m"));
  EXPECT_EQ(Must(NameNodeMemory::From(config)).store_bytes, 24 * kMiB);
  EXPECT_EQ(Must(IndexMemoryBytes(config, 16)), 2 * kMiB);
  EXPECT_EQ(Must(NameNodeMemory::From(config)).arriving_bytes, 16 * kMiB);
}

}  // namespace
}  // namespace weft
