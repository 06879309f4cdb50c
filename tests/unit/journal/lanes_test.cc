#include "journal/lanes.h"

#include <gtest/gtest.h>

#include <utility>

namespace weft::test {
namespace {

using namespace std::chrono_literals;

struct SilentLink final : journal::Link {
  void Send(quorum::Outgoing /*request*/, Done /*done*/) override {}
  void Interrupt() override { interrupted = true; }
  void Close() override {}

  bool interrupted = false;
};

struct SilentTransport final : journal::Transport {
  std::shared_ptr<journal::Link> LinkTo(const std::string& /*voter*/) override { return link; }

  std::shared_ptr<SilentLink> link = std::make_shared<SilentLink>();
};

class LanesTest : public testing::Test {
 protected:
  LanesTest() {
    poll_.mutable_poll();
    fetch_.mutable_poll()->mutable_after();
  }

  // Returns after how many seconds the request is given up.
  int LeaveUnanswered(const quorum::Request& request) {
    lanes_.Begin(0, "voter", request, now_);
    int seconds = 0;
    for (; seconds < 100 && !std::exchange(transport_.link->interrupted, false); ++seconds) {
      lanes_.Sweep(now_ += 1s);
    }
    lanes_.End(0, quorum::Lane::kLog, true, now_);
    return seconds;
  }

  void Answer(const quorum::Request& request) {
    lanes_.Begin(0, "voter", request, now_);
    lanes_.End(0, quorum::Lane::kLog, false, now_);
  }

  SilentTransport transport_;
  journal::Lanes lanes_{transport_, {.prompt = 1s, .transfer = 20s}};
  Instant now_;
  quorum::Request poll_;
  quorum::Request fetch_;
};

TEST_F(LanesTest, APollGetsLongerAfterOneHasTimedOut) {
  for (const int seconds : {1, 3, 3}) EXPECT_EQ(LeaveUnanswered(poll_), seconds);
  Answer(poll_);
  EXPECT_EQ(LeaveUnanswered(poll_), 1);
}

// After a failure, a follower polls before it fetches again.
TEST_F(LanesTest, AFetchGetsLongerEachTimeThoughPollsAreAnswered) {
  for (const int seconds : {1, 3, 9, 20, 20}) {
    EXPECT_EQ(LeaveUnanswered(fetch_), seconds);
    Answer(poll_);
  }
  Answer(fetch_);
  EXPECT_EQ(LeaveUnanswered(fetch_), 1);
}

}  // namespace
}  // namespace weft::test
