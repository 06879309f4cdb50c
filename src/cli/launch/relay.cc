#include "cli/launch/relay.h"

#include <sys/wait.h>

#include <cerrno>
#include <cstdio>
#include <mutex>
#include <thread>

#include "common/process.h"
#include "wire/http_client.h"

namespace weft::cli {
namespace {

void RelayLines(const Pipe& from, std::FILE* to, const std::string& prefix) {
  const auto pass_on = [&](std::string_view line) {
    // One for both streams, which may be one terminal.
    static std::mutex mutex;
    const std::string whole = fmt::format("{}{}\n", prefix, line);
    const std::scoped_lock lock(mutex);
    std::fwrite(whole.data(), 1, whole.size(), to);
    std::fflush(to);
  };
  wire::LineSplitter lines(pass_on);
  const Result<void> ended = from.ReadToEnd([&](std::string_view text) { lines.Add(text); });
  lines.Finish();
  if (!ended) pass_on("ERROR: " + ended.error().message());
}

}  // namespace

Result<int> RunAndRelay(const std::vector<std::string>& words, std::vector<std::string> variables,
                        const std::string& prefix) {
  ASSIGN_OR_RETURN(Pipe output, Pipe::Make());
  ASSIGN_OR_RETURN(Pipe errors, Pipe::Make());
  ASSIGN_OR_RETURN(const pid_t pid,
                   Spawn(words, {.outputs = {output.writer.get(), errors.writer.get()},
                                 .variables = std::move(variables)}));
  output.writer.Close();
  errors.writer.Close();
  {
    const std::jthread beside([&] { RelayLines(errors, stderr, prefix); });
    RelayLines(output, stdout, prefix);
  }
  int status = 0;
  while (waitpid(pid, &status, 0) < 0) {
    if (errno != EINTR) return SystemError(errno, "waiting for " + words.front());
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace weft::cli
