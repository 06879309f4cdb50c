#include "cli/minicluster/command.h"

#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>

#include "cli/minicluster/cluster.h"

namespace weft::cli {
namespace {

constexpr int kMaxMiniNameNodes = 5;
constexpr int kMaxMiniDataNodes = 100;
constexpr int kMaxMiniDisks = 24;
constexpr int kNotAllRunning = 3;

struct MiniClusterRequest {
  std::string action;
  std::vector<std::string> names;
  std::string directory = "minicluster";
  MiniClusterShape shape;
  std::vector<std::string> settings;
  bool shape_given = false;
};

Result<LocalCluster> OpenOrCreate(MiniClusterRequest& request) {
  if (request.action != "start" || LocalCluster::Exists(request.directory)) {
    if (request.shape_given) {
      return Fail(Code::kInvalidArgument,
                  "--namenodes, --datanodes, --journalnodes, --disks and --set shape a new cluster "
                  "only; leave "
                  "them out, or start one in another --dir");
    }
    return LocalCluster::Open(request.directory);
  }
  for (const std::string& text : request.settings) {
    ASSIGN_OR_RETURN(const auto setting, ParseSetting(text));
    request.shape.settings[setting.first] = setting.second;
  }
  return LocalCluster::Create(request.directory, request.shape);
}

Result<void> StartMiniCluster(const LocalCluster& cluster, LocalCluster::Names names) {
  std::vector<std::string> stopped;
  for (const std::string& name : cluster.daemons()) {
    if (!cluster.Pid(name)) stopped.push_back(name);
  }
  if (Result<void> started = cluster.Start(names); !started) {
    // Leave no half of a cluster behind.
    RETURN_IF_ERROR(cluster.Stop(stopped));
    return started;
  }
  RETURN_IF_ERROR(cluster.AwaitReady());
  // For `eval`, so quoted.
  fmt::print("export HADOOP_CONF_DIR='{}'\n",
             absl::StrReplaceAll(cluster.conf_directory(), {{"'", R"('\'')"}}));
  return {};
}

Result<int> ShowMiniCluster(const LocalCluster& cluster, LocalCluster::Names names) {
  int exit_code = 0;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const std::string address, cluster.AddressOf(name));
    const auto pid = cluster.Pid(name);
    fmt::print("{:<5} {:<8} {:>8}  {}\n", name, pid ? "running" : "stopped",
               pid ? std::to_string(*pid) : "-", address);
    if (!pid) exit_code = kNotAllRunning;
  }
  return exit_code;
}

Result<int> Perform(MiniClusterRequest& request) {
  ASSIGN_OR_RETURN(const LocalCluster cluster, OpenOrCreate(request));
  const auto& names = request.names.empty() ? cluster.daemons() : request.names;
  RETURN_IF_ERROR(cluster.CheckNames(names));
  if (request.action == "status") return ShowMiniCluster(cluster, names);
  if (request.action == "start") RETURN_IF_ERROR(StartMiniCluster(cluster, names));
  if (request.action == "stop") RETURN_IF_ERROR(cluster.Stop(names));
  if (request.action == "kill") RETURN_IF_ERROR(cluster.Kill(names));
  return 0;
}

}  // namespace

int RunMiniCluster(const Invocation& invocation) {
  if (!invocation.generic_options.empty()) {
    return ReportFailure(
        {Code::kInvalidArgument, "a minicluster takes settings by --set KEY=VALUE"});
  }
  MiniClusterRequest request;
  CLI::App app("", "hdfs minicluster");
  app.set_help_flag();
  app.add_option("action", request.action)
      ->required()
      ->check(CLI::IsMember({"start", "stop", "status", "kill"}));
  app.add_option("daemons", request.names);
  app.add_option("--dir", request.directory);
  CLI::App& shape = *app.add_option_group("For a new cluster");
  shape.add_option("--namenodes", request.shape.namenodes)->check(CLI::Range(1, kMaxMiniNameNodes));
  shape.add_option("--datanodes", request.shape.datanodes)->check(CLI::Range(0, kMaxMiniDataNodes));
  shape.add_option("--journalnodes", request.shape.journalnodes)
      ->check(CLI::IsMember({0, 1, 3, 5}));
  shape.add_option("--disks", request.shape.disks)->check(CLI::Range(1, kMaxMiniDisks));
  shape.add_option("--set", request.settings)->allow_extra_args(false);
  try {
    app.parse(std::vector(invocation.arguments.rbegin(), invocation.arguments.rend()));
  } catch (const CLI::ParseError& error) {
    return ReportFailure(
        Fail(Code::kInvalidArgument, "{}; see hdfs minicluster --help", error.what()));
  }
  request.shape_given = shape.count_all() > 0;
  if (request.shape.namenodes > 1 && shape.count("--journalnodes") == 0) {
    request.shape.journalnodes = 3;
  }
  const Result<int> exit_code = Perform(request);
  return exit_code ? *exit_code : ReportFailure(exit_code.error());
}

}  // namespace weft::cli
