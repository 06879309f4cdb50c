#include "common/program.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>

#include "common/fd.h"

namespace weft {
namespace {

using ProgramDeadline = std::chrono::steady_clock::time_point;

constexpr std::size_t kMaxProgramOutputBytes = 4096;

Result<pid_t> SpawnProgram(std::vector<std::string> words, const Fd& output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  // The program gets a process group of its own, and none of the daemon's signal settings.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const std::vector<char*> arguments = ExecPointers(words);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments.front(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return SystemError(error, "starting it");
  return pid;
}

Error ProgramTimedOut() { return Fail(Code::kTimeout, "it did not finish in time"); }

Result<std::string> ReadProgramOutput(const Fd& pipe, ProgramDeadline deadline) {
  std::string output;
  while (output.size() <= kMaxProgramOutputBytes) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return ProgramTimedOut();
    pollfd readable{.fd = pipe.get(), .events = POLLIN};
    if (poll(&readable, 1, static_cast<int>(left.count())) <= 0) continue;
    std::array<char, 512> buffer{};
    const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
    if (count == 0) return output;
    if (count > 0) output.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return Fail(Code::kIo, "it printed more than {} bytes", kMaxProgramOutputBytes);
}

// Reaps the program, killing it at the deadline.
Result<void> AwaitProgramExit(pid_t pid, ProgramDeadline deadline) {
  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() >= deadline) {
      kill(-pid, SIGKILL);
      waitpid(pid, &status, 0);
      return ProgramTimedOut();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (WIFSIGNALED(status)) return Fail(Code::kIo, "signal {} ended it", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return Fail(Code::kIo, "it exited with {}", WEXITSTATUS(status));
  return {};
}

}  // namespace

std::vector<char*> ExecPointers(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Result<std::string> RunProgram(std::vector<std::string> words, std::chrono::milliseconds timeout) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError(errno, "making a pipe");
  const Fd from_program(ends[0]);
  Fd to_us(ends[1]);
  ASSIGN_OR_RETURN(const pid_t pid, SpawnProgram(std::move(words), to_us));
  to_us.Close();

  const ProgramDeadline deadline = std::chrono::steady_clock::now() + timeout;
  Result<std::string> output = ReadProgramOutput(from_program, deadline);
  if (!output) kill(-pid, SIGKILL);
  const Result<void> exited = AwaitProgramExit(pid, deadline);
  RETURN_IF_ERROR(output);
  RETURN_IF_ERROR(exited);
  return output;
}

}  // namespace weft
