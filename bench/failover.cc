// Times failovers on a cluster of its own in $TMPDIR, and counts those that should not happen.
//
//   failover kill|pause|cut|graceful NAMENODES ROUNDS
//     prints for each round the seconds until another NameNode has committed a change, and the
//     longest that a call of libweft's took
//   failover soak SECONDS [gentle]
//     saturates every core, and fails if the epoch changes; `gentle` lets other work go first

#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <numeric>
#include <random>

#include "cluster/ha_calls.h"
#include "common/bytes.h"
#include "common/text.h"
#include "support/pattern.h"
#include "support/results.h"

namespace weft::test {
namespace {

using std::chrono::milliseconds;

double Seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

/// A client that makes changes one after another. An error ends the program.
class SteadyWriter {
 public:
  SteadyWriter(const MiniCluster& cluster, const std::string& path, Duration pause,
               std::size_t file_bytes)
      : thread_([=, this, &cluster](const std::stop_token& stop) {
          const FileSystem fs = cluster.Connect();
          while (!stop.stop_requested() && !failed_) {
            Time([&] { return fs.Mkdirs(path); });
            if (file_bytes > 0) Time([&] { return Write(fs, path + "/file", file_bytes); });
            Time([&] { return fs.Delete(path, true); });
            ++rounds_;
            std::this_thread::sleep_for(pause);
          }
        }) {}

  /// The longest call since this was last asked, one that is under way included.
  double TakeLongestSeconds() {
    for (const std::uint64_t goal = rounds_ + 2; rounds_ < goal;) {
      if (failed_) throw std::runtime_error("an error has reached a client");
      std::this_thread::sleep_for(milliseconds(1));
    }
    return Seconds(longest_.exchange(Duration::zero()));
  }

  std::uint64_t rounds() const { return rounds_; }

 private:
  static Result<void> Write(const FileSystem& fs, const std::string& path, std::size_t bytes) {
    ASSIGN_OR_RETURN(const auto file, fs.Create(path));
    RETURN_IF_ERROR(file->Write(Pattern(bytes)));
    return file->Close();
  }

  template <typename Call>
  void Time(Call call) {
    const Instant start = SystemClock().Now();
    if (const Result<void> outcome = call(); !outcome) {
      fmt::print(stderr, "{}\n", outcome.error().message());
      failed_ = true;
    }
    const Duration took = SystemClock().Now() - start;
    if (took > longest_.load()) longest_ = took;
  }

  std::atomic<Duration> longest_ = Duration::zero();
  std::atomic<std::uint64_t> rounds_ = 0;
  std::atomic<bool> failed_ = false;
  std::jthread thread_;
};

void Depose(const MiniCluster& cluster, std::string_view fault, const std::string& active) {
  if (fault == "kill") cluster.Kill({active});
  if (fault == "pause") cluster.Signal(active, SIGSTOP);
  if (fault == "cut") {
    cluster.network().Separate({active}, cluster.daemons());
    cluster.network().Separate({active}, {kClients});
  }
  if (fault == "graceful") {
    Must(TransitionTo("Active", cluster, cluster.NameNodesBut(active).front()));
  }
}

void TimeFailovers(std::string_view fault, int namenodes, int rounds) {
  const MiniCluster cluster({.namenodes = namenodes, .datanodes = 0, .journalnodes = 3},
                            fault == "cut" ? Links::kRelayed : Links::kDirect);
  SteadyWriter writer(cluster, "/steady", milliseconds(1), 0);
  std::mt19937 random(std::random_device{}());
  for (int round = 0; round < rounds; ++round) {
    // So that the fault meets every phase of the lease's renewal.
    std::this_thread::sleep_for(milliseconds(1500 + (random() % 500)));
    const std::string active = cluster.Active();
    writer.TakeLongestSeconds();
    const Instant start = SystemClock().Now();
    Depose(cluster, fault, active);
    const std::string successor = cluster.Active(cluster.NameNodesBut(active));
    Must(cluster.Connect({{"dfs.ha.namenodes.minicluster", successor}})
             .Mkdirs(fmt::format("/{}", round)));
    const double takeover = Seconds(SystemClock().Now() - start);
    fmt::print("{:.3f} {:.3f}\n", takeover, writer.TakeLongestSeconds());
    if (fault == "pause") cluster.Signal(active, SIGCONT);
    if (fault == "cut") cluster.network().Heal(active);
    cluster.Start({active});
  }
}

struct CpuTicks {
  double idle = 0;
  double all = 0;

  static CpuTicks Now() {
    std::ifstream stat("/proc/stat");
    std::string label;
    std::array<double, 8> ticks{};
    stat >> label;
    for (double& count : ticks) stat >> count;
    return {.idle = ticks[3] + ticks[4], .all = std::reduce(ticks.begin(), ticks.end())};
  }
};

void Burn(const std::stop_token& stop, bool gentle) {
  if (gentle) setpriority(PRIO_PROCESS, gettid(), 19);
  while (!stop.stop_requested()) {
  }
}

bool Soak(std::chrono::seconds length, bool gentle) {
  const MiniCluster cluster({.namenodes = 3, .datanodes = 3, .journalnodes = 5});
  const auto epoch = [&] { return Must(cluster.StateOf(cluster.Active())).epoch(); };
  const std::uint64_t first_epoch = epoch();
  std::list<SteadyWriter> writers;
  std::vector<std::jthread> burners;
  for (unsigned i = 0; i < 2 * std::thread::hardware_concurrency(); ++i) {
    writers.emplace_back(cluster, fmt::format("/{}", i), milliseconds(gentle ? 200 : 0), 64 * kKiB);
    burners.emplace_back(Burn, gentle);
  }
  const CpuTicks first = CpuTicks::Now();
  const Instant start = SystemClock().Now();
  for (Duration left = length; left > Duration::zero();
       left = start + length - SystemClock().Now()) {
    std::this_thread::sleep_for(std::min<Duration>(left, std::chrono::minutes(1)));
    double longest = 0;
    std::uint64_t files = 0;
    for (SteadyWriter& writer : writers) {
      longest = std::max(longest, writer.TakeLongestSeconds());
      files += writer.rounds();
    }
    const CpuTicks now = CpuTicks::Now();
    fmt::print(
        "after {:.0f} s: {} new epochs, {:.2f}% idle, {} files; lately a call took {:.3f} s\n",
        Seconds(SystemClock().Now() - start), epoch() - first_epoch,
        100 * (now.idle - first.idle) / (now.all - first.all), files, longest);
    std::fflush(stdout);
  }
  return epoch() == first_epoch;
}

int RunFailoverBench(const std::vector<std::string>& words) {
  const auto number = [&](std::size_t at) {
    return at < words.size() ? ParseInteger<int>(words[at]).value_or(0) : 0;
  };
  const std::set<std::string> faults = {"kill", "pause", "cut", "graceful"};
  if (words.size() == 3 && faults.contains(words[0]) && number(1) > 1 && number(2) > 0) {
    TimeFailovers(words[0], number(1), number(2));
    return 0;
  }
  const bool gentle = words.size() == 3 && words[2] == "gentle";
  if (number(1) > 0 && words[0] == "soak" && (words.size() == 2 || gentle)) {
    return Soak(std::chrono::seconds(number(1)), gentle) ? 0 : 1;
  }
  fmt::print(stderr,
             "usage: failover kill|pause|cut|graceful NAMENODES ROUNDS\n"
             "       failover soak SECONDS [gentle]\n");
  return 2;
}

}  // namespace
}  // namespace weft::test

int main(int argc, char** argv) {
  try {
    return weft::test::RunFailoverBench({argv + 1, argv + argc});
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "failover: %s\n", failure.what());
    return 1;
  }
}
