#include <absl/strings/ascii.h>

#include "cli/ec/policy_file.h"
#include "cli/ec/subcommands.h"
#include "cli/files/local_store.h"
#include "cli/shell/json.h"

namespace weft::cli {
namespace {

constexpr Syntax kOnePolicy = {.valued = "-policy", .required = "-policy", .max_operands = 0};
constexpr int kExitUnsupportedSetup = 2;

std::string_view StateName(EcPolicyState state) {
  if (state == EcPolicyState::kRemoved) return "REMOVED";
  return state == EcPolicyState::kEnabled ? "ENABLED" : "DISABLED";
}

json::object PoliciesAsJson(const std::vector<EcPolicyInfo>& policies) {
  json::array list;
  for (const auto& [policy, state] : policies) {
    list.push_back({{"name", policy.name},
                    {"id", policy.id},
                    {"codec", policy.codec},
                    {"data_units", policy.data_units},
                    {"parity_units", policy.parity_units},
                    {"cell_bytes", policy.cell_bytes},
                    {"state", StateName(state)}});
  }
  return {{"policies", std::move(list)}};
}

Result<void> RunListPolicies(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Admin admin, shell.DefaultAdmin());
  ASSIGN_OR_RETURN(const auto policies, admin.ListEcPolicies());
  if (options.Has("--json")) {
    PrintJson(PoliciesAsJson(policies));
    return {};
  }
  PrintLine("Erasure Coding Policies:");
  for (const auto& [policy, state] : policies) {
    std::string extras;
    for (const auto& [key, value] : policy.extra_options) {
      extras += fmt::format(", {}={}", key, value);
    }
    PrintLine(
        "ErasureCodingPolicy=[Name={}, Schema=[ECSchema=[Codec={}, numDataUnits={}, "
        "numParityUnits={}{}]], CellSize={}, Id={}], State={}",
        policy.name, policy.codec, policy.data_units, policy.parity_units, extras,
        policy.cell_bytes, policy.id, StateName(state));
  }
  return {};
}

Result<void> RunAddPolicies(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const std::string path, LocalPath(options.Value("-policyFile")));
  ASSIGN_OR_RETURN(const std::vector<EcPolicy> policies, LoadPolicyFile(path));
  if (policies.empty()) {
    PrintLine("No EC policy parsed out from {}", path);
    return {};
  }
  ASSIGN_OR_RETURN(const Admin admin, shell.DefaultAdmin());
  ASSIGN_OR_RETURN(const auto outcomes, admin.AddEcPolicies(policies));
  // As in Hadoop, a refusal shows in the output but not in the exit code.
  for (const auto& [policy, refusal] : outcomes) {
    PrintLine("Add ErasureCodingPolicy {} {}", policy.name,
              refusal ? "failed and error message is " + *refusal : "succeed.");
  }
  return {};
}

Result<void> ChangeState(Shell& shell, const Options& options,
                         Result<void> (Admin::*change)(std::string_view) const,
                         std::string_view new_state) {
  const std::string name = options.Value("-policy");
  ASSIGN_OR_RETURN(const Admin admin, shell.DefaultAdmin());
  RETURN_IF_ERROR((admin.*change)(name));
  PrintLine("Erasure coding policy {} is {}", name, new_state);
  return {};
}

Result<void> RunRemovePolicy(Shell& shell, const Options& options) {
  return ChangeState(shell, options, &Admin::RemoveEcPolicy, "removed");
}

Result<void> RunDisablePolicy(Shell& shell, const Options& options) {
  return ChangeState(shell, options, &Admin::DisableEcPolicy, "disabled");
}

Result<void> RunEnablePolicy(Shell& shell, const Options& options) {
  RETURN_IF_ERROR(ChangeState(shell, options, &Admin::EnableEcPolicy, "enabled"));
  const std::string name = options.Value("-policy");
  ASSIGN_OR_RETURN(const Admin admin, shell.DefaultAdmin());
  ASSIGN_OR_RETURN(const EcTopologyVerdict verdict, admin.VerifyEcTopology({&name, 1}));
  if (!verdict.supported) {
    Warn(fmt::format("Warning: The cluster setup does not support EC policy {}. Reason: {}", name,
                     verdict.message));
  }
  return {};
}

Result<void> RunListCodecs(Shell& shell, const Options& /*options*/) {
  ASSIGN_OR_RETURN(const Admin admin, shell.DefaultAdmin());
  ASSIGN_OR_RETURN(const auto codecs, admin.ListEcCodecs());
  PrintLine("Erasure Coding Codecs: Codec [Coder List]");
  for (const auto& [codec, coders] : codecs) {
    PrintLine("\t{} [{}]", absl::AsciiStrToUpper(codec), absl::AsciiStrToUpper(coders));
  }
  return {};
}

Result<void> RunVerifyClusterSetup(Shell& shell, const Options& options) {
  if (options.Has("-policy") == options.operands().empty()) {
    return Fail(Code::kInvalidArgument, "Give -policy followed by names, or neither");
  }
  ASSIGN_OR_RETURN(const Admin admin, shell.DefaultAdmin());
  ASSIGN_OR_RETURN(const EcTopologyVerdict verdict, admin.VerifyEcTopology(options.operands()));
  PrintLine("{}", verdict.message);
  if (!verdict.supported) shell.set_exit_code(kExitUnsupportedSetup);
  return {};
}

}  // namespace

const Subcommand kListPolicies = {
    .name = "-listPolicies",
    .synopsis = "[--json]",
    .help = "Lists every policy, with its state.",
    .examples =
        "hdfs ec -listPolicies\n"
        "hdfs ec -listPolicies --json",
    .syntax = {.flags = "--json", .max_operands = 0},
    .run = RunListPolicies,
};

const Subcommand kAddPolicies = {
    .name = "-addPolicies",
    .synopsis = "-policyFile <file>",
    .help = "Adds the policies of a file such as conf/user_ec_policies.xml. They start disabled.",
    .examples = "hdfs ec -addPolicies -policyFile user_ec_policies.xml",
    .syntax = {.valued = "-policyFile", .required = "-policyFile", .max_operands = 0},
    .run = RunAddPolicies,
};

const Subcommand kRemovePolicy = {
    .name = "-removePolicy",
    .synopsis = "-policy <policy>",
    .help = "Removes a policy that was added. Files that use it stay readable.",
    .examples = "hdfs ec -removePolicy -policy RS-12-4-128k",
    .syntax = kOnePolicy,
    .run = RunRemovePolicy,
};

const Subcommand kEnablePolicy = {
    .name = "-enablePolicy",
    .synopsis = "-policy <policy>",
    .help = "Lets a policy be set on directories. Warns if the cluster is too small for it.",
    .examples = "hdfs ec -enablePolicy -policy RS-3-2-1024k",
    .syntax = kOnePolicy,
    .run = RunEnablePolicy,
};

const Subcommand kDisablePolicy = {
    .name = "-disablePolicy",
    .synopsis = "-policy <policy>",
    .help = "Keeps a policy from being set on directories. Files that use it stay readable.",
    .examples = "hdfs ec -disablePolicy -policy RS-6-3-1024k",
    .syntax = kOnePolicy,
    .run = RunDisablePolicy,
};

const Subcommand kListCodecs = {
    .name = "-listCodecs",
    .help = "Lists the codecs that a policy may use, each with its implementations.",
    .examples = "hdfs ec -listCodecs",
    .syntax = {.max_operands = 0},
    .run = RunListCodecs,
};

const Subcommand kVerifyClusterSetup = {
    .name = "-verifyClusterSetup",
    .synopsis = "[-policy <policy> ...]",
    .help =
        "Checks that there are DataNodes and racks enough for the policies, by default for all\n"
        "that are enabled. Exits with 2 if there are not.",
    .examples =
        "hdfs ec -verifyClusterSetup\n"
        "hdfs ec -verifyClusterSetup -policy RS-10-4-1024k",
    .syntax = {.flags = "-policy"},
    .run = RunVerifyClusterSetup,
    .failure_exit_code = kExitMinusOne,
};

}  // namespace weft::cli
