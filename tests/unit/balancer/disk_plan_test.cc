#include <random>

#include "balancer/disks/disk_settings.h"
#include "balancer/disks/plan_check.h"
#include "balancer/disks/planner.h"
#include "support/results.h"

namespace weft::balancer {
namespace {

using test::Must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

DataDisk DiskWith(const std::string& id, std::uint64_t used, std::uint64_t capacity = 1000,
                  const std::string& type = "DISK") {
  return {.id = id,
          .path = "/" + id,
          .storage_type = type,
          .capacity_bytes = capacity,
          .used_bytes = used,
          .remaining_bytes = capacity - used};
}

std::vector<std::string> StepsFor(const std::vector<DataDisk>& disks, double threshold = 10) {
  std::vector<std::string> steps;
  for (const PlanStep& step : PlanSteps(disks, threshold)) {
    steps.push_back(fmt::format("{}>{} {}", step.source.id, step.destination.id, step.bytes));
  }
  return steps;
}

TEST(DiskPlanner, LevelsSharesAndNotBytes) {
  EXPECT_THAT(StepsFor({DiskWith("a", 1000), DiskWith("b", 0, 3000)}), ElementsAre("a>b 750"));
  EXPECT_THAT(StepsFor({DiskWith("a", 250), DiskWith("b", 750, 3000)}), IsEmpty());
}

TEST(DiskPlanner, ANewDiskTakesFromEachOtherUntilItIsWithinTheThreshold) {
  const std::vector disks = {DiskWith("a", 700), DiskWith("b", 660), DiskWith("c", 640),
                             DiskWith("d", 0)};
  EXPECT_THAT(StepsFor(disks), ElementsAre("a>d 200", "b>d 160", "c>d 140"));
  EXPECT_THAT(StepsFor(disks, 20), ElementsAre("a>d 200", "b>d 160"));
  EXPECT_THAT(StepsFor(disks, 51), IsEmpty());
}

TEST(DiskPlanner, KeepsToOneTypeAndToDisksThatWork) {
  DataDisk failed = DiskWith("f", 0);
  failed.failed = true;
  EXPECT_THAT(StepsFor({DiskWith("a", 800), DiskWith("s", 0, 1000, "SSD"), failed,
                        DiskWith("t", 500, 1000, "SSD"), DiskWith("none", 0, 0),
                        DiskWith("q", 0, 1000, "RAM_DISK"), DiskWith("r", 900, 1000, "RAM_DISK")}),
              ElementsAre("t>s 250"));
  EXPECT_THAT(StepsFor({}), IsEmpty());
}

TEST(DiskPlanner, GivesADiskNoMoreThanOtherProgramsHaveLeftOfIt) {
  DataDisk crowded = DiskWith("b", 0);
  crowded.remaining_bytes = 30;
  EXPECT_THAT(StepsFor({DiskWith("a", 1000), crowded}), ElementsAre("a>b 30"));
}

TEST(DiskPlanner, AnyDisksEndLevelInFewStepsThatCanRunAtOnce) {
  std::mt19937_64 dice(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<DataDisk> disks;
    for (std::uint64_t count = 2 + (dice() % 40); count > 0; --count) {
      const std::uint64_t capacity = kGiB + (dice() % (20'000 * kGiB));
      disks.push_back(DiskWith(std::to_string(count), dice() % capacity, capacity));
    }
    const std::vector<PlanStep> steps = PlanSteps(disks, 1);
    EXPECT_LT(steps.size(), disks.size());
    for (const PlanStep& step : steps) {
      std::ranges::find(disks, step.source.id, &DataDisk::id)->used_bytes -= step.bytes;
      std::ranges::find(disks, step.destination.id, &DataDisk::id)->used_bytes += step.bytes;
      for (const PlanStep& other : steps) ASSERT_NE(step.source.id, other.destination.id);
    }
    MeasureDensities(disks);
    for (const DataDisk& disk : disks) ASSERT_LT(std::abs(disk.density), 0.0102) << round;
  }
}

class PlanAdmission : public testing::Test {
 protected:
  SubmittedPlan Submitted() const {
    const std::string json = PlanJson(plan);
    return {.id = PlanIdOf(json), .json = json};
  }
  void ExpectRefusal(std::string_view cause) const {
    EXPECT_FAILS(AdmitPlan(Submitted(), setting), Code::kInvalidArgument, cause);
  }
  void ExpectStale(std::string_view cause) const {
    ExpectRefusal(cause);
    SubmittedPlan forced = Submitted();
    forced.forced = true;
    EXPECT_OK(AdmitPlan(forced, setting));
  }

  PlanSetting setting{.node = {.uuid = "dn", .disks = {DiskWith("a", 500), DiskWith("b", 0)}},
                      .now_unix_ms = 70'000,
                      .max_age = std::chrono::minutes(1)};
  DiskPlan plan{
      .node_uuid = "dn", .made_unix_ms = 10'000, .steps = PlanSteps(setting.node.disks, 10)};
};

TEST_F(PlanAdmission, StepsBetweenTwoDisksBecomeOnePair) {
  plan.steps.front().bytes = 125;
  plan.steps.front().limits = {.mib_per_second = 7, .max_errors = 8, .tolerance_percent = 9};
  plan.steps.push_back(plan.steps.front());
  EXPECT_THAT(Must(AdmitPlan(Submitted(), setting)).pairs,
              ElementsAre(PairWork{"a", "b", "/a", "/b", 250, {7, 8, 9}}));
}

TEST_F(PlanAdmission, AWrongHashOrVersionIsRefused) {
  EXPECT_EQ(PlanIdOf("abc"), "a9993e364706816aba3e25717850c26c9cd0d89d");
  SubmittedPlan submitted = Submitted();
  submitted.json += ' ';
  EXPECT_FAILS(AdmitPlan(submitted, setting), Code::kInvalidArgument, "SHA-1");
  submitted.version = 2;
  EXPECT_FAILS(AdmitPlan(submitted, setting), Code::kUnsupported, "version 2");
}

TEST_F(PlanAdmission, OneForAnotherNodeOrForDisksThatAreGoneIsRefused) {
  setting.node.disks.back().storage_type = "SSD";
  ExpectRefusal("/a is of type DISK, and /b of type SSD");
  setting.node.disks.back().id = "new";
  ExpectRefusal("disk /b (b) is not in service");
  plan.steps.front().destination = plan.steps.front().source;
  ExpectRefusal("from /a to itself");
  setting.node.uuid = "other";
  ExpectRefusal("for DataNode dn, and this is other");
}

TEST_F(PlanAdmission, OneThatMovesDataInACircleIsRefused) {
  plan.steps.push_back(plan.steps.front());
  std::swap(plan.steps.back().source, plan.steps.back().destination);
  ExpectRefusal("in a circle");
}

TEST_F(PlanAdmission, AnOldOneIsStale) {
  ++setting.now_unix_ms;
  ExpectStale("made 61 s ago");
}

TEST_F(PlanAdmission, OneWhoseDisksHaveChangedIsStaleButNotIfBothHaveGrown) {
  setting.node.disks = {DiskWith("a", 900), DiskWith("b", 400)};
  EXPECT_OK(AdmitPlan(Submitted(), setting));
  setting.node.disks = {DiskWith("a", 260), DiskWith("b", 240)};
  ExpectStale("/a and /b no longer hold what they did");
  setting.node.disks = {DiskWith("a", 500), DiskWith("b", 0, 2000)};
  ExpectStale("the capacity of /b was 1000 bytes, and is now 2000");
  setting.node.disks.back().remaining_bytes = 249;
  ExpectStale("/b has room for 249 bytes, not for 250");
}

TEST_F(PlanAdmission, ACancelledOneGoesOnAndAFinishedOneIsStale) {
  setting.latest = Must(AdmitPlan(Submitted(), setting));
  setting.latest.state = PlanState::kCancelled;
  setting.latest.pairs.front().moved_bytes = 200;
  setting.node.disks = {DiskWith("a", 300), DiskWith("b", 200)};
  EXPECT_EQ(Must(AdmitPlan(Submitted(), setting)).pairs.front().left_bytes(), 50);
  setting.latest.state = PlanState::kDone;
  ExpectStale("carried out already");
}

TEST(DiskPlanText, WhatIsMalformedIsNamed) {
  const auto with_steps = [](const std::string& steps) {
    return fmt::format(R"({{"volumeSetPlans":[{}]}})", steps);
  };
  const std::string disks = R"({"sourceVolume":{},"destinationVolume":{})";
  std::string many = disks + "}";
  for (std::size_t i = 0; i < kMaxPlanSteps; ++i) many += "," + disks + "}";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "not JSON"},
           {std::string(1000, '['), "not JSON"},
           {"[]", "a plan must be an object"},
           {"{}", "volumeSetPlans must be an array"},
           {R"({"volumeSetPlans":[],"port":65536})", "65536 is no port"},
           {R"({"nodeUUID":1})", "nodeUUID must be a string"},
           {with_steps("{}"), "sourceVolume must be an object"},
           {with_steps(disks + R"(,"bytesToMove":-1})"), "bytesToMove must be a whole number"},
           {with_steps(many), "more than 256 steps"},
           {std::string(kMaxPlanBytes + 1, ' '), "more than 1048576 bytes"}}) {
    EXPECT_FAILS(ParsePlan(text), Code::kInvalidArgument, cause);
  }
}

TEST(DiskPlanText, AStatusIsLaidOutAsHadoopsAndARecordKeepsAllOfIt) {
  PlanStatus status{
      PlanState::kRunning, "id", "/file", {{"a", "b", "/a", "/\"b\"", 250, {.mib_per_second = 5}}}};
  EXPECT_EQ(PairsJson(status.pairs), R"([ {
  "sourcePath" : "/a",
  "destPath" : "/\"b\"",
  "workItem" : {
    "bytesToCopy" : 250,
    "bandwidth" : 5
  }
} ])");
  status.pairs.push_back({"c", "d", "/\xff", "/d", 1, {2, 3, 4}, 5, 6, 7, "rot", 8, 9});
  const PlanRecord record = Must(ParseRecord(RecordJson({.serial = 3, .status = status})));
  EXPECT_EQ(record.serial, 3);
  EXPECT_EQ(record.status, status);
}

TEST(DiskBalancerKeys, ZeroMeansTheDefaultAsInHadoopAndNonsenseIsNamed) {
  Config config;
  Must(config.Set("dfs.disk.balancer.max.disk.throughputInMBperSec", "0"));
  Must(config.Set("dfs.disk.balancer.max.disk.errors", "0"));
  EXPECT_EQ(Must(DiskBalancerSettings::From(config)).Complete({.tolerance_percent = 3}),
            (StepLimits{10, 0, 3}));
  Must(config.Set("dfs.disk.balancer.plan.threshold.percent", "101"));
  EXPECT_THAT(DiskBalancerSettings::From(config).error().message(), HasSubstr("threshold"));
}

}  // namespace
}  // namespace weft::balancer
