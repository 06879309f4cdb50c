#include "cli/storagepolicies/storagepolicies.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "common/text.h"
#include "hadoop/hdfs.pb.h"
#include "weft/storage_policies.h"

namespace weft::cli {
namespace {

constexpr Syntax kStoragePathOnly = {.valued = "-path", .required = "-path", .max_operands = 0};

std::string ListOfStorageTypes(const std::vector<StorageType>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const StorageType type : types) {
    names.push_back(hadoop::StorageType_Name(static_cast<hadoop::StorageType>(type)));
  }
  return fmt::format("[{}]", fmt::join(names, ", "));
}

std::string DescribeStoragePolicy(const StoragePolicyInfo& policy) {
  return fmt::format(
      "BlockStoragePolicy{{{}:{}, storageTypes={}, creationFallbacks={}, replicationFallbacks={}}}",
      Printable(policy.name), policy.id, ListOfStorageTypes(policy.types),
      ListOfStorageTypes(policy.creation_fallbacks),
      ListOfStorageTypes(policy.replication_fallbacks));
}

Result<void> RunListStoragePolicies(Shell& shell, const Options& /*options*/) {
  ASSIGN_OR_RETURN(const Location root, shell.Locate("/"));
  ASSIGN_OR_RETURN(const auto policies, StoragePolicies(*root.fs).List());
  PrintLine("Block Storage Policies:");
  for (const StoragePolicyInfo& policy : policies) PrintLine("\t{}", DescribeStoragePolicy(policy));
  return {};
}

// Only the status tells a path without a policy from one that has the default.
Result<void> RunGetStoragePolicy(Shell& shell, const Options& options) {
  const std::string path = options.Value("-path");
  ASSIGN_OR_RETURN(const Location location, shell.Locate(path));
  const Result<FileStatus> status = location.fs->Stat(location.path);
  if (!status && status.error().code() == Code::kNotFound) {
    return Fail(Code::kNotFound, "File/Directory does not exist: {}", path);
  }
  RETURN_IF_ERROR(status);
  const std::uint8_t id = status->storage_policy_id;
  if (id == 0) {
    PrintLine("The storage policy of {} is unspecified", path);
    return {};
  }
  ASSIGN_OR_RETURN(const auto policies, StoragePolicies(*location.fs).List());
  const auto policy = std::ranges::find(policies, id, &StoragePolicyInfo::id);
  if (policy == policies.end()) {
    return Fail(Code::kProtocol, "{} has storage policy {}, which the NameNode does not list", path,
                id);
  }
  PrintLine("The storage policy of {}:\n{}", path, DescribeStoragePolicy(*policy));
  return {};
}

Result<void> RunSetStoragePolicy(Shell& shell, const Options& options) {
  const std::string path = options.Value("-path");
  const std::string name = options.Value("-policy");
  ASSIGN_OR_RETURN(const Location location, shell.Locate(path));
  RETURN_IF_ERROR(StoragePolicies(*location.fs).Set(location.path, name));
  PrintLine("Set storage policy {} on {}", name, path);
  return {};
}

Result<void> RunUnsetStoragePolicy(Shell& shell, const Options& options) {
  const std::string path = options.Value("-path");
  ASSIGN_OR_RETURN(const Location location, shell.Locate(path));
  RETURN_IF_ERROR(StoragePolicies(*location.fs).Unset(location.path));
  PrintLine("Unset storage policy from {}", path);
  return {};
}

Result<void> RunSatisfyStoragePolicy(Shell& shell, const Options& options) {
  const std::string path = options.Value("-path");
  ASSIGN_OR_RETURN(const Location location, shell.Locate(path));
  RETURN_IF_ERROR(StoragePolicies(*location.fs).Satisfy(location.path));
  PrintLine("Scheduled blocks to move based on the current storage policy on {}", path);
  return {};
}

const Subcommand kListStoragePolicies = {
    .name = "-listPolicies",
    .help = "Prints each policy with the types of disk that it gives a block's replicas.",
    .examples = "hdfs storagepolicies -listPolicies",
    .syntax = {.max_operands = 0},
    .run = RunListStoragePolicies,
};

const Subcommand kSetStoragePolicy = {
    .name = "-setStoragePolicy",
    .synopsis = "-path <path> -policy <policy>",
    .help =
        "Sets the policy of a file, or of a directory and all below it that has none. Blocks that\n"
        "exist stay where they are until -satisfyStoragePolicy or hdfs mover.",
    .examples = "hdfs storagepolicies -setStoragePolicy -path /logs/2025 -policy COLD",
    .syntax = {.valued = "-path -policy", .required = "-path -policy", .max_operands = 0},
    .run = RunSetStoragePolicy,
};

const Subcommand kGetStoragePolicy = {
    .name = "-getStoragePolicy",
    .synopsis = "-path <path>",
    .help = "Prints the policy that a path has or inherits.",
    .examples = "hdfs storagepolicies -getStoragePolicy -path /logs/2025",
    .syntax = kStoragePathOnly,
    .run = RunGetStoragePolicy,
};

const Subcommand kUnsetStoragePolicy = {
    .name = "-unsetStoragePolicy",
    .synopsis = "-path <path>",
    .help = "Removes a path's own policy, so that it follows its parent's again.",
    .examples = "hdfs storagepolicies -unsetStoragePolicy -path /logs/2025",
    .syntax = kStoragePathOnly,
    .run = RunUnsetStoragePolicy,
};

const Subcommand kSatisfyStoragePolicy = {
    .name = "-satisfyStoragePolicy",
    .synopsis = "-path <path>",
    .help =
        "Has the NameNode move the blocks at and below a path to match their policies, in the\n"
        "background.",
    .examples = "hdfs storagepolicies -satisfyStoragePolicy -path /logs/2025",
    .syntax = kStoragePathOnly,
    .run = RunSatisfyStoragePolicy,
};

constexpr std::array kStoragePolicySubcommands = {&kListStoragePolicies, &kSetStoragePolicy,
                                                  &kGetStoragePolicy, &kUnsetStoragePolicy,
                                                  &kSatisfyStoragePolicy};

}  // namespace

const Tool kStoragePoliciesTool = {.name = "storagepolicies",
                                   .subcommands = kStoragePolicySubcommands,
                                   .usage_exit_code = 1,
                                   .failure_exit_code = 2};

int RunStoragePolicies(const Config& config, Arguments arguments) {
  return RunTool(kStoragePoliciesTool, config, arguments);
}

}  // namespace weft::cli
