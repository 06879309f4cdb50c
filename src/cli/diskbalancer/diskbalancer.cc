#include "cli/diskbalancer/diskbalancer.h"

#include <algorithm>
#include <array>

namespace weft::cli {
namespace {

constexpr std::array kDiskBalancerSubcommands = {&kDiskRun,   &kDiskPlan,   &kDiskExecute,
                                                 &kDiskQuery, &kDiskCancel, &kDiskReport};

bool IsDiskBalancerWord(std::string_view word) {
  return std::ranges::any_of(kDiskBalancerSubcommands, [&](const Subcommand* command) {
    return word == command->name || IsAmong(word, command->syntax.flags) ||
           IsAmong(word, command->syntax.valued);
  });
}

}  // namespace

const Tool kDiskBalancerTool = {.name = "diskbalancer",
                                .subcommands = kDiskBalancerSubcommands,
                                .usage_exit_code = 1,
                                .failure_exit_code = 1,
                                .options_anywhere = true};

// To Hadoop's parser all are options, which take one dash or two and come in any order.
int RunDiskBalancer(const Config& config, Arguments arguments) {
  std::vector<std::string> words(arguments.begin(), arguments.end());
  for (std::string& word : words) {
    if (word.starts_with("--") && IsDiskBalancerWord(word.substr(1))) word.erase(0, 1);
  }
  const auto subcommand = std::ranges::find_if(words, [](const std::string& word) {
    return IsAmong(word, "-h -help --help -usage") ||
           FindSubcommand(kDiskBalancerTool, word) != nullptr;
  });
  if (subcommand != words.end()) std::rotate(words.begin(), subcommand, std::next(subcommand));
  return RunTool(kDiskBalancerTool, config, words);
}

}  // namespace weft::cli
