#include "power/power_test.h"

#include <cerrno>

#include "support/results.h"

namespace weft::test::power {
namespace {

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
