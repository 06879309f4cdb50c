// -plan and -run.
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <chrono>

#include "balancer/disks/disk_settings.h"
#include "balancer/disks/planner.h"
#include "cli/diskbalancer/diskbalancer.h"
#include "cli/diskbalancer/nodes.h"
#include "cli/shell/format.h"
#include "cli/shell/progress.h"
#include "client/backoff.h"
#include "common/host.h"

namespace weft::cli {
namespace {

using balancer::PlanState;

constexpr std::chrono::milliseconds kRunPollPeriod(200);
// A DataNode that restarts takes its plan up again.
constexpr std::chrono::minutes kPatienceWithRestart(2);

struct Planning {
  DiskCensus census;
  balancer::DiskNode node;
  double threshold_percent = 0;
  balancer::DiskPlan plan;
};

Result<double> ThresholdOf(const Config& config, const Options& options) {
  ASSIGN_OR_RETURN(const auto settings, balancer::DiskBalancerSettings::From(config));
  if (!options.Has("-thresholdPercentage")) return settings.threshold_percent;
  const std::string text = options.Value("-thresholdPercentage");
  double percent = 0;
  if (absl::SimpleAtod(text, &percent) && percent >= 0 && percent <= 100) {
    return percent > 0 ? percent : settings.threshold_percent;
  }
  return Fail(Code::kInvalidArgument, "-thresholdPercentage takes a number from 0 to 100, not {}",
              text);
}

Result<Planning> MakeDiskPlan(Shell& shell, const Options& options) {
  balancer::StepLimits limits;
  ASSIGN_OR_RETURN(limits.mib_per_second, CountOption(options, "-bandwidth"));
  ASSIGN_OR_RETURN(limits.max_errors, CountOption(options, "-maxerror"));
  Planning made;
  ASSIGN_OR_RETURN(made.threshold_percent, ThresholdOf(shell.config(), options));
  ASSIGN_OR_RETURN(made.census, DiskCensus::Take(shell));
  ASSIGN_OR_RETURN(made.node, made.census.Describe(options.operands().front()));
  made.plan = {.node_uuid = made.node.uuid,
               .node_name = made.node.host_name,
               .ipc_port = made.node.ipc_port,
               .made_unix_ms = SystemClock().UnixMillis(),
               .steps = balancer::PlanSteps(made.node.disks, made.threshold_percent)};
  for (balancer::PlanStep& step : made.plan.steps) step.limits = limits;
  return made;
}

void PrintSteps(const balancer::DiskPlan& plan) {
  PrintLine("\nPlan :\n\n{:=<80}", "");
  PrintLine("{:^30}{:^30}{:^10}{:^10}", "Source Disk", "Dest.Disk", "Size", "Type");
  for (const balancer::PlanStep& step : plan.steps) {
    PrintLine("{:^30} {:^30} {:^10} {:^10}", HideUnprintable(step.source.path),
              HideUnprintable(step.destination.path), FormatSize(step.bytes, /*human=*/true),
              step.destination.storage_type);
  }
  PrintLine("{:=<80}", "");
}

void PrintNotNeeded(const Planning& made, const Options& options) {
  // Java shows a whole number with one decimal.
  std::string threshold = fmt::format("{}", made.threshold_percent);
  if (threshold.find_first_of(".e") == std::string::npos) threshold += ".0";
  PrintLine("No plan generated. DiskBalancing not needed for node: {} threshold used: {}",
            options.operands().front(), threshold);
}

Result<void> WritePlanFile(const FileSystem& fs, const std::string& path, std::string_view text,
                           bool overwrite) {
  ASSIGN_OR_RETURN(const auto file, fs.Create(path, {.overwrite = overwrite}));
  RETURN_IF_ERROR(file->Write(AsBytes(text)));
  return file->Close();
}

Result<void> PlanDisks(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Planning made, MakeDiskPlan(shell, options));
  const bool chosen = options.Has("-out");
  const FileTime now{std::chrono::milliseconds(made.plan.made_unix_ms)};
  ASSIGN_OR_RETURN(
      Location folder,
      shell.Locate(chosen ? options.Value("-out")
                          : FormatTime(now, "/system/diskbalancer/%Y-%b-%d-%H-%M-%S")));
  // HDFS takes no colon in a name.
  const std::string name = absl::StrReplaceAll(options.operands().front(), {{":", "_"}});
  if (!folder.path.ends_with('/')) folder.path += '/';
  const std::string stem = folder.path + name;
  // Plans that are made within one second share the usual folder.
  RETURN_IF_ERROR(WritePlanFile(*folder.fs, stem + ".before.json",
                                balancer::ClusterJson(made.census.nodes()), !chosen));
  if (options.Has("-v")) PrintSteps(made.plan);
  if (made.plan.steps.empty()) {
    PrintNotNeeded(made, options);
    return {};
  }
  const std::string path = stem + ".plan.json";
  RETURN_IF_ERROR(WritePlanFile(*folder.fs, path, balancer::PlanJson(made.plan), !chosen));
  PrintLine("Writing plan to:\n{}{}", folder.prefix, path);
  return {};
}

Result<balancer::PlanStatus> AskThroughRestart(const std::string& address) {
  client::Backoff backoff(SystemClock(), kPatienceWithRestart);
  while (true) {
    Result<balancer::PlanStatus> status = PlanStatusAt(address);
    const bool away = !status && (status.error().code() == Code::kUnreachable ||
                                  status.error().code() == Code::kTimeout ||
                                  status.error().code() == Code::kRetryLater);
    if (!away || !backoff.Pause()) return status;
  }
}

Result<balancer::PlanStatus> AwaitPlan(const std::string& address, const std::string& plan_id,
                                       const balancer::DiskPlan& plan) {
  Amount total;
  for (const balancer::PlanStep& step : plan.steps) total.bytes += step.bytes;
  Progress progress;
  progress.Expect(total);
  std::uint64_t shown_bytes = 0;
  for (client::Backoff polls(SystemClock(), Duration::max() / 2, kRunPollPeriod);; polls.Pause()) {
    ASSIGN_OR_RETURN(balancer::PlanStatus status, AskThroughRestart(address));
    if (status.plan_id != plan_id) {
      return Fail(Code::kIo, "DataNode {} has gone on to another plan, or lost this one", address);
    }
    if (status.state != PlanState::kRunning) return status;
    std::uint64_t moved_bytes = 0;
    for (const balancer::PairWork& pair : status.pairs) moved_bytes += pair.moved_bytes;
    if (moved_bytes > shown_bytes) {
      progress.AddBytes(moved_bytes - std::exchange(shown_bytes, moved_bytes));
    }
  }
}

Result<void> RunDisks(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Planning made, MakeDiskPlan(shell, options));
  if (made.plan.steps.empty()) {
    PrintNotNeeded(made, options);
    return {};
  }
  if (options.Has("-v")) PrintSteps(made.plan);
  const std::string address = IpcAddressOf(made.node.ip, made.node.ipc_port);
  const std::string json = balancer::PlanJson(made.plan);
  const std::string plan_id = balancer::PlanIdOf(json);
  RETURN_IF_ERROR(
      SubmitPlanTo(address, {.id = plan_id, .json = json, .file = "run by " + HadoopUserName()}));
  PrintLine("Started. It goes on without this command, unless you run:");
  PrintLine("  hdfs diskbalancer -cancel {} -node {}", plan_id, address);
  FlushOutput();

  ASSIGN_OR_RETURN(const balancer::PlanStatus status, AwaitPlan(address, plan_id, made.plan));
  std::uint64_t errors = 0;
  for (const balancer::PairWork& pair : status.pairs) {
    PrintLine("{} -> {}: moved {} of {} in {} replicas{}{}", HideUnprintable(pair.source_path),
              HideUnprintable(pair.destination_path), FormatSize(pair.moved_bytes, /*human=*/true),
              FormatSize(pair.planned_bytes, /*human=*/true), pair.moved_replicas,
              pair.trouble.empty() ? "" : "; ", HideUnprintable(pair.trouble));
    errors += pair.errors;
  }
  PrintLine("Result: {}", balancer::PlanStateName(status.state));
  if (status.state != PlanState::kDone) return Fail(Code::kIo, "the plan was cancelled");
  if (errors > 0) return Fail(Code::kIo, "errors on the way: {}; see the DataNode's log", errors);
  return {};
}

}  // namespace

const Subcommand kDiskPlan = {
    .name = "-plan",
    .synopsis =
        "<node> [-out <dir>] [-thresholdPercentage <percent>] [-bandwidth <MiB/s>] "
        "[-maxerror <count>] [-v]",
    .help =
        "Works out what to move between the disks of a DataNode, and stores that in HDFS.\n"
        "<node> is a uuid, or a host name or address, with a port if the host has several.\n"
        "-out  The folder for the plan, in place of a new one in /system/diskbalancer.\n"
        "-thresholdPercentage  How many points a disk's use may differ from the node's; 10.\n"
        "-bandwidth  The most that is read from or written to each disk in a second; 10.\n"
        "-maxerror  How many errors a pair of disks may meet before it gives up; 5.\n"
        "-v  Also prints the steps.",
    .examples =
        "hdfs diskbalancer -plan worker7\n"
        "hdfs diskbalancer -plan worker7 -thresholdPercentage 2 -bandwidth 100 -v",
    .syntax = {.flags = "-v",
               .valued = "-out -thresholdPercentage -bandwidth -maxerror",
               .min_operands = 1,
               .max_operands = 1},
    .run = PlanDisks};

const Subcommand kDiskRun = {
    .name = "-run",
    .synopsis =
        "<node> [-thresholdPercentage <percent>] [-bandwidth <MiB/s>] [-maxerror <count>] [-v]",
    .help =
        "Levels the disks of a DataNode: plans, executes, and shows progress until the end.\n"
        "It takes the options of -plan, but stores no file. It fails if the moves met errors.",
    .examples =
        "hdfs diskbalancer -run worker7\n"
        "hdfs diskbalancer -run worker7 -bandwidth 200",
    .syntax = {.flags = "-v",
               .valued = "-thresholdPercentage -bandwidth -maxerror",
               .min_operands = 1,
               .max_operands = 1},
    .run = RunDisks};

}  // namespace weft::cli
