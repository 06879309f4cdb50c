#include "common/program.h"

#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>

#include "common/process.h"

namespace weft {
namespace {

using ProgramDeadline = std::chrono::steady_clock::time_point;

constexpr std::size_t kMaxProgramOutputBytes = 4096;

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

Result<std::string> RunProgram(std::vector<std::string> words, std::chrono::milliseconds timeout) {
  ASSIGN_OR_RETURN(Pipe pipe, Pipe::Make());
  ASSIGN_OR_RETURN(const pid_t pid,
                   Spawn(std::move(words),
                         {.outputs = {pipe.writer.get()}, .ties = SpawnOptions::Ties::kOwnGroup}));
  pipe.writer.Close();

  const ProgramDeadline deadline = std::chrono::steady_clock::now() + timeout;
  Result<std::string> output = ReadProgramOutput(pipe.reader, deadline);
  if (!output) kill(-pid, SIGKILL);
  const Result<void> exited = AwaitProgramExit(pid, deadline);
  RETURN_IF_ERROR(output);
  RETURN_IF_ERROR(exited);
  return output;
}

}  // namespace weft
