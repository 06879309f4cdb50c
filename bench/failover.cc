// Times failovers on a cluster of its own in $TMPDIR, and counts those that should not happen.
//
//   failover kill|pause|cut|graceful NAMENODES ROUNDS
//     prints for each round the seconds until another NameNode has committed a change, and the
//     longest that a call of libweft's took
//   failover soak SECONDS
//     saturates every core, and prints the new epochs, the share of idle time, the seconds that the
//     daemons waited for a core for each that they ran, the files written and the longest call

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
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

/// A process that spins in a session of its own. Linux shares the cores among sessions first, and
/// each daemon has one, so any number of busy threads in ours would weigh as little as one daemon.
class Burner {
 public:
  Burner() {
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
    if (pid_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    closefrom(0);
    for (volatile bool spinning = getppid() == parent; spinning;) continue;
    _exit(0);
  }
  Burner(const Burner&) = delete;
  Burner& operator=(const Burner&) = delete;
  ~Burner() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_;
};

/// How long the daemons' threads have waited for a core, for each second that they have run.
double WaitingPerRunning(const MiniCluster& cluster) {
  double running = 0;
  double waiting = 0;
  for (const std::string& name : cluster.daemons()) {
    const std::optional<pid_t> pid = cluster.local().Pid(name);
    if (!pid) throw std::runtime_error(name + " has ended");
    for (const auto& task :
         std::filesystem::directory_iterator(fmt::format("/proc/{}/task", *pid))) {
      double ran = 0;
      double waited = 0;
      std::ifstream(task.path() / "schedstat") >> ran >> waited;
      running += ran;
      waiting += waited;
    }
  }
  return waiting / running;
}

void Soak(std::chrono::seconds length) {
  constexpr unsigned kBurnersPerCore = 4;
  constexpr unsigned kWritersPerCore = 2;
  const unsigned cores = std::thread::hardware_concurrency();
  const MiniCluster cluster({.namenodes = 3, .datanodes = 3, .journalnodes = 5});
  const auto epoch = [&] { return Must(cluster.StateOf(cluster.Active())).epoch(); };
  const std::uint64_t first_epoch = epoch();
  const std::list<Burner> burners(std::size_t{kBurnersPerCore} * cores);
  std::list<SteadyWriter> writers;
  for (unsigned i = 0; i < kWritersPerCore * cores; ++i) {
    writers.emplace_back(cluster, fmt::format("/{}", i), Duration::zero(), 64 * kKiB);
  }
  const CpuTicks first = CpuTicks::Now();
  const Instant start = SystemClock().Now();
  double longest = 0;
  std::string figures;
  for (Duration left = length; left > Duration::zero();
       left = start + length - SystemClock().Now()) {
    std::this_thread::sleep_for(std::min<Duration>(left, std::chrono::minutes(1)));
    std::uint64_t files = 0;
    for (SteadyWriter& writer : writers) {
      longest = std::max(longest, writer.TakeLongestSeconds());
      files += writer.rounds();
    }
    const CpuTicks now = CpuTicks::Now();
    figures = fmt::format("epochs {} idle {:.4f} waiting {:.1f} files {} longest {:.3f}",
                          epoch() - first_epoch, (now.idle - first.idle) / (now.all - first.all),
                          WaitingPerRunning(cluster), files, longest);
    fmt::print(stderr, "soak, after {:.0f} s: {}\n", Seconds(SystemClock().Now() - start), figures);
  }
  fmt::print("{}\n", figures);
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
  if (words.size() == 2 && words[0] == "soak" && number(1) > 0) {
    Soak(std::chrono::seconds(number(1)));
    return 0;
  }
  fmt::print(stderr,
             "usage: failover kill|pause|cut|graceful NAMENODES ROUNDS\n"
             "       failover soak SECONDS\n");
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
