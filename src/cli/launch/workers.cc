#include "cli/launch/workers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "cli/launch/environment.h"
#include "cli/launch/installation.h"
#include "cli/launch/relay.h"
#include "cli/launch/worker_hosts.h"
#include "cli/shell/shell.h"
#include "common/host.h"
#include "common/side_by_side.h"
#include "common/site.h"
#include "common/site_file.h"
#include "common/text.h"

namespace weft::cli {
namespace {

// No prompt, which several hosts would share. A host whose key has changed is refused, and one that
// dies meanwhile is given up.
constexpr const char* kDefaultSshOptions =
    "-o BatchMode=yes -o StrictHostKeyChecking=accept-new -o ConnectTimeout=10s "
    "-o ServerAliveInterval=15s";
// Each takes up to four descriptors, of the usual 1,024.
constexpr std::size_t kMaxParallelHosts = 200;
// As ssh's own.
constexpr int kUnreachedExitCode = 255;

bool IsThisHost(const std::string& host) {
  const std::string name = absl::AsciiStrToLower(host);
  return name == "localhost" || name == kLoopback || name == "::1" || name == "0.0.0.0" ||
         name == absl::AsciiStrToLower(HostName());
}

/// One command for many hosts, which have this program and its site files at the same paths.
class Broadcast {
 public:
  static Result<Broadcast> Of(Invocation invocation) {
    Broadcast broadcast;
    const std::string setting = EnvironmentVariable("HADOOP_SSH_PARALLEL").value_or("10");
    broadcast.parallel_ = ParseInteger<std::size_t>(setting).value_or(0);
    if (broadcast.parallel_ == 0) {
      return Fail(Code::kInvalidArgument, "HADOOP_SSH_PARALLEL is \"{}\", not a number of hosts",
                  setting);
    }
    broadcast.parallel_ = std::min(broadcast.parallel_, kMaxParallelHosts);

    if (const std::optional<std::string> site = SiteDirectoryFromEnvironment()) {
      ASSIGN_OR_RETURN(invocation.config_directory, AbsoluteDirectory(*site));
    }
    std::vector<std::string>& words = broadcast.words_;
    words = invocation.Words();
    if (invocation.daemon_action) {
      words.insert(words.begin(), {"--daemon", *invocation.daemon_action});
    }
    words.insert(words.begin(), ProgramPath());
    return broadcast;
  }

  /// Nothing if pdsh is not installed.
  std::optional<int> RunByPdsh(const std::vector<std::string>& hosts) const {
    // Debian's default is rsh.
    const std::string transport = EnvironmentVariable("PDSH_RCMD_TYPE").value_or("ssh");
    std::vector<std::string> words = {"pdsh", "-S", "-f", std::to_string(parallel_)};
    for (const std::string& host : hosts) words.insert(words.end(), {"-w", host});
    words.push_back(ShellLine());
    const Result<int> code = RunAndRelay(
        words, {"PDSH_SSH_ARGS_APPEND=" + ssh_options_, "PDSH_RCMD_TYPE=" + transport}, "");
    if (!code && code.error().code() == Code::kNotFound) return std::nullopt;
    return code ? *code : ReportFailure(code.error());
  }

  int RunOnEach(const std::vector<std::string>& hosts) const {
    std::vector<int> codes(hosts.size());
    SideBySide(hosts.size(), [&](std::size_t i) { codes[i] = RunOn(hosts[i]); }, parallel_);
    return codes.empty() ? 0 : std::ranges::max(codes);
  }

 private:
  /// For the shell at the other end. The quotes after a `%` keep pdsh from expanding `%h`.
  std::string ShellLine() const {
    return absl::StrJoin(words_, " ", [](std::string* line, const std::string& word) {
      *line += "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}, {"%", "%''"}}) + "'";
    });
  }

  std::vector<std::string> CommandFor(const std::string& host) const {
    if (IsThisHost(host)) return words_;
    std::vector<std::string> words =
        absl::StrSplit(ssh_options_, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
    words.insert(words.begin(), "ssh");
    words.insert(words.end(), {host, ShellLine()});
    return words;
  }

  int RunOn(const std::string& host) const {
    // On this host, a second run of the env files could choose other pid and log directories.
    const Result<int> code =
        RunAndRelay(CommandFor(host), {std::string(kEnvFilesDone)}, host + ": ");
    if (!code) {
      Warn(fmt::format("{}: ERROR: {}", host, code.error().message()));
      return kUnreachedExitCode;
    }
    if (*code != 0) Warn(fmt::format("{}: exited with {}", host, *code));
    return *code;
  }

  std::vector<std::string> words_;
  std::string ssh_options_ = EnvironmentVariable("HADOOP_SSH_OPTS").value_or(kDefaultSshOptions);
  std::size_t parallel_ = 0;
};

Result<int> RunEverywhere(const Invocation& invocation) {
  if (invocation.command.empty()) return Fail(Code::kInvalidArgument, "--workers needs a command");
  ASSIGN_OR_RETURN(std::vector<std::string> hosts, WorkerHosts(invocation));
  ASSIGN_OR_RETURN(const Broadcast broadcast, Broadcast::Of(invocation));
  // This host needs no ssh server, and pdsh gives the colons of an IPv6 address another meaning.
  const auto for_pdsh = std::ranges::stable_partition(hosts, [](const std::string& host) {
    return IsThisHost(host) || host.find(':') != std::string::npos;
  });
  std::optional<int> code;
  if (!for_pdsh.empty()) code = broadcast.RunByPdsh({for_pdsh.begin(), for_pdsh.end()});
  if (code) hosts.erase(for_pdsh.begin(), for_pdsh.end());
  return std::max(code.value_or(0), broadcast.RunOnEach(hosts));
}

}  // namespace

int RunOnWorkers(const Invocation& invocation) {
  const Result<int> code = RunEverywhere(invocation);
  return code ? *code : ReportFailure(code.error());
}

}  // namespace weft::cli
