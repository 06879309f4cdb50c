#include <bit>
#include <random>

#include "unit/client/served_block.h"

namespace weft::client {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kCell = 128 * kKiB;

EcPolicy Rs(int k, int m, std::size_t cell_bytes = kCell) {
  return {.codec = "rs",
          .data_units = k,
          .parity_units = m,
          .cell_bytes = static_cast<std::uint32_t>(cell_bytes)};
}

/// Leaves the blocks whose bits are set in `lost` without a location.
void LocateAllBut(ServedBlock& group, int width, unsigned lost) {
  group.located().clear_locs();
  group.located().clear_block_indices();
  for (int i = width - 1; i >= 0; --i) {
    if ((lost >> i & 1U) != 0) continue;
    *group.located().add_locs() = group.node(i).info();
    group.located().mutable_block_indices()->push_back(static_cast<char>(i));
  }
}

void ExpectReadableEveryWay(ServedBlock& group, std::size_t length, std::size_t cell) {
  EXPECT_TRUE(group.GivesAll(*group.Group(true)));
  EXPECT_TRUE(group.GivesAll(*group.Group(true), (cell / 3) + 1));
  std::mt19937 random(length);
  const auto reader = group.Group();
  for (int i = 0; i < 8; ++i) {
    const std::size_t offset = random() % length;
    EXPECT_TRUE(group.Gives(*reader, offset, std::min(random() % (4 * cell), length - offset)));
  }
}

TEST(GroupReader, GivesAnyRangeOfAnyLengthWithAnyTwoBlocksMissing) {
  for (const std::size_t cell : {kKiB, kCell}) {
    for (const std::size_t length :
         {std::size_t{1}, cell + 1, (3 * cell) - 1, 3 * cell, (7 * cell) + 513}) {
      ServedBlock group(length, Rs(3, 2, cell));
      for (unsigned lost = 0; lost < 1U << 5U; ++lost) {
        if (std::popcount(lost) > 2) continue;
        SCOPED_TRACE(fmt::format("cell {}, length {}, lost {:05b}", cell, length, lost));
        LocateAllBut(group, 5, lost);
        ExpectReadableEveryWay(group, length, cell);
      }
    }
  }
}

TEST(GroupReader, ReadsSmallCellsAcrossSeveralWindows) {
  ServedBlock group((7 * kMiB) + 1, Rs(3, 2, 3 * kKiB));
  group.node(1).Behave({.dies_at = kMiB + 9000});
  EXPECT_TRUE(group.GivesAll(*group.Group(true), 1'000'003));
}

TEST(GroupReader, FetchesOnlyTheBytesAskedFor) {
  ServedBlock group(24 * kCell, Rs(6, 3));
  EXPECT_TRUE(group.Gives(*group.Group(), kCell - 10, (13 * kCell) + 20));
  EXPECT_EQ(group.bytes_requested(), (13 * kCell) + 20);
  for (int i = 0; i < 9; ++i) EXPECT_EQ(group.node(i).requests(), i < 6 ? 1 : 0);
}

TEST(GroupReader, DecodingASmallRangeFetchesThatMuchOfKBlocks) {
  ServedBlock group(12 * kCell, Rs(6, 3));
  group.node(1).Kill();
  EXPECT_TRUE(group.Gives(*group.Group(), kCell + 5000, 100));
  EXPECT_EQ(group.bytes_requested(), 600);
}

TEST(GroupReader, ADegradedSequentialReadFetchesNothingTwice) {
  ServedBlock group(24 * kCell, Rs(6, 3));
  LocateAllBut(group, 9, 0b010101);
  EXPECT_TRUE(group.GivesAll(*group.Group(true), 4096));
  EXPECT_EQ(group.bytes_requested(), 24 * kCell);
}

// HDFS-16538 and HDFS-16544.
TEST(GroupReader, ReadsSeveralStripesWithTwoDataBlocksOrOneAndTheFirstParityCorrupt) {
  for (const int second : {1, 6}) {
    ServedBlock group((20 * kCell) + 77, Rs(6, 3));
    group.node(0).Behave({.corrupt_at = 0});
    group.node(second).Behave({.corrupt_at = kCell + 1});
    EXPECT_TRUE(group.GivesAll(*group.Group(true), 6 * kCell));
    EXPECT_THAT(group.reports(), testing::ElementsAre(0, second));
    EXPECT_TRUE(group.GivesAll(*group.Group(), kCell - 1));
  }
}

TEST(GroupReader, ReadsAGroupWhoseBlocksAreAllCorruptInDifferentStripes) {
  ServedBlock group(15 * kCell, Rs(3, 2));
  for (int i = 0; i < 5; ++i) group.node(i).Behave({.corrupt_at = i * kCell});
  EXPECT_TRUE(group.GivesAll(*group.Group(true)));
}

TEST(GroupReader, DecodesAroundStuckNodesWithoutWaitingThemOut) {
  ServedBlock group(9 * kCell, Rs(3, 2));
  group.SetPatience(50, 3'600'000);
  group.node(0).Behave({.delay = 1h});
  group.node(3).Behave({.delay = 1h});
  EXPECT_TRUE(group.GivesAll(*group.Group(true)));
}

TEST(GroupReader, ComesBackToASlowBlockWhenParityCannotStandIn) {
  ServedBlock group(6 * kCell, Rs(3, 2));
  group.SetPatience(20, 3'600'000);
  group.node(0).Behave({.delay = 1h});
  group.node(1).Behave({.delay = 100ms});
  group.node(4).Kill();
  EXPECT_TRUE(group.GivesAll(*group.Group(true)));
}

TEST(GroupReader, PastItsParityItNamesEveryLostBlockButStillGivesWhatSurvives) {
  ServedBlock group(3 * kCell, Rs(3, 2));
  group.SetPatience(20, 1000);
  group.node(1).Kill();
  group.node(2).Behave({.delay = 1h});
  LocateAllBut(group, 5, 0b01000);
  const auto reader = group.Group(true);
  const Result<void> read = group.ReadAll(*reader);
  for (const char* part : {"3 internal blocks", "blk_-31_5", "blk_-30_5", "blk_-29_5 (no live"}) {
    EXPECT_FAILS(read, Code::kBlockMissing, part);
  }
  EXPECT_TRUE(group.Gives(*reader, 0, kCell));
}

TEST(GroupReader, GivesAnyInternalBlockWhetherOrNotItIsThere) {
  ServedBlock group((4 * kMiB) + 5, Rs(3, 2, kMiB));
  for (int index = 0; index < 5; ++index) {
    for (const unsigned lost : {0U, (1U << index) | (1U << (index + 1) % 5)}) {
      LocateAllBut(group, 5, lost);
      std::string bytes(group.internal_block(index).size(), '?');
      ASSERT_OK(group.Group(true)->ReadInternal(index, 0, AsMutableBytes(bytes)));
      EXPECT_TRUE(bytes == group.internal_block(index)) << index;
    }
  }
}

TEST(GroupReader, RefusesIndicesOutsideThePolicy) {
  ServedBlock group(10, Rs(3, 2));
  EXPECT_FAILS(group.Group()->ReadInternal(5, 0, {}), Code::kInvalidArgument, "no block 5");
  EXPECT_FAILS(MakeGroupReader(nullptr, group.located(), Rs(2, 1)), Code::kProtocol, "indices");
}

}  // namespace
}  // namespace weft::client
