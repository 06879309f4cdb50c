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
constexpr int kStepsBetweenFullRepairs = 20;
// Long enough for a witness to read many names that have changed.
constexpr std::uint64_t kStepsBehindADeposedBack = 50;

std::uint64_t NumberFromEnvironment(const std::string& name, std::uint64_t fallback) {
  const auto text = EnvironmentVariable(name);
  if (!text) return fallback;
  if (const auto number = ParseInteger<std::uint64_t>(*text)) return *number;
  throw std::runtime_error(fmt::format("{} is \"{}\", not a number", name, *text));
}

/// Not only at the end, since later edits and a wiped NameNode's copy would erase a difference.
Result<void> MendAndCompare(const MiniCluster& cluster, Nemesis& nemesis, Workload& workload) {
  RETURN_IF_ERROR(nemesis.MendAll());
  return workload.AtRest([&] { return AwaitEqualDigests(cluster); });
}

Result<void> Torment(const MiniCluster& cluster, Nemesis& nemesis, Workload& workload,
                     std::uint64_t seed, Duration length) {
  std::mt19937_64 random(seed);
  const Instant end = SystemClock().Now() + length;
  // Whatever the dice say, every run has an observer and these three failovers.
  RETURN_IF_ERROR(nemesis.MakeAnObserver());
  for (const auto harm : {Nemesis::Harm::kDead, Nemesis::Harm::kPaused, Nemesis::Harm::kCut}) {
    nemesis.Depose(harm);
    RETURN_IF_ERROR(workload.AwaitProgress(kStepsBehindADeposedBack));
    RETURN_IF_ERROR(MendAndCompare(cluster, nemesis, workload));
  }
  for (int step = 1; SystemClock().Now() < end; ++step) {
    RETURN_IF_ERROR(nemesis.Step());
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % kMaxMillisBetweenSteps));
    RETURN_IF_ERROR(workload.verdict());
    if (random() % 2 == 0 && nemesis.ClientsCanWork()) RETURN_IF_ERROR(workload.AwaitProgress(1));
    // Otherwise a daemon that never catches up would only shield the others.
    if (step % kStepsBetweenFullRepairs == 0) {
      RETURN_IF_ERROR(MendAndCompare(cluster, nemesis, workload));
    }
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

  const Result<void> survived = Torment(cluster, nemesis, workload, seed, length);
  ASSERT_OK(workload.verdict());
  ASSERT_OK(survived);
  EXPECT_OK(workload.Finish());
  EXPECT_OK(AwaitEqualDigests(cluster));
  EXPECT_GT(workload.witnessed_reads(), 0);
  LogInfo("chaos: {} steps of the clients and {} witnessed reads, up to epoch {}; {}",
          workload.calls(), workload.witnessed_reads(),
          Must(cluster.StateOf(cluster.Active())).epoch(),
          absl::StrJoin(nemesis.deeds(), ", ", absl::PairFormatter(": ")));
}

}  // namespace
}  // namespace weft::test::chaos
