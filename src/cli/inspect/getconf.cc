#include <absl/strings/match.h>

#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/inspect/inspect.h"
#include "cli/inspect/known_keys.h"
#include "common/config_names.h"
#include "common/nameservice.h"
#include "common/site.h"
#include "journal/location.h"
#include "wire/http_target.h"

namespace weft::cli {
namespace {

// Their hosts depend on whether the network is trusted.
constexpr auto kDefaultPorts = std::to_array<std::pair<std::string_view, std::uint16_t>>({
    {"dfs.datanode.address", kDataTransferPort},
    {"dfs.datanode.http.address", kDataNodeHttpPort},
    {"dfs.datanode.ipc.address", kDataNodeIpcPort},
    {"dfs.journalnode.http-address", kJournalNodeHttpPort},
    {"dfs.journalnode.rpc-address", kJournalNodePort},
    {wire::kNameNodeHttpKey, wire::kNameNodeHttpPort},
});

/// Empty if there is none.
Result<std::string> DefaultOf(const Config& config, std::string_view key) {
  for (const auto& [name, port] : kDefaultPorts) {
    if (name != key) continue;
    ASSIGN_OR_RETURN(const Address address, ListenAddress(config, key, port));
    return address.ToString();
  }
  const KnownKey* known = FindKnownKey(key);
  return std::string(known != nullptr ? known->fallback : "");
}

Result<void> PrintSetting(Shell& shell, Config config, std::string_view key) {
  if (!config.Find(key)) {
    ASSIGN_OR_RETURN(const std::string fallback, DefaultOf(config, CurrentKeyName(key)));
    // Through the Config, which expands its variables.
    RETURN_IF_ERROR(config.Set(key, fallback));
  }
  if (const auto value = config.Find(key)) {
    PrintLine("{}", *value);
  } else {
    Warn(fmt::format("Configuration {} is missing.", key));
    shell.set_exit_code(kExitMinusOne);
  }
  return {};
}

void PrintHosts(const std::vector<Address>& addresses) {
  std::vector<std::string> hosts(addresses.size());
  std::ranges::transform(addresses, hosts.begin(), &Address::host);
  PrintLine("{}", fmt::join(hosts, " "));
}

Result<void> PrintJournalNodes(const Config& config) {
  ASSIGN_OR_RETURN(const journal::Location location, journal::Location::From(config));
  // Each host once, as Hadoop prints them.
  std::vector<Address> distinct;
  for (const Address& address : location.journal_nodes) {
    if (std::ranges::count(distinct, address.host, &Address::host) == 0)
      distinct.push_back(address);
  }
  PrintHosts(distinct);
  return {};
}

Result<void> AnswerGetConf(Shell& shell, const Options& options) {
  const Config& config = shell.config();
  if (options.Has("-confKey")) return PrintSetting(shell, config, options.Value("-confKey"));
  if (options.Has("-includeFile")) return PrintSetting(shell, config, "dfs.hosts");
  if (options.Has("-excludeFile")) return PrintSetting(shell, config, "dfs.hosts.exclude");
  if (options.Has("-journalNodes")) return PrintJournalNodes(config);
  if (options.Has("-secondaryNameNodes") || options.Has("-backupNodes")) {
    PrintHosts({});
    return {};
  }
  ASSIGN_OR_RETURN(const Nameservice nameservice, LocalNameservice(config));
  if (options.Has("-namenodes")) {
    PrintHosts(nameservice.Addresses());
    return {};
  }
  for (const Address& address : nameservice.Addresses()) PrintLine("{}", address.ToString());
  return {};
}

}  // namespace

int RunGetConf(const Config& config, Arguments arguments) {
  std::vector<std::string> words(arguments.begin(), arguments.end());
  const Syntax& syntax = kGetConfPage.syntax;
  const std::string questions = fmt::format("{} {}", syntax.flags, syntax.valued);
  for (const std::string_view question : Words(questions)) {
    if (!words.empty() && absl::EqualsIgnoreCase(words[0], std::string(question)))
      words[0] = question;
  }
  if (words.empty() || words.size() > (words[0] == syntax.valued ? 2 : 1) || words[0] == "--") {
    PrintToStderr("Usage: hdfs " + HelpOf(kGetConfPage));
    return kExitMinusOne;
  }
  return RunPlainCommand(kGetConfPage, AnswerGetConf, config, words);
}

}  // namespace weft::cli
