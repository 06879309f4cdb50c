#include "cli/launch/relay.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <mutex>
#include <thread>

#include "common/fd.h"
#include "common/program.h"

namespace weft::cli {
namespace {

// A longer line is passed on in pieces.
constexpr std::size_t kMaxRelayedLineBytes = 64 * 1024UL;

struct RelayPipe {
  Fd from_program;
  Fd to_us;

  static Result<RelayPipe> Make() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError(errno, "making a pipe");
    return RelayPipe{.from_program = Fd(ends[0]), .to_us = Fd(ends[1])};
  }
};

void RelayLines(const Fd& from, std::FILE* to, const std::string& prefix) {
  std::string line;
  const auto pass_on = [&] {
    // One for both streams, which may be one terminal.
    static std::mutex mutex;
    const std::string whole = prefix + std::exchange(line, {}) + '\n';
    const std::scoped_lock lock(mutex);
    std::fwrite(whole.data(), 1, whole.size(), to);
    std::fflush(to);
  };
  std::array<char, 4096> piece{};
  for (ssize_t count = 0; (count = read(from.get(), piece.data(), piece.size())) != 0;) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) break;
    for (const char c : std::string_view(piece.data(), count)) {
      if (c == '\n' || line.size() == kMaxRelayedLineBytes) pass_on();
      if (c != '\n') line += c;
    }
  }
  if (!line.empty()) pass_on();
}

}  // namespace

Result<int> RunAndRelay(std::vector<std::string> words, const std::string& prefix) {
  ASSIGN_OR_RETURN(RelayPipe output, RelayPipe::Make());
  ASSIGN_OR_RETURN(RelayPipe errors, RelayPipe::Make());
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, output.to_us.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, errors.to_us.get(), STDERR_FILENO);
  pid_t pid = 0;
  const int failure = posix_spawnp(&pid, words.front().c_str(), &streams, nullptr,
                                   ExecPointers(words).data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (failure != 0) return SystemError(failure, "running " + words.front());
  output.to_us.Close();
  errors.to_us.Close();
  {
    const std::jthread beside([&] { RelayLines(errors.from_program, stderr, prefix); });
    RelayLines(output.from_program, stdout, prefix);
  }
  int status = 0;
  while (waitpid(pid, &status, 0) < 0) {
    if (errno != EINTR) return SystemError(errno, "waiting for " + words.front());
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace weft::cli
