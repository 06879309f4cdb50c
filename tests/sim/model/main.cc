// Runs a range of seeds, or replays one.

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <span>
#include <vector>

#include "sim/model/simulation.h"

namespace weft::sim {
namespace {

constexpr std::uint64_t kProgressSeeds = 50'000;

struct Command {
  std::vector<std::uint64_t> seeds;
  Settings settings;
};

std::optional<Command> Parse(std::span<char*> words) {
  Command command;
  for (const std::string word : words) {
    const auto* const plant = std::ranges::find(kPlantNames, word);
    if (word == "--trace") {
      command.settings.trace = true;
    } else if (plant != kPlantNames.end()) {
      command.settings.plant = static_cast<Plant>(plant - kPlantNames.begin());
    } else if (!absl::SimpleAtoi(word, &command.seeds.emplace_back())) {
      return std::nullopt;
    }
  }
  const std::vector<std::uint64_t>& seeds = command.seeds;
  if (seeds.empty() || seeds.size() > 2 || seeds.front() > seeds.back()) return std::nullopt;
  return command;
}

int RunSeeds(const Command& command) {
  Tally tally{};
  std::uint64_t runs = 0;
  std::uint64_t failures = 0;
  for (std::uint64_t seed = command.seeds.front();; ++seed) {
    if (const std::optional<Violation> violation = Simulate(seed, command.settings, tally)) {
      ++failures;
      fmt::print("{}\n", violation->story);
    }
    const bool last = seed == command.seeds.back();
    if (++runs % kProgressSeeds == 0 || last) fmt::print("{} seeds, {} failed\n", runs, failures);
    std::fflush(stdout);
    if (last) break;
  }
  for (std::size_t feat = 0; feat < tally.size(); ++feat) {
    fmt::print("{:12} {}\n", tally[feat], kFeatNames[feat]);
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace weft::sim

int main(int argc, char** argv) {
  if (const auto command = weft::sim::Parse(std::span(argv, argc).subspan(1))) {
    return weft::sim::RunSeeds(*command);
  }
  fmt::print(stderr, "usage: simulate FIRST_SEED [LAST_SEED] [--trace] [PLANT]\nplants: {}\n",
             fmt::join(weft::sim::kPlantNames, " "));
  return 2;
}
