// -execute, -query and -cancel.
#include "cli/diskbalancer/diskbalancer.h"
#include "cli/diskbalancer/nodes.h"
#include "cli/shell/format.h"
#include "common/address.h"
#include "common/side_by_side.h"
#include "common/text_file.h"

namespace weft::cli {
namespace {

Result<std::string> ReadPlanText(Shell& shell, const std::string& name) {
  if (const Uri uri = Uri::Parse(name); uri.scheme == "file") return ReadTextFile(uri.path);
  ASSIGN_OR_RETURN(const Location place, shell.Locate(name));
  ASSIGN_OR_RETURN(const auto file, place.fs->Open(place.path));
  // One byte too many shows that it is too long.
  std::string text(std::min<std::uint64_t>(file->length(), balancer::kMaxPlanBytes + 1), '\0');
  ASSIGN_OR_RETURN(const std::size_t count, file->ReadAt(0, AsMutableBytes(text)));
  text.resize(count);
  return CleanText(std::move(text), name);
}

struct AddressedPlan {
  std::string address;
  balancer::SubmittedPlan plan;
};

Result<AddressedPlan> LoadPlan(Shell& shell, const std::string& name) {
  ASSIGN_OR_RETURN(const std::string json, ReadPlanText(shell, name));
  const Result<balancer::DiskPlan> plan = balancer::ParsePlan(json);
  if (!plan) return plan.error().While(name + " is no plan");
  if (plan->node_name.empty() || plan->ipc_port == 0) {
    return Fail(Code::kInvalidArgument, "{} is no plan: it lacks nodeName or port", name);
  }
  return AddressedPlan{.address = IpcAddressOf(plan->node_name, plan->ipc_port),
                       .plan = {.id = balancer::PlanIdOf(json), .json = json, .file = name}};
}

Result<void> ExecuteDiskPlan(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(AddressedPlan loaded, LoadPlan(shell, options.operands().front()));
  loaded.plan.forced = options.Has("-skipDateCheck");
  return SubmitPlanTo(loaded.address, loaded.plan);
}

Result<void> CancelDiskPlan(Shell& shell, const Options& options) {
  const std::string& plan = options.operands().front();
  if (options.Has("-node")) {
    ASSIGN_OR_RETURN(const auto address, IpcAddressFor(shell.config(), options.Value("-node")));
    return CancelPlanAt(address, plan);
  }
  ASSIGN_OR_RETURN(const AddressedPlan loaded, LoadPlan(shell, plan));
  return CancelPlanAt(loaded.address, loaded.plan.id);
}

Result<void> QueryDiskPlans(Shell& shell, const Options& options) {
  const std::string& list = options.operands().front();
  ASSIGN_OR_RETURN(const auto names, NodeNamesIn(list));
  std::vector<std::string> addresses;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(addresses.emplace_back(), IpcAddressFor(shell.config(), name));
  }
  std::vector<Result<balancer::PlanStatus>> answers(addresses.size(), balancer::PlanStatus());
  SideBySide(addresses.size(), [&](std::size_t i) { answers[i] = PlanStatusAt(addresses[i]); });

  PrintLine(
      "Get current status of the diskbalancer for DataNode(s). These DataNode(s) are parsed from "
      "'{}'.",
      list);
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    const Result<balancer::PlanStatus>& status = answers[i];
    if (!status) {
      shell.Report(status.error());
      continue;
    }
    PrintLine("DataNode: {}\nPlan File: {}\nPlan ID: {}\nResult: {}\n{}", addresses[i],
              HideUnprintable(status->plan_file), HideUnprintable(status->plan_id),
              balancer::PlanStateName(status->state),
              options.Has("-v") ? balancer::PairsJson(status->pairs) : "");
  }
  Print("\n");
  return {};
}

}  // namespace

const Subcommand kDiskExecute = {
    .name = "-execute",
    .synopsis = "<plan> [-skipDateCheck]",
    .help =
        "Hands a plan to its DataNode, and returns. <plan> is a file in HDFS, or a file:// URI.\n"
        "A plan that was cancelled goes on from where it was.\n"
        "-skipDateCheck  Even if it is too old, or the disks' sizes or use have changed.",
    .examples = "hdfs diskbalancer -execute /plans/worker7.plan.json",
    .syntax = {.flags = "-skipDateCheck", .min_operands = 1, .max_operands = 1},
    .run = ExecuteDiskPlan};

const Subcommand kDiskQuery = {.name = "-query",
                               .synopsis = "<host[:ipc_port]>,... [-v]",
                               .help =
                                   "Shows the state of each DataNode's latest plan.\n"
                                   "-v  Also the figures for each pair of disks, as JSON.",
                               .examples =
                                   "hdfs diskbalancer -query worker7\n"
                                   "hdfs diskbalancer -query worker7:9867,worker8:9867 -v",
                               .syntax = {.flags = "-v", .min_operands = 1, .max_operands = 1},
                               .run = QueryDiskPlans};

const Subcommand kDiskCancel = {
    .name = "-cancel",
    .synopsis = "<plan> | <planID> -node <host[:ipc_port]>",
    .help =
        "Stops a plan, given its file. What it has moved stays where it is.\n"
        "-node  The DataNode, when the plan is given by the id that -query shows.",
    .examples =
        "hdfs diskbalancer -cancel /plans/worker7.plan.json\n"
        "hdfs diskbalancer -cancel 3f786850e387550fdab836ed7e6dc881de23001b -node worker7",
    .syntax = {.valued = "-node", .min_operands = 1, .max_operands = 1},
    .run = CancelDiskPlan};

}  // namespace weft::cli
