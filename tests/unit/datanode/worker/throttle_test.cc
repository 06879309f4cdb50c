#include "datanode/worker/throttle.h"

#include <future>

#include "datanode/worker/right_of_way.h"
#include "support/eventually.h"
#include "support/results.h"

namespace weft::datanode {
namespace {

using namespace std::chrono_literals;

TEST(Throttles, LetBytesPassOnlyAsTimeDoes) {
  ManualClock clock;
  Throttle throttle(clock);
  throttle.SetLimit(1'000'000);
  clock.Advance(1h);  // Earns a tenth of a second.
  const Instant start = clock.Now();
  auto passed = std::async(std::launch::async, [&] {
    for (int i = 0; i < 15; ++i) test::Must(throttle.Pass(10'000, {}));
    return clock.Now();
  });
  ASSERT_TRUE(test::Eventually([&] {
    clock.Advance(5ms);
    return passed.wait_for(0s) == std::future_status::ready;
  }));
  EXPECT_GE(passed.get() - start, 45ms);
}

TEST(Throttles, ReleaseThoseWhoWaitWhenTheLimitGoesOrTheyAreStopped) {
  const ManualClock clock;
  Throttle throttle(clock);
  throttle.SetLimit(1);
  std::stop_source stop;
  auto stopped =
      std::async(std::launch::async, [&] { return throttle.Pass(kMiB, stop.get_token()); });
  auto freed = std::async(std::launch::async, [&] { return throttle.Pass(kMiB, {}); });
  stop.request_stop();
  EXPECT_FAILS(stopped.get(), Code::kRetryLater, "stopped");
  EXPECT_EQ(freed.wait_for(0s), std::future_status::timeout);
  throttle.SetLimit(0);
  EXPECT_OK(freed.get());
}

TEST(RightsOfWay, PauseRepairForMostOfEachRoundOnlyWhileClientsAreBusy) {
  ManualClock clock;
  RightOfWay right_of_way(clock);
  const auto paused_while_clients_move = [&](std::uint64_t bytes_every_10ms) {
    Duration paused{};
    for (Duration time{}; time < 10 * RightOfWay::kRound; time += 10ms, clock.Advance(10ms)) {
      if (bytes_every_10ms > 0) right_of_way.NoteClient(bytes_every_10ms);
      EXPECT_LT(right_of_way.Pause(), RightOfWay::kRound);
      if (time >= 9 * RightOfWay::kRound && right_of_way.Pause() > 0ms) paused += 10ms;
    }
    return paused;
  };
  EXPECT_EQ(paused_while_clients_move(100), 0ms);
  EXPECT_EQ(paused_while_clients_move(kMiB), RightOfWay::kRound - RightOfWay::kRepairsTurn);
  EXPECT_EQ(paused_while_clients_move(0), 0ms);
}

}  // namespace
}  // namespace weft::datanode
