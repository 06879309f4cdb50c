#include "power/power_test.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "common/bytes.h"
#include "support/results.h"

namespace weft::test::power {
namespace {

/// The stories make and remove thousands of trees, and no sync of theirs reaches a device.
class TreesInMemory final : public testing::Environment {
  void SetUp() override {
    constexpr const char* kMemory = "/dev/shm";
    std::error_code absent;
    const std::uintmax_t room = std::filesystem::space(kMemory, absent).available;
    if (!absent && room >= 2 * kGiB) setenv("TMPDIR", kMemory, /*replace=*/0);
  }
};
[[maybe_unused]] const auto* const kTreesInMemory =
    testing::AddGlobalTestEnvironment(new TreesInMemory);

// With the DataNode's stories, HDFS-5042.
TEST_P(Power, ACutAtAnySyncLosesNothingAcknowledged) {
  EXPECT_OK(CutPowerAtEverySync(GetParam().make));
}

TEST_P(Power, AFullDiskIsNamedAndLosesNothing) {
  EXPECT_OK(FailEverySync(GetParam().make, ENOSPC));
}

TEST_P(Power, AnIoErrorIsNamedAndLosesNothing) { EXPECT_OK(FailEverySync(GetParam().make, EIO)); }

TEST_P(Power, ADroppedSyncIsCaught) {
  for (const std::string& paths : GetParam().vital_syncs) {
    EXPECT_FAILS(CutPowerAtEverySync(GetParam().make, paths), Code::kIo, "power cut") << paths;
  }
}

}  // namespace
}  // namespace weft::test::power
