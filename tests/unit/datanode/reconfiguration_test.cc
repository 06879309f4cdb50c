#include "datanode/server/reconfiguration.h"

#include <future>

#include "support/eventually.h"
#include "support/results.h"

namespace weft::datanode {
namespace {

using test::Must;

class ReconfigurationTest : public testing::Test {
 protected:
  /// Each change as `name:old>new`, with `!` if it failed.
  static std::string ChangesOf(Reconfiguration& task) {
    Must(task.Start());
    EXPECT_TRUE(test::Eventually([&] { return task.Status().has_end_time(); }));
    const hadoop::ReconfigurationStatus status = task.Status();
    std::string changes;
    for (const auto& change : status.changes()) {
      changes += fmt::format("{}:{}>{}{} ", change.name(), change.old_value(), change.new_value(),
                             change.has_error_message() ? "!" : "");
    }
    return changes;
  }

  static LiveSetting Number(const std::string& key, std::int64_t& value) {
    return {.key = key, .apply = [key, &value](const Config& config) -> Result<void> {
              ASSIGN_OR_RETURN(value, config.GetInt(key, 0));
              return {};
            }};
  }

  Config site_;
  ConfigSource reread_ = [this] { return site_; };
  ManualClock clock_;
};

TEST_F(ReconfigurationTest, EachChangeStandsAloneAndAFailedOneIsTriedAgain) {
  std::int64_t a = 1;
  std::int64_t b = 0;
  Must(site_.Set("a", "1"));
  Reconfiguration task({Number("a", a), Number("b", b)}, site_, reread_, clock_);
  EXPECT_EQ(task.Status().start_time(), 0);
  EXPECT_EQ(ChangesOf(task), "");

  Must(site_.Set("a", "many"));
  Must(site_.Set("b", "2"));
  EXPECT_EQ(ChangesOf(task), "a:1>many! b:>2 ");
  EXPECT_EQ(ChangesOf(task), "a:1>many! ");
  EXPECT_EQ(std::pair(a, b), std::pair(1L, 2L));

  site_ = Config();
  EXPECT_EQ(ChangesOf(task), "a:1> b:2> ");
  EXPECT_EQ(std::pair(a, b), std::pair(0L, 0L));
}

TEST_F(ReconfigurationTest, ASettingThatHasDriftedIsAppliedAgain) {
  std::int64_t value = 0;
  Must(site_.Set("a", "2"));
  LiveSetting setting = Number("a", value);
  setting.drift = [&value](const Config& /*config*/) {
    return value == 2 ? std::nullopt : std::optional(std::to_string(value));
  };
  Reconfiguration task({setting}, site_, reread_, clock_);
  EXPECT_EQ(ChangesOf(task), "a:0>2 ");
  EXPECT_EQ(ChangesOf(task), "");
}

TEST_F(ReconfigurationTest, OneTaskRunsAtATime) {
  std::promise<void> go_on;
  const auto wait = [&go_on](const Config& /*config*/) -> Result<void> {
    go_on.get_future().wait();
    return {};
  };
  Reconfiguration task({{.key = "a", .apply = wait}}, site_, reread_, clock_);
  Must(site_.Set("a", "1"));
  Must(task.Start());
  EXPECT_FAILS(task.Start(), Code::kIo, "is running");
  EXPECT_FALSE(task.Status().has_end_time());
  go_on.set_value();
}

}  // namespace
}  // namespace weft::datanode
