#include "sim/model/simulation.h"

#include <unistd.h>

#include <csignal>

#include "sim/model/cluster.h"

namespace weft::sim {
namespace {

// Ready beforehand, since a signal handler may not format.
std::string last_words;

void SayLastWords(int signal) {
  std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

std::optional<Violation> Simulate(std::uint64_t seed, const Settings& settings, Tally& tally) {
  last_words = fmt::format("seed {} stops the process\n", seed);
  const auto on_abort = std::signal(SIGABRT, SayLastWords);
  const auto on_fault = std::signal(SIGSEGV, SayLastWords);

  World world(seed, settings, tally);
  world.OneIn(6) ? RunCalm(world) : RunStorm(world);

  std::signal(SIGABRT, on_abort);
  std::signal(SIGSEGV, on_fault);
  return world.violation();
}

}  // namespace weft::sim
