#include "cli/ec/subcommands.h"
#include "ec/policy.h"

namespace weft::cli {
namespace {

constexpr Syntax kOnePath = {.valued = "-path", .required = "-path", .max_operands = 0};
constexpr int kExitConflictingOptions = 2;

// The change has been made, so a directory that cannot be listed only goes without the warning.
void WarnIfNotEmpty(const Location& directory, std::string_view change, std::string_view layout) {
  const Result<std::vector<FileStatus>> entries = directory.fs->List(directory.path);
  if (!entries || entries->empty()) return;
  PrintLine(
      "Warning: {} erasure coding policy on a non-empty directory will not automatically convert "
      "existing files to {}",
      change, layout);
}

Result<void> RunGetPolicy(Shell& shell, const Options& options) {
  const std::string path = options.Value("-path");
  ASSIGN_OR_RETURN(const Location location, shell.Locate(path));
  ASSIGN_OR_RETURN(const auto policy, location.fs->admin().GetEcPolicy(location.path));
  if (policy) {
    PrintLine("{}", policy->name);
  } else {
    PrintLine("The erasure coding policy of {} is unspecified", path);
  }
  return {};
}

Result<void> RunSetPolicy(Shell& shell, const Options& options) {
  if (options.Has("-replicate") && options.Has("-policy")) {
    shell.set_exit_code(kExitConflictingOptions);
    return Fail(Code::kInvalidArgument, "Give -policy or -replicate, not both");
  }
  const std::string path = options.Value("-path");
  const std::string name =
      options.Has("-replicate") ? ec::ReplicationPolicy().name : options.Value("-policy");
  ASSIGN_OR_RETURN(const Location location, shell.Locate(path));
  RETURN_IF_ERROR(location.fs->admin().SetEcPolicy(location.path, name));
  const std::string shown = (name.empty() ? "default" : name) + " erasure coding policy";
  PrintLine("Set {} on {}", shown, path);
  WarnIfNotEmpty(location, "setting", shown);
  return {};
}

Result<void> RunUnsetPolicy(Shell& shell, const Options& options) {
  const std::string path = options.Value("-path");
  ASSIGN_OR_RETURN(const Location location, shell.Locate(path));
  const Result<void> unset = location.fs->admin().UnsetEcPolicy(location.path);
  if (!unset && unset.error().code() == Code::kNoEcPolicySet) {
    return Fail(Code::kNoEcPolicySet,
                "{}; to override a parent's policy, use -setPolicy -replicate",
                unset.error().message());
  }
  RETURN_IF_ERROR(unset);
  PrintLine("Unset erasure coding policy from {}", path);
  WarnIfNotEmpty(location, "unsetting", "replicated data.");
  return {};
}

}  // namespace

const Subcommand kGetPolicy = {
    .name = "-getPolicy",
    .synopsis = "-path <path>",
    .help = "Prints the policy of a file, or the one that a directory gives to new files.",
    .examples = "hdfs ec -getPolicy -path /data",
    .syntax = kOnePath,
    .run = RunGetPolicy,
};

const Subcommand kSetPolicy = {
    .name = "-setPolicy",
    .synopsis = "-path <path> [-policy <policy>] [-replicate]",
    .help =
        "Sets the policy for files created below a directory from now on; without options, the\n"
        "cluster's default policy.\n"
        "-replicate  Store replicas here, whatever the parent's policy.",
    .examples =
        "hdfs ec -setPolicy -path /data -policy RS-6-3-1024k\n"
        "hdfs ec -setPolicy -path /data/logs -replicate",
    .syntax = {.flags = "-replicate",
               .valued = "-path -policy",
               .required = "-path",
               .max_operands = 0},
    .run = RunSetPolicy,
    .failure_exit_code = 3,
};

const Subcommand kUnsetPolicy = {
    .name = "-unsetPolicy",
    .synopsis = "-path <path>",
    .help = "Removes a directory's own policy, so that it follows its parent's again.",
    .examples = "hdfs ec -unsetPolicy -path /data/logs",
    .syntax = kOnePath,
    .run = RunUnsetPolicy,
};

}  // namespace weft::cli
