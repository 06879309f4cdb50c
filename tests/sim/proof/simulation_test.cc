#include "sim/model/simulation.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace weft::sim {
namespace {

constexpr std::uint64_t kSeeds = 5000;

TEST(Simulation, KeepsEveryPromiseAndReachesEveryRareEvent) {
  Tally tally{};
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    const std::optional<Violation> violation = Simulate(seed, {}, tally);
    ASSERT_FALSE(violation) << violation->story << "\nReplay: build/tests/simulate " << seed
                            << " --trace";
  }
  for (std::size_t feat = 0; feat < tally.size(); ++feat) {
    EXPECT_GE(tally[feat], 10) << "too few " << kFeatNames[feat];
  }
}

TEST(Simulation, ASeedReplaysExactlyWithOrWithoutATrace) {
  const auto trace = [](std::uint64_t seed, Tally& tally) {
    testing::internal::CaptureStdout();
    Simulate(seed, {.trace = true}, tally);
    return testing::internal::GetCapturedStdout();
  };
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Tally quiet{};
    Tally traced{};
    Simulate(seed, {}, quiet);
    const std::string first = trace(seed, traced);
    EXPECT_EQ(quiet, traced) << "seed " << seed;
    EXPECT_THAT(first, testing::HasSubstr("is elected"));
    EXPECT_TRUE(first == trace(seed, traced)) << "seed " << seed;
  }
}

struct Planted {
  Plant plant;
  Breach breach;
};

class PlantedFault : public testing::TestWithParam<Planted> {};

// Within the seeds that pass without it.
TEST_P(PlantedFault, IsCaught) {
  Tally tally{};
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    const std::optional<Violation> violation = Simulate(seed, {.plant = GetParam().plant}, tally);
    if (violation && violation->breach == GetParam().breach) {
      EXPECT_THAT(violation->story, testing::StartsWith("seed " + std::to_string(seed) + ","));
      return;
    }
  }
  FAIL() << "no seed shows the breach";
}

std::string NameOf(const testing::TestParamInfo<Planted>& info) {
  std::string name(kPlantNames.at(static_cast<std::size_t>(info.param.plant)));
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(
    Simulation, PlantedFault,
    testing::Values(Planted{Plant::kAckBeforeSync, Breach::kLostEdit},
                    Planted{Plant::kForgetPromise, Breach::kTwoWriters},
                    Planted{Plant::kForgetLease, Breach::kStaleRead},
                    Planted{Plant::kKeepIdentity, Breach::kLostEdit},
                    Planted{Plant::kDriftPastMargin, Breach::kStaleRead},
                    Planted{Plant::kFollowUncommitted, Breach::kUncommittedEdit},
                    Planted{Plant::kCommitOnMinority, Breach::kUncommittedEdit},
                    Planted{Plant::kShareWriterId, Breach::kTwoWriters},
                    Planted{Plant::kAlterPayload, Breach::kChangedEdit},
                    Planted{Plant::kSkipEntries, Breach::kOutOfOrder},
                    Planted{Plant::kPurgeUnflushed, Breach::kWrongEnding},
                    Planted{Plant::kNeverEnroll, Breach::kNoRecovery},
                    Planted{Plant::kDoubleLease, Breach::kSlowFailover},
                    Planted{Plant::kRenewBehindDisk, Breach::kNeedlessFailover}),
    NameOf);

}  // namespace
}  // namespace weft::sim
