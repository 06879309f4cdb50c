#include "client/read/hedged_reader.h"

#include "client/read/read_meter.h"
#include "client/transfer_context.h"
#include "support/pattern.h"
#include "unit/client/served_block.h"

namespace weft::client {
namespace {

/// Only a hedge can end the wait for a stalled node in good time.
class HedgedReaderTest : public testing::Test {
 protected:
  static constexpr std::size_t kLength = 300 * kKiB;
  static constexpr int kNeverMillis = 3'600'000;

  std::unique_ptr<BlockReader> Reader(int threads, int threshold_millis) {
    TransferSettings settings = test::Must(TransferSettings::From(Config()));
    settings.slow_read_threshold = settings.socket_timeout = std::chrono::hours(1);
    settings.hedge_threads = threads;
    settings.hedge_threshold = std::chrono::milliseconds(threshold_millis);
    context = std::make_shared<TransferContext>(SystemClock(), settings, "test");
    const auto note = [this](const auto& /*block*/, const hadoop::DatanodeInfo& holder) {
      reported.push_back(holder.id().xfer_port());
    };
    return MakeHedgedReader(context, block.located(), {.on_corruption = note, .meter = &meter});
  }

  const Hedging& counts() const { return *context->hedging; }

  ServedBlock block{kLength};
  ReadMeter meter;
  std::vector<std::uint32_t> reported;
  std::shared_ptr<TransferContext> context;
};

TEST_F(HedgedReaderTest, APromptAnswerIsNotHedged) {
  EXPECT_TRUE(block.GivesAll(*Reader(4, kNeverMillis), 70'001));
  EXPECT_EQ(counts().hedges, 0);
  EXPECT_EQ(block.bytes_requested(), kLength);
  EXPECT_EQ(meter.total().bytes, kLength);
}

TEST_F(HedgedReaderTest, ItGoesPastEveryStalledNodeAndThenAvoidsThem) {
  block.node(0).Behave({.stalls_at = 100 * kKiB});
  block.node(1).Behave({.stalls_at = 0});
  const auto reader = Reader(16, 5);
  EXPECT_TRUE(block.GivesAll(*reader));
  EXPECT_EQ(counts().hedges, 2);
  EXPECT_EQ(counts().wins, 1);
  EXPECT_EQ(meter.total().bytes, kLength);

  EXPECT_TRUE(block.GivesAll(*reader));
  EXPECT_EQ(counts().wins, 1);
}

TEST_F(HedgedReaderTest, ALateAnswerLeavesTheCallersBufferAlone) {
  // It answers with wrong bytes under right checksums, once the hedge has won.
  block.node(0).Behave({.stalls_at = 100 * kKiB});
  auto reader = Reader(4, 5);
  std::string buffer(kLength, '?');
  ASSERT_OK(reader->Read(0, AsMutableBytes(buffer)));
  EXPECT_TRUE(buffer == test::Pattern(kLength));

  std::ranges::fill(buffer, '!');
  // These wait for the loser's thread, and then for the node's.
  reader.reset();
  context.reset();
  block.node(0).Kill();
  EXPECT_TRUE(buffer == std::string(kLength, '!'));
}

TEST_F(HedgedReaderTest, ASlowFirstAnswerStillWinsIfTheOthersStall) {
  block.node(0).Behave({.delay = std::chrono::milliseconds(100)});
  for (const int stalled : {1, 2}) block.node(stalled).Behave({.stalls_at = 0});
  // With one thread the caller's own is stuck in a hedge, and the winner must free it.
  for (const int threads : {1, 4}) {
    EXPECT_TRUE(block.GivesAll(*Reader(threads, 0)));
    EXPECT_EQ(counts().wins, 0);
  }
}

TEST_F(HedgedReaderTest, WithoutAFreeThreadTheCallerHedges) {
  block.node(0).Behave({.stalls_at = 0});
  EXPECT_TRUE(block.GivesAll(*Reader(1, 5)));
  EXPECT_EQ(counts().on_caller, 1);
  EXPECT_EQ(counts().wins, 1);
}

TEST_F(HedgedReaderTest, DamageIsReportedAndNoReplicaIsAnError) {
  block.node(0).Behave({.corrupt_at = 1000});
  const auto reader = Reader(4, kNeverMillis);
  EXPECT_TRUE(block.GivesAll(*reader));
  EXPECT_THAT(reported, testing::ElementsAre(block.node(0).info().id().xfer_port()));

  for (const int lost : {1, 2}) block.node(lost).Kill();
  EXPECT_FAILS(block.ReadAll(*reader), Code::kBlockMissing, "checksum mismatch");
}

}  // namespace
}  // namespace weft::client
