#include "ec/codec.h"

#include <absl/strings/escaping.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "common/bytes.h"
#include "ec/policy.h"

namespace weft::ec {
namespace {

using Unit = std::vector<std::uint8_t>;
using Units = std::vector<Unit>;

EcPolicy Shape(std::string codec, int k, int m) {
  return {.codec = std::move(codec), .data_units = k, .parity_units = m, .cell_bytes = kKiB};
}

Units Compute(const Result<Coder>& coder, const Units& sources, std::size_t count) {
  Units targets(count, Unit(sources[0].size()));
  std::vector<const std::uint8_t*> from;
  std::vector<std::uint8_t*> to;
  for (const Unit& unit : sources) from.push_back(unit.data());
  for (Unit& unit : targets) to.push_back(unit.data());
  coder->Apply(from, to, sources[0].size());
  return targets;
}

Units Parity(const EcPolicy& policy, const Units& data) {
  return Compute(Coder::ForEncoding(policy), data, policy.parity_units);
}

Units RandomStripe(const EcPolicy& policy, std::size_t length) {
  std::mt19937 random(length);
  Units units(policy.data_units, Unit(length));
  for (Unit& unit : units) std::ranges::generate(unit, std::ref(random));
  std::ranges::copy(Parity(policy, units), std::back_inserter(units));
  return units;
}

Units Pick(const Units& stripe, const std::vector<int>& indices) {
  Units picked;
  for (const int index : indices) picked.push_back(stripe[index]);
  return picked;
}

void ExpectDecodes(const EcPolicy& policy, const Units& stripe, const std::vector<int>& sources,
                   const std::vector<int>& lost) {
  EXPECT_EQ(Compute(Coder::ForDecoding(policy, sources, lost), Pick(stripe, sources), lost.size()),
            Pick(stripe, lost))
      << fmt::format("{}: [{}] from [{}]", PolicyName(policy), fmt::join(lost, " "),
                     fmt::join(sources, " "));
}

TEST(Codec, ParityRowsAreHadoops) {
  Units identity(6, Unit(6));
  for (std::size_t i = 0; i < identity.size(); ++i) identity[i][i] = 1;
  EXPECT_EQ(Parity(Shape("rs", 6, 3), identity), (Units{{122, 186, 71, 167, 142, 244},
                                                        {186, 122, 167, 71, 244, 142},
                                                        {173, 157, 221, 152, 61, 170}}));
  EXPECT_EQ(
      Parity(Shape("rs-legacy", 6, 3), identity),
      (Units{{8, 56, 216, 63, 4, 245}, {14, 34, 186, 176, 56, 127}, {7, 27, 99, 142, 61, 139}}));
}

TEST(Codec, ParityMatchesWhatHadoopsJavaCodersMadeOfTheSameData) {
  const std::vector<std::tuple<std::string, int, int, std::string>> vectors = {
      {"rs-legacy", 6, 3, "25426fb5dce4dec6ea549c2f"},
      {"rs-legacy", 10, 4, "c25736827d6dda8f8d52d15efd2264a3"},
      {"rs-legacy", 2, 1, "2ffa3968"},
      {"rs", 6, 3, "92f8c67d455b76ba04ec17de"},
      {"rs", 3, 2, "8f6e5907a84f543c"},
      {"rs", 10, 4, "a3f0b9b5ae8522aac3d4290343c06ef3"},
      {"xor", 2, 1, "2ffa3968"},
  };
  for (const auto& [codec, k, m, expected] : vectors) {
    Units data(k);
    for (int i = 0; i < k; ++i) {
      for (int j = 0; j < 4; ++j) data[i].push_back((i * i * 37) + (j * 101) + (i * j) + 5);
    }
    std::string actual;
    for (const Unit& unit : Parity(Shape(codec, k, m), data)) actual += AsText(unit);
    EXPECT_EQ(actual, absl::HexStringToBytes(expected)) << codec << k << m;
  }
}

TEST(Codec, AnyKUnitsInAnyOrderGiveAllTheOthers) {
  std::vector<EcPolicy> policies = {Shape("rs", 1, 15), Shape("rs", 15, 1), Shape("xor", 15, 1),
                                    Shape("rs-legacy", 2, 14), Shape("rs-legacy", 12, 4)};
  std::ranges::copy(BuiltInPolicies(), std::back_inserter(policies));
  for (const EcPolicy& policy : policies) {
    const Units stripe = RandomStripe(policy, 131);
    for (unsigned kept = 0; kept < 1U << policy.width(); ++kept) {
      if (std::popcount(kept) != policy.data_units) continue;
      std::vector<int> order(policy.width());
      std::iota(order.begin(), order.end(), 0);
      std::shuffle(order.begin(), order.end(), std::minstd_rand(kept));
      std::vector<int> sources;
      std::vector<int> lost;
      for (const int i : order) ((kept >> i & 1U) != 0 ? sources : lost).push_back(i);
      ExpectDecodes(policy, stripe, sources, lost);
    }
  }
}

// HADOOP-19180.
TEST(Codec, DecodesWhenLostParityIsListedBeforeLostData) {
  const EcPolicy policy = Shape("rs", 6, 3);
  for (const std::size_t length : {1, 15, 63, 64, 65, 4097}) {
    ExpectDecodes(policy, RandomStripe(policy, length), {1, 2, 3, 4, 5, 7}, {6, 0});
  }
}

TEST(Codec, RefusesSourcesThatCannotDecode) {
  const std::vector<std::vector<int>> cases = {
      {0, 1}, {0, 1, 1}, {0, 1, 5}, {-1, 0, 1}, {0, 1, 3, 4}};
  for (const std::vector<int>& sources : cases) {
    EXPECT_FALSE(Coder::ForDecoding(Shape("rs", 3, 2), sources, std::array{2}).ok());
  }
}

}  // namespace
}  // namespace weft::ec
