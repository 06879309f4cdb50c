#include <bit>

#include "datanode/worker/recipes.h"
#include "unit/datanode/worker/worker_fixture.h"

namespace weft::datanode {
namespace {

constexpr std::uint32_t kSmallCell = 1024;

class EveryLoss : public testing::TestWithParam<const char*> {
 protected:
  // Rebuilds in windows that are neither whole cells nor whole chunks.
  testing::AssertionResult Rebuilds(TestGroup& group, const proto::BlockFacts& facts,
                                    const std::vector<int>& lost) {
    constexpr std::size_t kWindowBytes = 1700;
    const Subject subject = test::Must(Subject::From("pool", facts));
    const Recipe recipe = test::Must(FirstRecipe(subject, group.SourcesWithout(lost), lost));
    PieceMaker maker(*peers_, subject, recipe, {});
    std::map<int, std::string> made;
    for (std::uint64_t offset = 0; offset < maker.length(); offset += kWindowBytes) {
      test::Must(maker.Advance(std::min(kWindowBytes, maker.length() - offset)));
      for (const int index : lost) made[index] += AsText(maker.Window(index));
    }
    for (const int index : lost) {
      if (made[index] == group.internal_block(index)) continue;
      return testing::AssertionFailure() << "index " << index << " is wrong";
    }
    return test::IsOk(maker.Verdict());
  }

  const std::shared_ptr<client::TransferContext> peers_ =
      test::Must(client::MakeTransferContext(Config(), ""));
};

TEST_P(EveryLoss, OfUpToMBlocksIsRebuiltByteForByte) {
  const EcPolicy policy = WithCell(GetParam(), kSmallCell);
  // Less than a cell; some empty data blocks; a short last stripe; whole stripes.
  for (const std::size_t length :
       {1UL, kSmallCell + 5UL, policy.stripe_bytes() + kSmallCell + 77, policy.stripe_bytes()}) {
    TestGroup group(length, policy);
    for (unsigned set = 1; set < 1U << group.stored().size(); ++set) {
      if (std::popcount(set) > policy.parity_units) continue;
      // HADOOP-19180: parity is listed before data.
      std::vector<int> lost;
      proto::BlockFacts never_written = group.facts();
      for (std::size_t i = group.stored().size(); i-- > 0;) {
        if (((set >> i) & 1U) == 0) continue;
        lost.push_back(group.stored()[i]);
        never_written.mutable_crcs()->erase(lost.back());
      }
      const std::string loss = fmt::format("{} bytes without {}", length, fmt::join(lost, ", "));
      ASSERT_TRUE(Rebuilds(group, group.facts(), lost)) << loss;
      ASSERT_TRUE(Rebuilds(group, never_written, lost)) << loss << ", never written";
    }
  }
}

INSTANTIATE_TEST_SUITE_P(BuiltInPolicies, EveryLoss,
                         testing::Values("RS-6-3-1024k", "RS-3-2-1024k", "RS-LEGACY-6-3-1024k",
                                         "XOR-2-1-1024k", "RS-10-4-1024k"));

// HDFS-15759, for a block that has no recorded CRC.
TEST(Derivations, ShowAnyWrongByteInWhatTheyComputed) {
  const EcPolicy policy = WithCell("RS-3-2-1024k", kSmallCell);
  std::string memory = test::Pattern(5 * 64);
  Derivation::Units units;
  for (std::size_t i = 0; i < 5; ++i) units[i] = AsMutableBytes(memory).subspan(i * 64, 64);
  Derivation derivation = test::Must(Derivation::Make(policy, {0, 2, 4}, {3, 1}));
  derivation.Apply(units);
  EXPECT_TRUE(derivation.DecodesBack(units));
  for (const int index : {1, 3}) {
    for (std::uint8_t& byte : units[index]) {
      byte ^= 0x10U;
      EXPECT_FALSE(derivation.DecodesBack(units));
      byte ^= 0x10U;
    }
  }
}

}  // namespace
}  // namespace weft::datanode
