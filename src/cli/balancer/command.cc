#include "cli/balancer/command.h"

#include <algorithm>

#include "balancer/cluster/host_set.h"
#include "cli/balancer/interruption.h"
#include "cli/balancer/round.h"
#include "cli/commands.h"
#include "cli/dfsadmin/name_node_calls.h"
#include "wire/socket_address.h"

namespace weft::cli {
namespace {

// As Java prints a double.
std::string DescribeBalancingTime(Duration took) {
  using namespace std::chrono_literals;
  const auto whole = std::chrono::floor<std::chrono::milliseconds>(took);
  const auto in = [whole](std::chrono::duration<double> unit, std::string_view name) {
    const std::string number = fmt::format("{}", whole / unit);
    return fmt::format("{}{} {}", number, number.find('.') == std::string::npos ? ".0" : "", name);
  };
  if (whole < 1s) return fmt::format("{}.0 milliseconds", whole.count());
  if (whole < 1min) return in(1s, "seconds");
  return whole < 1h ? in(1min, "minutes") : in(1h, "hours");
}

bool NamesAnyNode(const proto::ChosenHost& host, const hadoop::DatanodeStorageReports& reports) {
  balancer::HostSet set;
  set.Add({.host = host.name(), .port = static_cast<std::uint16_t>(host.port())});
  return std::ranges::any_of(reports.nodes(), [&set](const auto& node) {
    const hadoop::DatanodeId& id = node.info().id();
    return set.Has(id.ip_addr(), id.host_name(), id.xfer_port());
  });
}

// The NameNode knows a DataNode only by its address and by the name that it gives itself.
Result<void> AddHostAddresses(Shell& shell, proto::BalancingTerms& terms) {
  std::optional<hadoop::DatanodeStorageReports> reports;
  for (proto::NodeChoice* choice :
       {terms.mutable_nodes(), terms.mutable_sources(), terms.mutable_targets()}) {
    auto& hosts = choice->only().empty() ? *choice->mutable_excepted() : *choice->mutable_only();
    if (!hosts.empty() && !reports) {
      ASSIGN_OR_RETURN(reports, FetchStorageReports(shell));
    }
    for (int i = 0, listed = hosts.size(); i < listed; ++i) {
      if (NamesAnyNode(hosts[i], *reports)) continue;
      proto::ChosenHost alias = hosts[i];
      if (const auto resolved = wire::Resolve({.host = alias.name()})) {
        alias.set_name(resolved->Numeric().host);
        *hosts.Add() = alias;
      }
      if (NamesAnyNode(alias, *reports)) continue;
      Warn(fmt::format("balancer: no live DataNode is {}{}", hosts[i].name(),
                       alias.port() == 0 ? "" : fmt::format(":{}", alias.port())));
    }
  }
  return {};
}

Result<BalancerEnding> BalanceOnce(Shell& shell, BalancerSettings settings,
                                   const std::function<void()>& on_granted) {
  ASSIGN_OR_RETURN(const Location root, shell.Locate("/"));
  if (!settings.block_pools.empty()) {
    ASSIGN_OR_RETURN(const ActiveNameNode active, root.fs->admin().FindActive());
    if (std::ranges::count(settings.block_pools, active.pool_id) == 0) {
      return BalancerEnding{.message = fmt::format("Skipping blockpool {}.", active.pool_id)};
    }
  }
  RETURN_IF_ERROR(AddHostAddresses(shell, settings.terms));
  ASSIGN_OR_RETURN(const auto name_node, NameNodeOf(shell, root));
  return RunBalancerRound(*name_node, root.fs->uri(), settings, on_granted);
}

BalancerEnding EndingOf(Result<BalancerEnding> outcome) {
  if (outcome) return *std::move(outcome);
  Warn("balancer: " + outcome.error().message());
  return {BalancerExit::kFailed, "The balancer has failed."};
}

BalancerExit BalanceUntilDone(Shell& shell, const BalancerSettings& settings,
                              const BalancerStartListener& on_start) {
  std::int64_t failures = 0;
  while (true) {
    const Result<BalancerEnding> outcome = BalanceOnce(shell, settings, [&] { on_start({}); });
    const BalancerEnding ending = EndingOf(outcome);
    failures = outcome ? 0 : failures + 1;
    const bool denied = !outcome && outcome.error().code() == Code::kPermissionDenied;
    if (!settings.as_service || denied || failures > settings.service_retries || WasInterrupted()) {
      const Error cause = outcome ? Error(Code::kIo, ending.message) : outcome.error();
      on_start(ending.exit == BalancerExit::kLevel ? Result<void>() : cause);
      PrintLine("{} Exiting...", ending.message);
      return ending.exit;
    }
    on_start({});
    PrintLine("{} The next round is in {}.", ending.message,
              DescribeBalancingTime(settings.service_interval));
    FlushOutput();
    PauseUnlessInterrupted(settings.service_interval);
    if (WasInterrupted()) return BalancerExit::kInterrupted;
  }
}

}  // namespace

int RunBalancer(const Config& config, Arguments arguments, const BalancerStartListener& on_start) {
  Shell shell(config, kBalancerPage.name, kExitMinusOne);
  const Result<BalancerSettings> settings = BalancerSettings::From(config, arguments);
  if (!settings) {
    on_start(settings.error());
    shell.Report(settings.error());
    PrintToStderr(fmt::format("Usage: hdfs {}\n", Synopsis(kBalancerPage)));
    return shell.exit_code();
  }
  CatchInterruptions();
  const Instant began = SystemClock().Now();
  const BalancerExit exit = BalanceUntilDone(shell, *settings, on_start);
  PrintLine("{:<24} Balancing took {}", BalancerTimeStamp(),
            DescribeBalancingTime(SystemClock().Now() - began));
  FlushOutput();
  return static_cast<int>(exit);
}

const Subcommand kBalancerPage = {
    .name = "balancer",
    .synopsis = "[<option> ...]",
    .help =
        "Move blocks between DataNodes until each is about as full as the mean. <hosts> is a list\n"
        "of host or host:port with commas between, or -f and a file of them.\n"
        "-threshold <percent>        How far from the mean is near enough; 10 by default.\n"
        "-policy datanode|blockpool  Count all that fills a disk, the default, or only blocks.\n"
        "-include <hosts>            Balance only these.\n"
        "-exclude <hosts>            Balance all but these.\n"
        "-source <hosts>             Take only from these.\n"
        "-excludeSource <hosts>      Take nothing from these.\n"
        "-target <hosts>             Give only to these.\n"
        "-excludeTarget <hosts>      Give nothing to these.\n"
        "-blockpools <ids>           Do nothing unless the cluster's block pool is among them.\n"
        "-idleiterations <n>         Give up after so many without a move; 5, or -1 for never.\n"
        "-limitOverUtilizedNum <n>   Drain only so many overfull DataNodes at a time.\n"
        "-hotBlockTimeInterval <ms>  Move blocks of files that were used so lately last.\n"
        "-sortTopNodes               Drain the fullest first, as is done anyway.\n"
        "-runDuringUpgrade           Run though a rolling upgrade is not finalized.\n"
        "-asService                  Run again after each dfs.balancer.service.interval.",
    .examples =
        "hdfs balancer -threshold 5\n"
        "hdfs balancer -source worker1,worker2\n"
        "hdfs --daemon start balancer -asService",
    .syntax = {.flags = "-sortTopNodes -runDuringUpgrade -asService",
               .valued = "-threshold -policy -include -exclude -source -excludeSource -target "
                         "-excludeTarget -blockpools -idleiterations -limitOverUtilizedNum "
                         "-hotBlockTimeInterval",
               .max_operands = 0},
};

}  // namespace weft::cli
