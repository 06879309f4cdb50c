#include "datanode/worker/recipes.h"

#include <algorithm>
#include <bit>

namespace weft::datanode {
namespace {

// No built-in policy has more than six.
constexpr std::size_t kMaxCarefulRecipes = 16;

// From k witnesses: pieces whose recorded CRCs vouch for them, however they were come by.
Result<Recipe> WitnessedRecipe(const Subject& subject, const Places& sources,
                               const std::vector<int>& wanted) {
  const EcPolicy& policy = subject.policy();
  std::vector<int> candidates;
  for (int index = 0; index < policy.width(); ++index) {
    if (subject.RecordedCrc(index)) candidates.push_back(index);
  }
  if (std::ssize(candidates) < policy.data_units) {
    return Fail(Code::kInvalidArgument, "too few CRCs are recorded to check the outcome");
  }
  std::ranges::sort(candidates, {}, [&](int index) {
    const auto position = std::ranges::find(sources, index, IndexOf) - sources.begin();
    return std::pair(subject.IsData(index) ? -1 : position, index);
  });
  const auto spares = candidates.begin() + policy.data_units;
  Recipe recipe{.sources = sources,
                .fetched = {candidates.begin(), spares},
                .derived = {spares, candidates.end()}};
  for (const int index : wanted) {
    if (!subject.RecordedCrc(index)) recipe.derived.push_back(index);
  }
  return recipe;
}

}  // namespace

Result<Recipe> FirstRecipe(const Subject& subject, const Places& sources,
                           const std::vector<int>& wanted) {
  const auto recorded = [&](int index) { return subject.RecordedCrc(index).has_value(); };
  if (std::ranges::all_of(wanted, recorded)) return Recipe{.sources = sources, .fetched = wanted};
  return WitnessedRecipe(subject, sources, wanted);
}

std::vector<Recipe> CarefulRecipes(const Subject& subject, const Places& sources,
                                   const std::vector<int>& wanted) {
  int lacking_data = 0;
  unsigned parity = 0;  // A bit for each index that has a source.
  for (int index = 0; index < subject.policy().width(); ++index) {
    const bool at_hand = HasIndex(sources, index) || subject.PieceBytes(index) == 0;
    if (subject.IsData(index) && !(at_hand && subject.RecordedCrc(index))) ++lacking_data;
    if (!subject.IsData(index) && at_hand) parity |= 1U << index;
  }
  std::vector<Recipe> recipes;
  for (unsigned chosen = 0; chosen <= parity && recipes.size() < kMaxCarefulRecipes; ++chosen) {
    if ((chosen & ~parity) != 0 || std::popcount(chosen) != lacking_data) continue;
    Places trusted = sources;
    std::erase_if(trusted, [&](const proto::PiecePlace& place) {
      if (subject.IsData(IndexOf(place))) return !subject.RecordedCrc(IndexOf(place));
      return ((chosen >> place.index()) & 1U) == 0;
    });
    if (auto recipe = WitnessedRecipe(subject, trusted, wanted)) {
      recipes.push_back(*std::move(recipe));
    }
  }
  return recipes;
}

}  // namespace weft::datanode
