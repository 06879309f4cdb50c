// The subcommands that Hadoop has too.

#include <absl/strings/ascii.h>

#include "cli/haadmin/subcommands.h"
#include "cli/haadmin/targets.h"
#include "cli/shell/json.h"
#include "common/text.h"
#include "hadoop/ha_service.pb.h"
#include "wire/ha_protocols.h"

namespace weft::cli {
namespace {

constexpr Syntax kOneNameNode = {.min_operands = 1, .max_operands = 1};
/// Weft's journal fences every transition, so it needs none of them. Hadoop takes one dash or two.
constexpr std::string_view kForceFlags =
    "--forcemanual --forceactive --forcefence -forcemanual -forceactive -forcefence";
constexpr Syntax kOneTransition = {.flags = kForceFlags, .min_operands = 1, .max_operands = 1};

Result<std::string> RoleOf(const HaTarget& target) {
  ASSIGN_OR_RETURN(const hadoop::HaServiceState state, target.State());
  return absl::AsciiStrToLower(hadoop::HaServiceState_Name(state));
}

Result<void> RunGetServiceState(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const HaTarget target, HaTargetNamed(shell.config(), options.operands()[0]));
  ASSIGN_OR_RETURN(const std::string role, RoleOf(target));
  PrintLine("{}", role);
  return {};
}

Result<void> RunGetAllServiceState(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const std::vector<HaTarget> targets, AllHaTargets(shell.config()));
  json::array list;
  for (const HaTarget& target : targets) {
    const Result<std::string> role = RoleOf(target);
    if (options.Has("--json")) {
      list.push_back({{"id", target.entry.id},
                      {"address", target.entry.address.ToString()},
                      {"state", role ? *role : "unreachable"},
                      {"fault", role ? "" : role.error().message()}});
      continue;
    }
    PrintLine("{:<50} {:<10}", target.entry.address.ToString(),
              role ? *role : "Failed to connect: " + Printable(role.error().message()));
  }
  if (options.Has("--json")) PrintJson({{"namenodes", std::move(list)}});
  return {};
}

Result<void> RunCheckHealth(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const HaTarget target, HaTargetNamed(shell.config(), options.operands()[0]));
  hadoop::Empty nothing;
  const Result<void> health = target.Check("monitorHealth", nothing);
  return health ? health : health.error().While("Health check failed");
}

Result<void> RequestTransition(const HaTarget& target, std::string_view method) {
  hadoop::HaTransitionRequest request;
  request.mutable_origin()->set_source(hadoop::HaTransitionRequest::BY_USER);
  hadoop::Empty nothing;
  return target.Command(wire::kHaServiceProtocol, method, request, nothing);
}

/// Apache's NameNodes do not hand over to each other: one would simply be active as well.
Result<void> DemoteOthers(const Config& config, const HaTarget& successor, bool force) {
  hadoop::ServiceStatus status;
  RETURN_IF_ERROR(successor.Check("getServiceStatus", status));
  if (!force && status.state() != hadoop::ACTIVE && !status.ready_to_become_active()) {
    return Fail(Code::kSafeMode, "{} is not ready to become active: {}", successor.entry.id,
                status.not_ready_reason());
  }
  ASSIGN_OR_RETURN(const std::vector<HaTarget> targets, AllHaTargets(config));
  for (const HaTarget& other : targets) {
    if (other.entry.id == successor.entry.id) continue;
    const Result<hadoop::HaServiceState> state = other.State();
    if (!state && !force) {
      return state.error().While(other.entry.id + " may be active; if not, use --forceactive");
    }
    if (state && *state == hadoop::ACTIVE) {
      RETURN_IF_ERROR(RequestTransition(other, "transitionToStandby"));
    }
  }
  return {};
}

/// Of the last operand.
Result<void> RunTransitionToActive(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const HaTarget target, HaTargetNamed(shell.config(), options.operands().back()));
  proto::HaState state;
  const Result<void> is_weft =
      target.Command(wire::kWeftHaProtocol, "getState", CurrentHaRequest(), state);
  if (!is_weft) {
    const bool force = options.Has("--forceactive") || options.Has("-forceactive");
    RETURN_IF_ERROR(DemoteOthers(shell.config(), target, force));
  }
  return RequestTransition(target, "transitionToActive");
}

template <const Subcommand& kCommand>
Result<void> RunTransition(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const HaTarget target, HaTargetNamed(shell.config(), options.operands()[0]));
  // Each is named after its method.
  return RequestTransition(target, kCommand.name.substr(1));
}

Result<void> RunFailover(Shell& shell, const Options& options) {
  const std::string& from = options.operands()[0];
  const std::string& to = options.operands()[1];
  RETURN_IF_ERROR(HaTargetNamed(shell.config(), from));
  if (from == to) return Fail(Code::kInvalidArgument, "{} cannot fail over to itself", from);
  const Result<void> moved = RunTransitionToActive(shell, options);
  if (!moved) return moved.error().While("Failover failed");
  PrintLine("Failover from {} to {} successful", from, to);
  return {};
}

}  // namespace

const Subcommand kGetServiceState = {
    .name = "-getServiceState",
    .synopsis = "<serviceId>",
    .help = "Print the NameNode's role: active, standby, observer or initializing.",
    .examples = "hdfs haadmin -getServiceState nn1",
    .syntax = kOneNameNode,
    .run = RunGetServiceState,
};

const Subcommand kGetAllServiceState = {
    .name = "-getAllServiceState",
    .synopsis = "[--json]",
    .help = "Print each NameNode's address and role.",
    .examples =
        "hdfs haadmin -getAllServiceState\n"
        "hdfs haadmin -getAllServiceState --json",
    .syntax = {.flags = "--json", .max_operands = 0},
    .run = RunGetAllServiceState,
};

const Subcommand kCheckHealth = {
    .name = "-checkHealth",
    .synopsis = "<serviceId>",
    .help = "Fail, with the reason, if the NameNode could not serve as the active one.",
    .examples = "hdfs haadmin -checkHealth nn1",
    .syntax = kOneNameNode,
    .run = RunCheckHealth,
};

const Subcommand kFailover = {
    .name = "-failover",
    .synopsis = "<serviceId> <serviceId>",
    .help = "Make the second NameNode active in place of the first, or of whichever is active.",
    .examples = "hdfs haadmin -failover nn1 nn2",
    .syntax = {.flags = kForceFlags, .min_operands = 2, .max_operands = 2},
    .run = RunFailover,
};

const Subcommand kTransitionToActive = {
    .name = "-transitionToActive",
    .synopsis = "<serviceId>",
    .help = "Have the active NameNode hand over to this one, and return once it serves.",
    .examples = "hdfs haadmin -transitionToActive nn2",
    .syntax = kOneTransition,
    .run = RunTransitionToActive,
};

const Subcommand kTransitionToStandby = {
    .name = "-transitionToStandby",
    .synopsis = "<serviceId>",
    .help = "Make the NameNode a standby. With automatic failover, another becomes active.",
    .examples = "hdfs haadmin -transitionToStandby nn1",
    .syntax = kOneTransition,
    .run = RunTransition<kTransitionToStandby>,
};

const Subcommand kTransitionToObserver = {
    .name = "-transitionToObserver",
    .synopsis = "<serviceId>",
    .help = "Make a standby an observer, which serves reads and is never elected.",
    .examples = "hdfs haadmin -transitionToObserver nn3",
    .syntax = kOneTransition,
    .run = RunTransition<kTransitionToObserver>,
};

}  // namespace weft::cli
