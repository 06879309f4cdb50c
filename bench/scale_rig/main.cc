// Measures one NameNode with many files, and prints a name and a figure on each line.
//
//   scale DIRECTORY FILES DELETED SECONDS BUDGET
//   scale DIRECTORY FILES snapshots ROUNDS BUDGET
//
// DELETED of the FILES are deleted at the end. The others stay in DIRECTORY, and a later run makes
// only those that it lacks. Each rate and each quiet latency is measured for SECONDS.

#include <unistd.h>

#include <atomic>
#include <fstream>
#include <random>
#include <thread>

#include "common/disk.h"
#include "common/text.h"
#include "rig.h"
#include "snapshots.h"

namespace weft::bench {
namespace {

using std::chrono::milliseconds;

constexpr std::uint64_t kFilesPerStage = 500'000;
constexpr std::uint64_t kHotFiles = 1000;
constexpr milliseconds kProbePause{1};
constexpr const char* kKeptRoot = "/kept";
constexpr const char* kDoomedRoot = "/doomed";

struct ScaleOptions {
  std::string directory;
  std::uint64_t kept = 0;
  std::uint64_t doomed = 0;
  Duration period{};
};

// A stall also counts for the calls that it kept from being made, or it would be one sample however
// long it lasted.
void NoteLatency(Duration took, std::vector<double>& seconds) {
  constexpr Duration kUsualRound = 2 * kProbePause;
  do {
    seconds.push_back(std::chrono::duration<double>(took).count());
    took -= kUsualRound;
  } while (took >= kUsualRound);
}

std::uint64_t RandomBelow(std::uint64_t limit) {
  thread_local std::mt19937_64 random{std::random_device()()};
  return random() % limit;
}

class ScaleRun : ScaleRig {
 public:
  ScaleRun(ScaleOptions options, const ScaleRig& rig)
      : ScaleRig(rig), options_(std::move(options)) {}

  Result<void> Run() {
    RETURN_IF_ERROR(Populate());
    RETURN_IF_ERROR(Restart());
    RETURN_IF_ERROR(Probe("reports", [this] { return AwaitReports(); }));
    RETURN_IF_ERROR(Timed("census_seconds", [this] { return AwaitQuiet(); }));
    RETURN_IF_ERROR(Lookups("stat", &Workload::Stat));
    RETURN_IF_ERROR(Lookups("locate", &Workload::Locate));
    RETURN_IF_ERROR(Probe("alone", [this]() -> Result<void> {
      std::this_thread::sleep_for(options_.period);
      return {};
    }));
    RETURN_IF_ERROR(Probe("save", [this] { return SaveRepeatedly(); }));
    RETURN_IF_ERROR(AwaitQuiet());
    RETURN_IF_ERROR(Probe("delete", [this] { return DeleteDoomed(); }));
    RETURN_IF_ERROR(NotePeakMemory());
    PrintFigure("peak_bytes", static_cast<double>(peak_bytes_));
    return {};
  }

 private:
  // Any of all the files; the hot ones are spread evenly among them.
  std::string RandomFile(bool hot) const {
    const std::uint64_t files = options_.kept + options_.doomed;
    const std::uint64_t file =
        hot ? RandomBelow(kHotFiles) * files / kHotFiles : RandomBelow(files);
    return file < options_.kept ? ScalePath(kKeptRoot, file)
                                : ScalePath(kDoomedRoot, file - options_.kept);
  }

  static Result<void> Timed(std::string_view name, const Phase& phase) {
    const Instant start = SystemClock().Now();
    RETURN_IF_ERROR(phase());
    PrintFigure(name, SecondsSince(start));
    return {};
  }

  Result<void> Populate() {
    // What an interrupted run has left. The first change also waits out safe mode.
    RETURN_IF_ERROR(Retry(milliseconds(20), std::chrono::minutes(2),
                          [this] { return NewClient().Delete(kDoomedRoot); }));
    const std::string marker = options_.directory + "/files-made";
    const Result<std::string> marked = ReadWholeFile(LocalDisk(), marker);
    const std::uint64_t before = marked ? ParseInteger<std::uint64_t>(*marked).value_or(0) : 0;
    const Instant start = SystemClock().Now();
    std::uint64_t made = before;
    while (made < options_.kept) {
      const std::uint64_t goal = std::min(made + kFilesPerStage, options_.kept);
      RETURN_IF_ERROR(ForFiles(&Workload::Write, kKeptRoot, std::exchange(made, goal), goal));
      RETURN_IF_ERROR(ReplaceFile(LocalDisk(), marker, std::to_string(made)));
      fmt::print(stderr, "scale: {} files after {:.0f} s\n", made, SecondsSince(start));
    }
    RETURN_IF_ERROR(ForFiles(&Workload::Write, kDoomedRoot, 0, options_.doomed));
    PrintFigure("write_rate",
                static_cast<double>(made - before + options_.doomed) / SecondsSince(start));
    return {};
  }

  // Straight after the last write, so that there is a journal to replay.
  Result<void> Restart() {
    RETURN_IF_ERROR(NotePeakMemory());
    RETURN_IF_ERROR(cluster().Kill(cluster().daemons()));
    const Instant start = SystemClock().Now();
    RETURN_IF_ERROR(cluster().Start(cluster().daemons()));
    const auto first = [&](std::string_view name, PathCall call, const std::string& path) {
      return [=, this]() -> Result<void> {
        RETURN_IF_ERROR(Retry(milliseconds(10), std::chrono::minutes(2),
                              [&] { return (NewClient().*call)({&path, 1}); }));
        PrintFigure(name, SecondsSince(start));
        return {};
      };
    };
    return Together(
        {first("first_read_seconds", &Workload::Locate, RandomFile(false)),
         first("first_write_seconds", &Workload::Write, ScalePath(kDoomedRoot, options_.doomed))});
  }

  Result<void> AwaitReports() const {
    return AwaitThat("every DataNode has reported", [this] {
      return std::ranges::all_of(nodes(), [](const auto& node) { return node.second->reported(); });
    });
  }

  Result<void> NotePeakMemory() {
    ASSIGN_OR_RETURN(const pid_t pid, NameNodePid());
    std::ifstream status(fmt::format("/proc/{}/status", pid));
    for (std::string word; status >> word && word != "VmHWM:";) continue;
    std::uint64_t kibibytes = 0;
    if (!(status >> kibibytes)) return Fail(Code::kIo, "the NameNode's memory cannot be read");
    peak_bytes_ = std::max(peak_bytes_, kibibytes * kKiB);
    return {};
  }

  Result<void> Lookups(std::string_view name, PathCall call) const {
    for (const bool hot : {true, false}) {
      const Instant start = SystemClock().Now();
      std::atomic<std::uint64_t> calls = 0;
      const Phase reader = [&]() -> Result<void> {
        Workload client = NewClient();
        std::vector<std::string> paths(kCallsTogether);
        while (SystemClock().Now() < start + options_.period) {
          for (std::string& path : paths) path = RandomFile(hot);
          RETURN_IF_ERROR((client.*call)(paths));
          calls += paths.size();
        }
        return {};
      };
      RETURN_IF_ERROR(Together(std::vector(kScaleClients, reader)));
      PrintFigure(fmt::format("{}_{}_rate", name, hot ? "hot" : "random"),
                  static_cast<double>(calls) / SecondsSince(start));
    }
    return {};
  }

  // Runs `phase` beside a lone reader and a lone writer of random files.
  Result<void> Probe(std::string_view name, const Phase& phase) const {
    std::atomic<bool> over = false;
    const auto prober = [&](std::string_view kind, PathCall call) {
      return [=, this, &over]() -> Result<void> {
        Workload client = NewClient();
        std::vector<double> seconds;
        do {
          const std::string path = ScalePath(kKeptRoot, RandomBelow(options_.kept));
          const Instant start = SystemClock().Now();
          RETURN_IF_ERROR((client.*call)({&path, 1}));
          NoteLatency(SystemClock().Now() - start, seconds);
          std::this_thread::sleep_for(kProbePause);
        } while (!over);
        std::ranges::sort(seconds);
        PrintFigure(fmt::format("{}_{}_p99", name, kind), seconds[seconds.size() * 99 / 100]);
        PrintFigure(fmt::format("{}_{}_worst", name, kind), seconds.back());
        return {};
      };
    };
    const Phase timed = [&] {
      Result<void> outcome = Timed(fmt::format("{}_seconds", name), phase);
      over = true;
      return outcome;
    };
    return Together({timed, prober("read", &Workload::Locate), prober("write", &Workload::Touch)});
  }

  // One may be too brief for a percentile.
  Result<void> SaveRepeatedly() const {
    const Instant start = SystemClock().Now();
    RETURN_IF_ERROR(Timed("first_save_seconds", [this] { return NewClient().SaveNamespace(); }));
    while (SystemClock().Now() < start + (options_.period / 2)) {
      RETURN_IF_ERROR(NewClient().SaveNamespace());
    }
    return {};
  }

  Result<void> DeleteDoomed() const {
    const std::uint64_t left = ledger().replicas() - (3 * options_.doomed);
    RETURN_IF_ERROR(NewClient().Delete(kDoomedRoot));
    return AwaitThat("the replicas are deleted", [&] { return ledger().replicas() <= left; });
  }

  const ScaleOptions options_;
  std::uint64_t peak_bytes_ = 0;
};

int RunScaleBench(const std::vector<std::string>& words) {
  const auto number = [&](std::size_t at) {
    return words.size() == 5 ? ParseInteger<std::uint32_t>(words[at]).value_or(0) : 0;
  };
  const bool snapshots = words.size() == 5 && words[2] == "snapshots";
  if (number(1) <= number(2) || (number(2) == 0 && !snapshots) || number(3) == 0) {
    fmt::print(stderr,
               "usage: scale DIRECTORY FILES DELETED SECONDS BUDGET, with 0 < DELETED < FILES\n"
               "       scale DIRECTORY FILES snapshots ROUNDS BUDGET\n");
    return 2;
  }
  const Result<void> outcome = ScaleRig::With(words[0], words[4], [&](const ScaleRig& rig) {
    if (snapshots) return MeasureSnapshots(rig, number(1), number(3));
    return ScaleRun({.directory = words[0],
                     .kept = number(1) - number(2),
                     .doomed = number(2),
                     .period = std::chrono::seconds(number(3))},
                    rig)
        .Run();
  });
  if (!outcome) fmt::print(stderr, "scale: {}\n", outcome.error().message());
  return outcome ? 0 : 1;
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** argv) { return weft::bench::RunScaleBench({argv + 1, argv + argc}); }
