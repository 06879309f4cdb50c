#include "cli/launch/worker_hosts.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/host.h"
#include "common/site_file.h"
#include "common/text_file.h"

namespace weft::cli {
namespace {

// As many as a NameNode takes DataNodes.
constexpr std::size_t kMaxWorkers = 20'000;

bool IsWorkerName(std::string_view word) {
  constexpr std::string_view kPunctuation = "._-:@";
  // One colon is a port's, which ssh does not take there; an IPv6 address has more.
  return !word.starts_with('-') && std::ranges::count(word, ':') != 1 &&
         std::ranges::all_of(word, [kPunctuation](char c) {
           return absl::ascii_isalnum(c) || kPunctuation.find(c) != std::string_view::npos;
         });
}

Result<std::vector<std::string>> ParseWorkers(const std::string& text, const std::string& source) {
  std::vector<std::string> hosts;
  std::set<std::string> seen;
  for (const WordLine& line : WordLines(absl::StrReplaceAll(text, {{",", " "}}))) {
    for (const std::string& word : line.words) {
      if (!IsWorkerName(word)) {
        return Fail(Code::kInvalidArgument, "{}, line {}: \"{}\" is not a host's name or address",
                    source, line.number, word);
      }
      if (seen.insert(absl::AsciiStrToLower(word)).second) hosts.push_back(word);
      if (hosts.size() > kMaxWorkers) {
        return Fail(Code::kInvalidArgument, "{} names more than {} hosts", source, kMaxWorkers);
      }
    }
  }
  if (hosts.empty()) return Fail(Code::kInvalidArgument, "{} names no host", source);
  return hosts;
}

Result<std::string> WorkersFile(const std::optional<std::string>& named) {
  std::error_code unknown;
  if (named && (named->starts_with('/') || std::filesystem::exists(*named, unknown))) return *named;
  const std::optional<std::string> site = SiteDirectoryFromEnvironment();
  if (!site) {
    if (named) return *named;
    return Fail(Code::kInvalidArgument,
                "--workers needs --hostnames, --hosts, or a workers file in $HADOOP_CONF_DIR");
  }
  if (named) return *site + "/" + *named;
  const bool only_old_name = !std::filesystem::exists(*site + "/workers", unknown) &&
                             std::filesystem::exists(*site + "/slaves", unknown);
  return *site + (only_old_name ? "/slaves" : "/workers");
}

}  // namespace

Result<std::vector<std::string>> WorkerHosts(const Invocation& invocation) {
  if (invocation.host_names) return ParseWorkers(*invocation.host_names, "--hostnames");
  std::optional<std::string> named = invocation.hosts_file;
  if (!named) {
    if (const auto names = EnvironmentVariable("HADOOP_WORKER_NAMES")) {
      return ParseWorkers(*names, "HADOOP_WORKER_NAMES");
    }
    named = EnvironmentVariable("HADOOP_WORKERS");
  }
  ASSIGN_OR_RETURN(const std::string file, WorkersFile(named));
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(file));
  return ParseWorkers(text, file);
}

}  // namespace weft::cli
