#include "snapshots.h"

namespace weft::bench {
namespace {

constexpr const char* kSnapshotRoot = "/data";
constexpr std::uint64_t kMostFilesChanged = 20'000;

class SnapshotRun {
 public:
  SnapshotRun(const ScaleRig& rig, std::uint64_t files, std::uint32_t rounds)
      : rig_(rig),
        files_(files),
        batch_(std::clamp<std::uint64_t>(files / (4 * rounds), 1, kMostFilesChanged)),
        next_new_(files) {}

  Result<void> Populate() const {
    // The first change waits out safe mode.
    RETURN_IF_ERROR(Retry(std::chrono::milliseconds(20), std::chrono::minutes(2),
                          [this] { return rig_.NewClient().Delete(kSnapshotRoot); }));
    RETURN_IF_ERROR(rig_.ForFiles(&Workload::Write, kSnapshotRoot, 0, files_));
    RETURN_IF_ERROR(rig_.NewClient().AllowSnapshots(kSnapshotRoot));
    return rig_.AwaitQuiet();
  }

  Result<void> Plain() { return Changes("plain"); }

  Result<void> WithSnapshot() {
    Workload client = rig_.NewClient();
    RETURN_IF_ERROR(client.LiveNodes());  // It connects.
    const Instant start = SystemClock().Now();
    RETURN_IF_ERROR(client.CallSnapshot("createSnapshot", kSnapshotRoot));
    PrintFigure("create_seconds", SecondsSince(start));
    RETURN_IF_ERROR(Changes("snapshot"));
    RETURN_IF_ERROR(client.CallSnapshot("deleteSnapshot", kSnapshotRoot));
    return rig_.AwaitQuiet();
  }

 private:
  Result<void> Changes(std::string_view state) {
    RETURN_IF_ERROR(Rate(state, "write", &Workload::Write, next_new_));
    RETURN_IF_ERROR(Rate(state, "touch", &Workload::Touch, next_old_));
    return Rate(state, "overwrite", &Workload::Write, next_old_);
  }

  Result<void> Rate(std::string_view state, std::string_view kind, PathCall call,
                    std::uint64_t& next) const {
    const std::uint64_t first = std::exchange(next, next + batch_);
    ASSIGN_OR_RETURN(const Duration cpu_before, rig_.NameNodeCpu());
    const Instant start = SystemClock().Now();
    RETURN_IF_ERROR(rig_.ForFiles(call, kSnapshotRoot, first, next));
    const auto count = static_cast<double>(batch_);
    PrintFigure(fmt::format("{}_{}_rate", state, kind), count / SecondsSince(start));
    ASSIGN_OR_RETURN(const Duration cpu, rig_.NameNodeCpu());
    PrintFigure(fmt::format("{}_{}_cpu", state, kind),
                std::chrono::duration<double>(cpu - cpu_before).count() / count);
    return rig_.AwaitQuiet();
  }

  const ScaleRig& rig_;
  const std::uint64_t files_;
  const std::uint64_t batch_;
  std::uint64_t next_new_;
  std::uint64_t next_old_ = 0;
};

}  // namespace

Result<void> MeasureSnapshots(const ScaleRig& rig, std::uint64_t files, std::uint32_t rounds) {
  SnapshotRun run(rig, files, rounds);
  RETURN_IF_ERROR(run.Populate());
  for (std::uint32_t round = 0; round < rounds; ++round) {
    RETURN_IF_ERROR(run.Plain());
    RETURN_IF_ERROR(run.WithSnapshot());
  }
  return {};
}

}  // namespace weft::bench
