#include "common/process.h"

#include <fcntl.h>
#include <spawn.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

namespace weft {
namespace {

std::vector<std::string> EnvironmentWith(const std::vector<std::string>& variables) {
  std::vector<std::string> all = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view ours = *entry;
    const std::string_view name = ours.substr(0, ours.find('=') + 1);
    const auto replaces = [name](const std::string& given) { return given.starts_with(name); };
    if (std::ranges::none_of(variables, replaces)) all.emplace_back(ours);
  }
  return all;
}

void CutTies(SpawnOptions::Ties ties, posix_spawnattr_t& attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  constexpr int kOwnSignals = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes, ties == SpawnOptions::Ties::kOwnGroup
                                            ? kOwnSignals | POSIX_SPAWN_SETPGROUP
                                            : kOwnSignals | POSIX_SPAWN_SETSID);
}

}  // namespace

Result<Pipe> Pipe::Make() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError(errno, "making a pipe");
  return Pipe{.reader = Fd(ends[0]), .writer = Fd(ends[1])};
}

Result<void> Pipe::ReadToEnd(const std::function<void(std::string_view)>& take) const {
  std::array<char, 4096> piece{};
  for (ssize_t count = 0; (count = read(reader.get(), piece.data(), piece.size())) != 0;) {
    if (count < 0 && errno != EINTR) return SystemError(errno, "reading a pipe");
    if (count > 0) take(std::string_view(piece.data(), count));
  }
  return {};
}

Result<pid_t> Spawn(std::vector<std::string> words, SpawnOptions options) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  int next = STDOUT_FILENO;
  for (const int output : options.outputs) posix_spawn_file_actions_adddup2(&files, output, next++);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, std::max(next, STDERR_FILENO + 1));
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (options.ties != SpawnOptions::Ties::kOurs) CutTies(options.ties, attributes);

  options.variables = EnvironmentWith(options.variables);
  pid_t pid = 0;
  const int failure =
      posix_spawnp(&pid, words.front().c_str(), &files, &attributes, ExecPointers(words).data(),
                   ExecPointers(options.variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) return SystemError(failure, "running " + words.front());
  return pid;
}

std::vector<char*> ExecPointers(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace weft
