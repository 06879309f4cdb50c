#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>

#include <random>
#include <thread>

#include "cluster/chaos/nemesis.h"
#include "cluster/chaos/workload.h"
#include "cluster/ha_calls.h"
#include "common/host.h"
#include "common/log.h"
#include "common/text.h"
#include "support/results.h"

namespace weft::test::chaos {
namespace {

// Around a lease, so that some faults end before an election, some during it and some after.
constexpr int kMaxMillisBetweenSteps = 1200;
constexpr int kStepsBetweenFullRepairs = 40;

std::uint64_t NumberFromEnvironment(const std::string& name, std::uint64_t fallback) {
  const auto text = EnvironmentVariable(name);
  if (!text) return fallback;
  if (const auto number = ParseInteger<std::uint64_t>(*text)) return *number;
  throw std::runtime_error(fmt::format("{} is \"{}\", not a number", name, *text));
}

Result<void> Torment(Nemesis& nemesis, const Workload& workload, std::uint64_t seed,
                     Duration length) {
  std::mt19937_64 random(seed);
  const Instant end = SystemClock().Now() + length;
  for (int step = 1; SystemClock().Now() < end; ++step) {
    RETURN_IF_ERROR(nemesis.Step());
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % kMaxMillisBetweenSteps));
    RETURN_IF_ERROR(workload.verdict());
    if (random() % 2 == 0 && nemesis.ClientsCanWork()) RETURN_IF_ERROR(workload.AwaitProgress());
    // Otherwise a daemon that never catches up would only shield the others.
    if (step % kStepsBetweenFullRepairs == 0) RETURN_IF_ERROR(nemesis.MendAll());
  }
  return nemesis.MendAll();
}

TEST(Chaos, ClientsSeeOneNamespaceWhateverHappensToItsDaemons) {
  const std::uint64_t seed = NumberFromEnvironment("WEFT_CHAOS_SEED", std::random_device()());
  const std::chrono::seconds length(NumberFromEnvironment("WEFT_CHAOS_SECONDS", 60));
  SetLogLevel(LogLevel::kInfo);
  const absl::Cleanup silence = [] { SetLogLevel(LogLevel::kOff); };
  LogInfo("chaos: WEFT_CHAOS_SEED={} WEFT_CHAOS_SECONDS={}", seed, length.count());
  MiniCluster cluster(
      {.namenodes = 3, .datanodes = 3, .journalnodes = 5, .settings = FrequentPurges()},
      Links::kRelayed);
  Workload workload(cluster, seed);
  Nemesis nemesis(cluster, seed);

  const Result<void> survived = Torment(nemesis, workload, seed, length);
  ASSERT_OK(workload.verdict());
  ASSERT_OK(survived);
  EXPECT_OK(workload.Finish());
  EXPECT_OK(AwaitEqualDigests(cluster));
  LogInfo("chaos: {} steps of the clients, up to epoch {}; {}", workload.calls(),
          Must(cluster.StateOf(cluster.Active())).epoch(),
          absl::StrJoin(nemesis.deeds(), ", ", absl::PairFormatter(": ")));
}

}  // namespace
}  // namespace weft::test::chaos
