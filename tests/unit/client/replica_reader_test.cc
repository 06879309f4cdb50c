#include <random>

#include "unit/client/served_block.h"

namespace weft::client {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kReplicaBytes = (3 * kMiB) + 100;

TEST(ReplicaReader, GivesAnyRangeWhateverThePacketSize) {
  ServedBlock block(kReplicaBytes);
  std::mt19937 random(1);
  for (const std::size_t packet_bytes : {std::size_t{1536}, 64 * kKiB, kMiB}) {
    block.node(0).Behave({.packet_bytes = packet_bytes});
    for (const std::size_t step : {511, 20'000, 300'001, 1 << 22}) {
      EXPECT_TRUE(block.GivesAll(*block.Replicas(true), step));
    }
    const auto reader = block.Replicas(true);
    for (std::size_t offset = 0; offset < kReplicaBytes; offset += random() % 400'000) {
      ASSERT_TRUE(
          block.Gives(*reader, offset, std::min(random() % 70'000, kReplicaBytes - offset)));
    }
  }
  EXPECT_EQ(block.node(1).requests(), 0);
}

TEST(ReplicaReader, ASequentialReadIsOneRequest) {
  ServedBlock block(kReplicaBytes);
  EXPECT_TRUE(block.GivesAll(*block.Replicas(true), 4096));
  EXPECT_EQ(block.node(0).requests(), 1);
}

TEST(ReplicaReader, PositionalReadsFetchOnlyTheirBytesOverOneConnection) {
  ServedBlock block(kReplicaBytes);
  for (const std::size_t offset : {0, 1000, 2'000'001, 7}) {
    EXPECT_TRUE(block.Gives(*block.Replicas(), offset, 1000));
  }
  EXPECT_EQ(block.bytes_requested(), 4000);
  EXPECT_EQ(block.node(0).connections(), 1);
}

TEST(ReplicaReader, AnIdleConnectionThatWasClosedIsNotHeldAgainstItsNode) {
  ServedBlock block(1000);
  block.node(0).Behave({.keeps_connections = false});
  const auto reader = block.Replicas();
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(block.GivesAll(*reader));
  EXPECT_EQ(block.node(1).requests(), 0);
}

TEST(ReplicaReader, MovesOnFromDyingAndCorruptReplicasAndReportsOnlyTheCorrupt) {
  ServedBlock block(kReplicaBytes);
  block.node(0).Behave({.dies_at = kMiB + 5});
  block.node(1).Behave({.corrupt_at = kReplicaBytes - 1});
  EXPECT_TRUE(block.GivesAll(*block.Replicas(true), 100'000));
  EXPECT_THAT(block.reports(), testing::ElementsAre(1));
}

TEST(ReplicaReader, PiecesABlockTogetherFromReplicasThatAreAllCorruptSomewhere) {
  ServedBlock block(kReplicaBytes);
  for (int i = 0; i < 3; ++i) block.node(i).Behave({.corrupt_at = i * kMiB});
  EXPECT_TRUE(block.GivesAll(*block.Replicas(true)));
}

TEST(ReplicaReader, TurnsAwayFromAStuckNodeAndRemembersIt) {
  ServedBlock block(1000);
  block.SetPatience(500, 3'600'000);
  block.node(0).Behave({.delay = 1h});
  EXPECT_TRUE(block.GivesAll(*block.Replicas()));
  EXPECT_TRUE(block.GivesAll(*block.Replicas()));
  EXPECT_LE(block.node(0).requests(), 1);
}

TEST(ReplicaReader, NamesTheBlockAndEachCauseWhenNoReplicaWillDo) {
  ServedBlock block(10'000);
  block.node(0).Kill();
  block.node(1).Behave({.corrupt_at = 600});
  block.node(2).Behave({.skew = 512});
  const Result<void> read = block.ReadAll(*block.Replicas());
  for (const char* part : {"blk_77_5", "refused", "mismatch at byte 512", "when 0 was due"}) {
    EXPECT_FAILS(read, Code::kBlockMissing, part);
  }
}

TEST(ReplicaReader, RefusesARangePastTheBlock) {
  ServedBlock block(10);
  std::array<std::uint8_t, 2> bytes{};
  EXPECT_FAILS(block.Replicas()->Read(9, bytes), Code::kInvalidArgument, "not within");
}

}  // namespace
}  // namespace weft::client
