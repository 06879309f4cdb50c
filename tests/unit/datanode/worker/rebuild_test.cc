#include <bit>

#include "datanode/worker/recipes.h"
#include "unit/datanode/worker/worker_fixture.h"

namespace weft::datanode {
namespace {

constexpr std::uint32_t kSmallCell = 1024;

// Each set of up to m of the stored indices. HADOOP-19180: parity is listed before data.
std::vector<std::vector<int>> LossesOf(const TestGroup& group, const EcPolicy& policy) {
  std::vector<std::vector<int>> losses;
  for (unsigned set = 1; set < 1U << group.stored().size(); ++set) {
    if (std::popcount(set) > policy.parity_units) continue;
    std::vector<int>& lost = losses.emplace_back();
    for (std::size_t i = group.stored().size(); i-- > 0;) {
      if (((set >> i) & 1U) != 0) lost.push_back(group.stored()[i]);
    }
  }
  return losses;
}

class EveryLoss : public WorkerFixture, public testing::WithParamInterface<const char*> {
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
    for (const std::vector<int>& lost : LossesOf(group, policy)) {
      proto::BlockFacts never_written = group.facts();
      for (const int index : lost) never_written.mutable_crcs()->erase(index);
      const std::string loss = fmt::format("{} bytes without {}", length, fmt::join(lost, ", "));
      ASSERT_TRUE(Rebuilds(group, group.facts(), lost)) << loss;
      ASSERT_TRUE(Rebuilds(group, never_written, lost)) << loss << ", never written";
    }
  }
}

// The whole way, from the task to a reader of each target. Each loss is that of another group.
TEST_P(EveryLoss, OfUpToMBlocksIsStoredOnItsTargets) {
  constexpr std::size_t kTasksAtOnce = 128;
  const EcPolicy policy = WithCell(GetParam(), kSmallCell);
  TestGroup group(policy.stripe_bytes() + kSmallCell + 77, policy);
  Configure("dfs.datanode.ec.reconstruction.stripedread.timeout.millis", "50s");
  const Nodes nodes = StartNodes(policy.parity_units);
  Places places;
  for (int node = 0; node < policy.parity_units; ++node) places.push_back(PlaceOn(node));
  const auto id_of = [](std::size_t loss) {
    return -ec::kMaxWidth * static_cast<std::int64_t>(loss + 1);
  };

  const std::vector<std::vector<int>> losses = LossesOf(group, policy);
  for (std::size_t loss = 0; loss < losses.size(); ++loss) {
    Places targets(places.begin(), places.begin() + std::ssize(losses[loss]));
    for (std::size_t i = 0; i < targets.size(); ++i) targets[i].set_index(losses[loss][i]);
    group.facts().set_block_id(id_of(loss));
    Give(0, RestoreOf(group.facts(), group.SourcesWithout(losses[loss]), targets));
    if (loss % kTasksAtOnce != 0 && loss + 1 < losses.size()) continue;
    ASSERT_TRUE(test::Eventually([&] { return Heard(0).results.size() > loss; }));
  }
  for (const auto& [id, result] : Heard(0).results) ASSERT_EQ(result.failure(), "");
  for (std::size_t loss = 0; loss < losses.size(); ++loss) {
    for (std::size_t i = 0; i < losses[loss].size(); ++i) {
      const int index = losses[loss][i];
      const std::string& bytes = group.internal_block(index);
      const hadoop::ExtendedBlock piece =
          TestBlock(id_of(loss) + index, group.facts().generation_stamp());
      ASSERT_TRUE(ReadStart(nodes[i], piece, bytes.size()) == bytes)
          << fmt::format("index {} of {}", index, fmt::join(losses[loss], ", "));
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
