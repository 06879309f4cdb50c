#include "ec/geometry.h"

#include <gmock/gmock.h>

namespace weft::ec {
namespace {

EcPolicy SmallCells() {
  return {.codec = "rs", .data_units = 3, .parity_units = 2, .cell_bytes = 1024};
}

TEST(Geometry, InternalIdsCarryTheirGroupAndIndex) {
  for (const BlockId group : {kFirstGroupId, BlockId(INT64_MIN + 48), BlockId(-16)}) {
    for (int index = 0; index < kMaxWidth; ++index) {
      const BlockId internal = InternalBlockId(group, index);
      EXPECT_TRUE(IsStriped(internal));
      EXPECT_EQ(GroupOf(internal), group);
      EXPECT_EQ(IndexInGroup(internal), index);
    }
  }
}

TEST(Geometry, LengthsAgreeWithDealingOutTheBytesOneByOne) {
  const EcPolicy policy = SmallCells();
  std::array<std::uint64_t, 3> dealt{};
  for (std::uint64_t length = 0; length < 3 * policy.stripe_bytes(); ++length) {
    for (int i = 0; i < policy.width(); ++i) {
      ASSERT_EQ(InternalBlockBytes(policy, length, i), dealt[i < 3 ? i : 0]) << length;
    }
    ASSERT_EQ(NonEmptyDataBlocks(policy, length), 3 - std::ranges::count(dealt, 0));
    ASSERT_EQ(StoredBytes(policy, length), length + (2 * dealt[0]));
    ++dealt[length / policy.cell_bytes % 3];
  }
}

TEST(Geometry, ARangeSplitsAtCellBoundaries) {
  EXPECT_THAT(CellsOf(SmallCells(), 2000, 1100),
              testing::ElementsAre(CellRange{1, 976, 2000, 48}, CellRange{2, 0, 2048, 1024},
                                   CellRange{0, 1024, 3072, 28}));
  EXPECT_THAT(CellsOf(SmallCells(), 2000, 0), testing::IsEmpty());
}

}  // namespace
}  // namespace weft::ec
