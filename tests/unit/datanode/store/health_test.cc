#include "datanode/store/health.h"

#include <latch>
#include <thread>

#include "support/results.h"

namespace weft::datanode {
namespace {

class DiskHealthTest : public testing::Test {
 protected:
  void Pass(Duration time) {
    for (; time > Duration::zero(); time -= DiskHealth::kTick) health.Tick();
  }
  void Probe(const Result<void>& outcome) {
    Pass(std::chrono::seconds(1));
    ASSERT_TRUE(health.BeginProbe());
    health.EndProbe(outcome);
  }

  DiskHealth health{"/disk", std::chrono::minutes(1)};
};

TEST_F(DiskHealthTest, ADiskThatIsAlwaysBusyButAnswersNeverStalls) {
  for (int call = 0; call < 100; ++call) {
    ASSERT_OK(health.Watch([&] { return Pass(std::chrono::seconds(1)), Result<void>(); }));
    ASSERT_FALSE(health.stalling());
  }
}

TEST_F(DiskHealthTest, CallsThatHangFirstTurnOthersAwayAndThenFailTheDisk) {
  std::latch begun(DiskHealth::kMaxStalledCalls);
  std::latch released(1);
  std::vector<std::jthread> callers(DiskHealth::kMaxStalledCalls);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      EXPECT_OK(health.Watch([&] { return begun.count_down(), released.wait(), Result<void>(); }));
    });
  }
  begun.wait();
  EXPECT_OK(health.RequireRoomForCall());
  Pass(std::chrono::seconds(59));
  EXPECT_FAILS(health.RequireRoomForCall(), Code::kRetryLater, "/disk");
  EXPECT_TRUE(health.in_service());
  Pass(std::chrono::seconds(2));
  EXPECT_FAILS(health.RequireService(), Code::kIo, "hung for 60000 ms");
  released.count_down();
}

TEST_F(DiskHealthTest, ADiskThatKeepsOthersWaitingGetsATenthOfTheTime) {
  health.SetKeepsOthersWaiting(true);
  ASSERT_OK(health.Watch([&] { return Pass(std::chrono::seconds(5)), Result<void>(); }));
  EXPECT_TRUE(health.in_service());
  ASSERT_OK(health.Watch([&] { return Pass(std::chrono::seconds(7)), Result<void>(); }));
  EXPECT_FAILS(health.RequireService(), Code::kIo, "6000 ms while it was being opened");
}

TEST_F(DiskHealthTest, OnlyFailedProbesInARowFailTheDisk) {
  const Error broken(Code::kIo, "broken");
  EXPECT_FALSE(health.Watch([] { return Result<void>(Error(Code::kNoSpace, "full")); }));
  EXPECT_FALSE(health.BeginProbe());
  for (const bool recovers : {true, false}) {
    EXPECT_FALSE(health.Watch([&] { return Result<void>(broken); }));
    for (int probe = 0; probe < 3; ++probe) Probe(broken);
    EXPECT_TRUE(health.troubled());
    Probe(recovers ? Result<void>() : broken);
    EXPECT_EQ(health.in_service(), recovers);
  }
}

}  // namespace
}  // namespace weft::datanode
