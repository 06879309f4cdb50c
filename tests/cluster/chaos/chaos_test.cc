#include <absl/strings/str_join.h>

#include <random>
#include <thread>

#include "cluster/chaos/data_workload.h"
#include "cluster/chaos/nemesis.h"
#include "cluster/chaos/redundancy.h"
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
constexpr int kMaxMillisBetweenMishaps = 600;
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
  return workload.crew().AtRest([&] { return AwaitEqualDigests(cluster); });
}

Result<void> Torment(const MiniCluster& cluster, Nemesis& nemesis, Workload& workload,
                     std::uint64_t seed, Duration length) {
  std::mt19937_64 random(seed);
  const Instant end = SystemClock().Now() + length;
  // Whatever the dice say, every run has an observer and these three failovers.
  RETURN_IF_ERROR(nemesis.MakeAnObserver());
  for (const auto harm : {Nemesis::Harm::kDead, Nemesis::Harm::kPaused, Nemesis::Harm::kCut}) {
    nemesis.Depose(harm);
    RETURN_IF_ERROR(workload.crew().AwaitProgress(kStepsBehindADeposedBack));
    RETURN_IF_ERROR(MendAndCompare(cluster, nemesis, workload));
  }
  for (int step = 1; SystemClock().Now() < end; ++step) {
    RETURN_IF_ERROR(nemesis.Step());
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % kMaxMillisBetweenSteps));
    RETURN_IF_ERROR(workload.crew().verdict());
    if (random() % 2 == 0 && nemesis.ClientsCanWork())
      RETURN_IF_ERROR(workload.crew().AwaitProgress(1));
    // Otherwise a daemon that never catches up would only shield the others.
    if (step % kStepsBetweenFullRepairs == 0) {
      RETURN_IF_ERROR(MendAndCompare(cluster, nemesis, workload));
    }
  }
  return nemesis.MendAll();
}

class Chaos : public testing::Test {
 public:
  void TearDown() override { SetLogLevel(LogLevel::kOff); }

 protected:
  Chaos() {
    SetLogLevel(LogLevel::kInfo);
    LogInfo("chaos: WEFT_CHAOS_SEED={}", seed);
  }

  static Duration Length(std::uint64_t usual_seconds) {
    return std::chrono::seconds(NumberFromEnvironment("WEFT_CHAOS_SECONDS", usual_seconds));
  }

  const std::uint64_t seed = NumberFromEnvironment("WEFT_CHAOS_SEED", std::random_device()());
};

TEST_F(Chaos, ClientsSeeOneNamespaceWhateverHappensToItsDaemons) {
  MiniCluster cluster(
      {.namenodes = 3, .datanodes = 3, .journalnodes = 5, .settings = FrequentPurges()},
      Links::kRelayed);
  Workload workload(cluster, seed);
  Nemesis nemesis(cluster, seed);

  const Result<void> survived = Torment(cluster, nemesis, workload, seed, Length(60));
  ASSERT_OK(workload.crew().verdict());
  ASSERT_OK(survived);
  EXPECT_OK(workload.Finish());
  EXPECT_OK(AwaitEqualDigests(cluster));
  EXPECT_GT(workload.witnessed_reads(), 0);
  LogInfo("chaos: {} steps of the clients and {} witnessed reads, up to epoch {}; {}",
          workload.crew().steps(), workload.witnessed_reads(),
          Must(cluster.StateOf(cluster.Active())).epoch(),
          absl::StrJoin(nemesis.deeds(), ", ", absl::PairFormatter(": ")));
}

using Mishap = Nemesis::Mishap;

/// As many DataNodes suffer as the files can bear to lose, so all must heal before the next round.
struct Round {
  std::array<Mishap, DataWorkload::kTolerance> mishaps;
  std::optional<Nemesis::Harm> failover{};
  /// Whether they stay away until clients have got past them, and not just for a moment.
  bool lasts = true;
};

Round RandomRound(std::mt19937_64& random) {
  Round round;
  for (Mishap& mishap : round.mishaps) {
    mishap = static_cast<Mishap>(random() % (static_cast<int>(Mishap::kRot) + 1));
  }
  if (random() % 3 == 0) {
    round.failover = random() % 2 == 0 ? Nemesis::Harm::kDead : Nemesis::Harm::kPaused;
  }
  // Getting past a paused one takes several timeouts.
  round.lasts = random() % (std::ranges::count(round.mishaps, Mishap::kPause) > 0 ? 8 : 2) == 0;
  return round;
}

Result<void> Play(const Round& round, const MiniCluster& cluster, Nemesis& nemesis,
                  DataWorkload& workload, std::mt19937_64& random) {
  const auto dither = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % kMaxMillisBetweenMishaps));
  };
  Crew& crew = workload.crew();
  RETURN_IF_ERROR(crew.AwaitProgress(1));
  for (const Mishap mishap : round.mishaps) {
    nemesis.Befall(mishap);
    dither();
  }
  if (round.failover) nemesis.Depose(*round.failover);
  if (round.lasts) RETURN_IF_ERROR(crew.AwaitProgress(2));
  RETURN_IF_ERROR(nemesis.MendAll());
  // Clients also meet the repairs.
  dither();
  return crew.AtRest([&] { return AwaitFullRedundancy(cluster, workload.Files()); });
}

TEST_F(Chaos, NoByteChangesWhateverHappensToDataNodes) {
  MiniCluster cluster(
      {.namenodes = 2, .datanodes = 8, .journalnodes = 3, .settings = DataWorkload::Settings()});
  DataWorkload workload(cluster, seed);
  Nemesis nemesis(cluster, seed);
  std::mt19937_64 random(seed);
  const Instant end = SystemClock().Now() + Length(20);
  ASSERT_OK(workload.crew().AwaitProgress(DataWorkload::kFilesOfAWriter));

  // Whatever the dice say, every run has these.
  std::deque<Round> rounds = {{{Mishap::kRot, Mishap::kKill}, Nemesis::Harm::kDead},
                              {{Mishap::kWipe, Mishap::kPause}, {}, /*lasts=*/false}};
  for (; !rounds.empty(); rounds.pop_front()) {
    const Result<void> survived = Play(rounds.front(), cluster, nemesis, workload, random);
    ASSERT_OK(workload.crew().verdict());
    ASSERT_OK(survived);
    if (SystemClock().Now() < end) rounds.push_back(RandomRound(random));
  }
  EXPECT_OK(workload.Finish());
  EXPECT_OK(AwaitFullRedundancy(cluster, {}));
  EXPECT_OK(AwaitEqualDigests(cluster));
  for (const char* deed : {"kill dn", "pause dn", "wipe dn", "flip a bit"}) {
    EXPECT_TRUE(nemesis.deeds().contains(deed)) << deed;
  }
  for (const char* deed :
       {"append replicated", "append striped", "read replicated", "read striped"}) {
    EXPECT_TRUE(workload.deeds().contains(deed)) << deed;
  }
  LogInfo("chaos: {}; {}", absl::StrJoin(workload.deeds(), ", ", absl::PairFormatter(": ")),
          absl::StrJoin(nemesis.deeds(), ", ", absl::PairFormatter(": ")));
}

}  // namespace
}  // namespace weft::test::chaos
