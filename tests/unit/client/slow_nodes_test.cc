#include "client/slow_nodes.h"

#include <gtest/gtest.h>

namespace weft::client {
namespace {

TEST(SlowNodes, StrikesAddUpToALimitAndAreForgottenTogether) {
  ManualClock clock;
  SlowNodes nodes(clock);
  const Address slow{"127.0.0.1", 1};
  for (int i = 1; i <= SlowNodes::kMaxStrikes + 1; ++i) {
    nodes.Strike(slow);
    clock.Advance(SlowNodes::kMemory / 2);
    EXPECT_EQ(nodes.strikes(slow), std::min(i, SlowNodes::kMaxStrikes));
  }
  EXPECT_EQ(nodes.strikes({"127.0.0.1", 2}), 0);
  clock.Advance(SlowNodes::kMemory / 2);
  EXPECT_EQ(nodes.strikes(slow), 0);
  nodes.Strike(slow);
  EXPECT_EQ(nodes.strikes(slow), 1);
}

}  // namespace
}  // namespace weft::client
