#include "namenode/blocks/rack_script.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>
#include <vector>

#include "common/fd.h"

namespace weft::namenode {
namespace {

using ScriptDeadline = std::chrono::steady_clock::time_point;

constexpr std::size_t kMaxScriptOutputBytes = 4096;

Result<pid_t> SpawnScript(std::string script, std::string ip, const Fd& output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  // The script gets a process group of its own, and none of the daemon's signal settings.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const std::array<char*, 3> arguments = {script.data(), ip.data(), nullptr};
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, script.c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return SystemError(error, "starting it");
  return pid;
}

Error ScriptTimedOut() { return Fail(Code::kTimeout, "it did not finish in time"); }

Result<std::string> ReadScriptOutput(const Fd& pipe, ScriptDeadline deadline) {
  std::string output;
  while (output.size() <= kMaxScriptOutputBytes) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return ScriptTimedOut();
    pollfd readable{.fd = pipe.get(), .events = POLLIN};
    if (poll(&readable, 1, static_cast<int>(left.count())) <= 0) continue;
    std::array<char, 512> buffer{};
    const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
    if (count == 0) return output;
    if (count > 0) output.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return Fail(Code::kIo, "it printed more than {} bytes", kMaxScriptOutputBytes);
}

// Reaps the script, killing it at the deadline.
Result<void> AwaitScriptExit(pid_t pid, ScriptDeadline deadline) {
  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() >= deadline) {
      kill(-pid, SIGKILL);
      waitpid(pid, &status, 0);
      return ScriptTimedOut();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (WIFSIGNALED(status)) return Fail(Code::kIo, "signal {} ended it", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return Fail(Code::kIo, "it exited with {}", WEXITSTATUS(status));
  return {};
}

}  // namespace

Result<std::string> RunRackScript(const std::string& script, const std::string& ip,
                                  std::chrono::milliseconds timeout) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError(errno, "making a pipe");
  const Fd from_script(ends[0]);
  Fd to_us(ends[1]);
  ASSIGN_OR_RETURN(const pid_t pid, SpawnScript(script, ip, to_us));
  to_us.Close();

  const ScriptDeadline deadline = std::chrono::steady_clock::now() + timeout;
  const Result<std::string> output = ReadScriptOutput(from_script, deadline);
  if (!output) kill(-pid, SIGKILL);
  const Result<void> exited = AwaitScriptExit(pid, deadline);
  RETURN_IF_ERROR(output);
  RETURN_IF_ERROR(exited);

  const std::vector<std::string> words =
      absl::StrSplit(*output, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  if (words.empty()) return Fail(Code::kIo, "it printed no rack");
  return words.front();
}

}  // namespace weft::namenode
