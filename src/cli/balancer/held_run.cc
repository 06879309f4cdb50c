#include "cli/balancer/held_run.h"

#include <algorithm>
#include <functional>
#include <random>
#include <tuple>

#include "cli/balancer/interruption.h"

namespace weft::cli {
namespace {

// A short run is noticed to end at once, and a long one costs the NameNode nothing.
constexpr int kPollsPerElapsedTime = 50;
constexpr std::chrono::milliseconds kShortestBalancerPoll{10};
constexpr std::chrono::milliseconds kLongestBalancerPoll{500};
constexpr std::chrono::seconds kBalancerFarewellPatience{2};

Result<void> AskUnless(const std::function<bool()>& gives_up, client::NameNode& name_node,
                       const client::Exchange& exchange) {
  client::RetriedCall call(name_node, exchange);
  while (!gives_up()) {
    if (std::optional<Result<void>> outcome = call.Advance()) return *std::move(outcome);
  }
  return Fail(Code::kTimeout, "the NameNode has not answered");
}

}  // namespace

std::uint64_t NewRunId() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>()(random);
}

Result<void> AskAboutRun(client::NameNode& name_node, const client::Exchange& exchange) {
  return AskUnless(WasInterrupted, name_node, exchange);
}

void GiveRunBack(client::NameNode& name_node, const client::Exchange& exchange) {
  const Instant deadline = SystemClock().Now() + kBalancerFarewellPatience;
  std::ignore = AskUnless([&] { return SystemClock().Now() >= deadline; }, name_node, exchange);
}

void PauseBetweenAsks(Instant began) {
  PauseUnlessInterrupted(std::clamp<Duration>((SystemClock().Now() - began) / kPollsPerElapsedTime,
                                              kShortestBalancerPoll, kLongestBalancerPoll));
}

}  // namespace weft::cli
