#include "common/latency.h"
#include "daemon/json_text.h"
#include "daemon/monitor/metrics.h"
#include "daemon/monitor/recent_means.h"
#include "support/results.h"

namespace weft::monitor {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;

TEST(Metrics, ABucketHoldsItsBoundAndTheLastHoldsAll) {
  LatencyMeter meter;
  meter.Record(milliseconds(1), true);
  meter.Record(milliseconds(1) + Duration(1), true);
  meter.Record(std::chrono::hours(1), false);
  EXPECT_EQ(meter.Read().failures, 1);
  Metrics metrics;
  metrics.Add("took", "Help.", meter.Read());
  for (const char* line : {"{le=\"0.0005\"} 0\n", "{le=\"0.001\"} 1\n", "{le=\"0.0025\"} 2\n",
                           "{le=\"30\"} 2\n", "{le=\"+Inf\"} 3\n", "took_count 3\n"}) {
    EXPECT_THAT(metrics.Text(), HasSubstr(line));
  }
}

TEST(Metrics, ALabelCannotSpoilTheAnswer) {
  Metrics metrics;
  metrics.Add("disks", "Help.", 1, {{"disk", "a\"\n\xE9"}});
  EXPECT_THAT(metrics.Text(), HasSubstr("disks{disk=\"a\\\"\\n\uFFFD\"} 1\n"));
}

TEST(WellFormedUtf8, KeepsWhatFollowsABrokenCharacter) {
  EXPECT_EQ(WellFormedUtf8("\xE2\"\u00E9\xF0"), "\uFFFD\"\u00E9\uFFFD");
}

TEST(RecentMeans, ShowAChangeHoweverMuchCameBefore) {
  ManualClock clock;
  RecentMeans means(clock);
  EXPECT_EQ(means.Of("calls", 0, {}), Duration());
  EXPECT_EQ(means.Of("calls", 1000, milliseconds(1000)), milliseconds(1));
  EXPECT_EQ(means.Of("calls", 1001, milliseconds(1040)), milliseconds(1));
  clock.Advance(RecentMeans::kPeriod);
  EXPECT_EQ(means.Of("calls", 1002, milliseconds(1100)), milliseconds(50));
  clock.Advance(RecentMeans::kPeriod);
  EXPECT_EQ(means.Of("calls", 1002, milliseconds(1100)), milliseconds(50));
}

}  // namespace
}  // namespace weft::monitor
