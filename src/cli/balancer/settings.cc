#include "cli/balancer/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "cli/commands.h"
#include "common/host_address.h"
#include "common/text.h"
#include "common/text_file.h"

namespace weft::cli {
namespace {

using namespace std::chrono_literals;
using ChosenHosts = google::protobuf::RepeatedPtrField<proto::ChosenHost>;

constexpr std::string_view kHostOptions =
    "-include -exclude -source -excludeSource -target -excludeTarget";
constexpr int kHeartbeatsPerIteration = 3;
constexpr int kMaxChosenHosts = 100'000;

// The options as the page spells them, each with its value. A file of hosts is "-f" and its path.
using BalancerWords = std::map<std::string_view, std::vector<std::string>>;

Result<BalancerWords> SplitBalancerWords(Arguments arguments) {
  const Syntax& syntax = kBalancerPage.syntax;
  std::vector<std::string_view> known = Words(syntax.flags);
  std::ranges::copy(Words(syntax.valued), std::back_inserter(known));
  BalancerWords words;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& typed = *next++;
    const auto option = std::ranges::find_if(known, [&](std::string_view name) {
      return absl::EqualsIgnoreCase(std::string(name), typed);
    });
    if (option == known.end()) return Fail(Code::kInvalidArgument, "Illegal option {}", typed);
    const auto [entry, first] = words.try_emplace(*option);
    if (!IsAmong(*option, syntax.valued)) continue;
    if (!first) return Fail(Code::kInvalidArgument, "Option {} is given twice", *option);
    const bool lists_hosts = IsAmong(*option, kHostOptions);
    if (lists_hosts && next != arguments.end() && absl::EqualsIgnoreCase(*next, "-f")) {
      entry->second.push_back(*next++);
    }
    if (next == arguments.end() || (lists_hosts && next->starts_with('-'))) {
      return Fail(Code::kInvalidArgument, "Option {} needs a value", *option);
    }
    entry->second.push_back(*next++);
  }
  return words;
}

std::vector<std::string> SplitAtCommas(const std::string& list) {
  return absl::StrSplit(list, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty());
}

Result<void> AddChosenHosts(const std::vector<std::string>& names, ChosenHosts& hosts) {
  for (const std::string& name : names) {
    if (hosts.size() == kMaxChosenHosts) {
      return Fail(Code::kInvalidArgument, "more than {} hosts are listed", kMaxChosenHosts);
    }
    ASSIGN_OR_RETURN(const Address address, ParseHostAddress(name));
    proto::ChosenHost& host = *hosts.Add();
    host.set_name(address.host);
    host.set_port(address.port);
  }
  return {};
}

Result<void> ReadChosenHosts(const std::vector<std::string>& value, ChosenHosts& hosts) {
  if (value.size() == 1) return AddChosenHosts(SplitAtCommas(value.back()), hosts);
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(value.back()));
  for (const WordLine& line : WordLines(text)) {
    const Result<void> added = AddChosenHosts(line.words, hosts);
    if (!added) return added.error().While(fmt::format("{}: line {}", value.back(), line.number));
  }
  return {};
}

Result<void> ReadNodeChoice(const BalancerWords& words, std::string_view only,
                            std::string_view excepted, proto::NodeChoice& choice) {
  if (words.contains(only) && words.contains(excepted)) {
    return Fail(Code::kInvalidArgument, "{} and {} cannot be given together", excepted, only);
  }
  const std::string_view option = words.contains(only) ? only : excepted;
  if (!words.contains(option)) return {};
  const Result<void> read = ReadChosenHosts(
      words.at(option), option == only ? *choice.mutable_only() : *choice.mutable_excepted());
  return read ? read : read.error().While(option);
}

template <typename Integer>
Result<std::optional<Integer>> NumberOf(const BalancerWords& words, std::string_view option,
                                        Integer least) {
  if (!words.contains(option)) return std::nullopt;
  const std::string& text = words.at(option).back();
  const std::optional<Integer> number = ParseInteger<Integer>(text);
  if (number && *number >= least) return number;
  return Fail(Code::kInvalidArgument, "{} takes a whole number from {} up, not \"{}\"", option,
              least, text);
}

Result<void> ReadBalancingGoal(const BalancerWords& words, proto::BalancingTerms& terms) {
  double threshold = 10;
  if (words.contains("-threshold")) {
    const std::string& text = words.at("-threshold").back();
    const bool in_range = absl::SimpleAtod(text, &threshold) && threshold >= 1 && threshold <= 100;
    if (!in_range) {
      return Fail(Code::kInvalidArgument, "-threshold takes a number from 1 to 100, not \"{}\"",
                  text);
    }
  }
  terms.set_threshold_percent(threshold);
  if (!words.contains("-policy")) return {};
  const std::string& policy = words.at("-policy").back();
  terms.set_by_block_pool(absl::EqualsIgnoreCase(policy, "blockpool"));
  if (terms.by_block_pool() || absl::EqualsIgnoreCase(policy, "datanode")) return {};
  return Fail(Code::kInvalidArgument, "-policy takes datanode or blockpool, not \"{}\"", policy);
}

Result<proto::BalancingTerms> ReadBalancingTerms(const Config& config, const BalancerWords& words) {
  proto::BalancingTerms terms;
  RETURN_IF_ERROR(ReadBalancingGoal(words, terms));
  RETURN_IF_ERROR(ReadNodeChoice(words, "-include", "-exclude", *terms.mutable_nodes()));
  RETURN_IF_ERROR(ReadNodeChoice(words, "-source", "-excludeSource", *terms.mutable_sources()));
  RETURN_IF_ERROR(ReadNodeChoice(words, "-target", "-excludeTarget", *terms.mutable_targets()));
  terms.set_during_upgrade(words.contains("-runDuringUpgrade"));
  ASSIGN_OR_RETURN(const auto most_overfull, NumberOf(words, "-limitOverUtilizedNum", 0));
  if (most_overfull) terms.set_most_overfull_sources(*most_overfull);

  ASSIGN_OR_RETURN(const auto hot_ms, NumberOf<std::int64_t>(words, "-hotBlockTimeInterval", 0));
  ASSIGN_OR_RETURN(const auto hot,
                   config.GetDuration("dfs.balancer.getBlocks.hot-time-interval", 0ms, 1ms));
  terms.set_hot_interval_ms(hot_ms.value_or(0) > 0 ? *hot_ms : hot.count());
  ASSIGN_OR_RETURN(const std::uint64_t least_bytes,
                   config.GetBytes("dfs.balancer.getBlocks.min-block-size", 1));
  terms.set_least_piece_bytes(least_bytes);
  ASSIGN_OR_RETURN(const std::uint32_t moves,
                   config.GetInt("dfs.datanode.balance.max.concurrent.moves", 100, 1, INT32_MAX));
  terms.set_moves_per_node(moves);
  return terms;
}

}  // namespace

Result<BalancerSettings> BalancerSettings::From(const Config& config, Arguments arguments) {
  ASSIGN_OR_RETURN(const BalancerWords words, SplitBalancerWords(arguments));
  BalancerSettings settings{.as_service = words.contains("-asService")};
  ASSIGN_OR_RETURN(settings.terms, ReadBalancingTerms(config, words));
  if (words.contains("-blockpools")) {
    settings.block_pools = SplitAtCommas(words.at("-blockpools").back());
  }
  ASSIGN_OR_RETURN(const auto idle_iterations, NumberOf(words, "-idleiterations", -1));
  settings.idle_iterations = idle_iterations.value_or(settings.idle_iterations);
  ASSIGN_OR_RETURN(const Duration heartbeat, config.GetDuration("dfs.heartbeat.interval", 3s, 1s));
  settings.iteration = kHeartbeatsPerIteration * heartbeat;
  ASSIGN_OR_RETURN(settings.service_interval,
                   config.GetDuration("dfs.balancer.service.interval", 5min, 1ms));
  ASSIGN_OR_RETURN(settings.service_retries,
                   config.GetInt("dfs.balancer.service.retries.on.exception", 5));
  return settings;
}

}  // namespace weft::cli
