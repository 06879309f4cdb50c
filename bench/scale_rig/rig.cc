#include "rig.h"

#include <atomic>
#include <future>
#include <thread>

#include "daemon/memory.h"

namespace weft::bench {
namespace {

using std::chrono::milliseconds;

constexpr int kSimulatedNodes = 12;
constexpr std::chrono::minutes kScalePatience{30};

}  // namespace

double SecondsSince(Instant start) {
  return std::chrono::duration<double>(SystemClock().Now() - start).count();
}

void PrintFigure(std::string_view name, double figure) {
  fmt::print("{} {:.6g}\n", name, figure);
  std::fflush(stdout);
}

Result<void> Retry(Duration pause, Duration patience, const Phase& attempt) {
  const Instant deadline = SystemClock().Now() + patience;
  while (true) {
    Result<void> outcome = attempt();
    if (outcome || SystemClock().Now() > deadline) return outcome;
    std::this_thread::sleep_for(pause);
  }
}

Result<void> AwaitThat(std::string_view what, const std::function<bool()>& holds) {
  return Retry(milliseconds(20), kScalePatience, [&]() -> Result<void> {
    if (holds()) return {};
    return Fail(Code::kTimeout, "waited in vain until {}", what);
  });
}

Result<void> Together(const std::vector<Phase>& phases) {
  std::vector<std::future<Result<void>>> running;
  running.reserve(phases.size());
  for (const Phase& phase : phases) running.push_back(std::async(std::launch::async, phase));
  for (auto& outcome : running) RETURN_IF_ERROR(outcome.get());
  return {};
}

Result<void> ScaleRig::With(const std::string& directory, const std::string& budget,
                            const std::function<Result<void>(const ScaleRig&)>& use) {
  const std::string home = directory + "/cluster";
  ASSIGN_OR_RETURN(const cli::LocalCluster cluster,
                   cli::LocalCluster::Exists(home)
                       ? cli::LocalCluster::Open(home)
                       : cli::LocalCluster::Create(home, {.datanodes = 0}));
  RETURN_IF_ERROR(cluster.Kill(cluster.daemons()));
  RETURN_IF_ERROR(cli::AmendSiteFiles(cluster.HomeOf("nn0") + "/conf",
                                      {{std::string(kMemoryBudgetKey), budget}}));
  ASSIGN_OR_RETURN(const Address address, cluster.EndpointOf("nn0"));
  ASSIGN_OR_RETURN(const auto ledger, Ledger::Open(directory + "/ledger"));
  SimulatedNodes nodes;
  for (int i = 0; i < kSimulatedNodes; ++i) {
    nodes[SimulatedNode::UuidOf(i)] = SimulatedNode::Start(i, address, *ledger);
  }
  const ScaleRig rig(cluster, address, *ledger, nodes);
  Result<void> outcome = rig.Start();
  if (outcome) outcome = use(rig);
  nodes.clear();
  RETURN_IF_ERROR(cluster.Stop(cluster.daemons()));
  return outcome;
}

// With fewer nodes, blocks would get fewer replicas.
Result<void> ScaleRig::Start() const {
  RETURN_IF_ERROR(cluster_.Start(cluster_.daemons()));
  return Retry(milliseconds(20), std::chrono::minutes(2), [this]() -> Result<void> {
    ASSIGN_OR_RETURN(const int live, NewClient().LiveNodes());
    if (live == kSimulatedNodes) return {};
    return Fail(Code::kTimeout, "{} of {} DataNodes have registered", live, kSimulatedNodes);
  });
}

Result<void> ScaleRig::ForFiles(PathCall call, std::string_view root, std::uint64_t first,
                                std::uint64_t end) const {
  std::atomic<std::uint64_t> next = first;
  const Phase caller = [&]() -> Result<void> {
    Workload client = NewClient();
    for (std::uint64_t from = 0; (from = next.fetch_add(kCallsTogether)) < end;) {
      std::vector<std::string> paths;
      for (std::uint64_t file = from; file < std::min(from + kCallsTogether, end); ++file) {
        paths.push_back(ScalePath(root, file));
      }
      RETURN_IF_ERROR((client.*call)(paths));
    }
    return {};
  };
  return Together(std::vector(kScaleClients, caller));
}

Result<pid_t> ScaleRig::NameNodePid() const {
  if (const std::optional<pid_t> pid = cluster_.Pid("nn0")) return *pid;
  return Fail(Code::kUnreachable, "the NameNode has ended");
}

Result<Duration> ScaleRig::NameNodeCpu() const {
  ASSIGN_OR_RETURN(const pid_t pid, NameNodePid());
  clockid_t cpu{};
  if (const int failure = clock_getcpuclockid(pid, &cpu)) {
    return SystemError(failure, "finding the NameNode's CPU clock");
  }
  timespec time{};
  clock_gettime(cpu, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

Result<void> ScaleRig::AwaitQuiet() const {
  constexpr milliseconds kWindow{500};
  constexpr milliseconds kQuietCpu{15};
  RETURN_IF_ERROR(NameNodeCpu());
  return AwaitThat("the NameNode is idle", [&] {
    const Result<Duration> before = NameNodeCpu();
    std::this_thread::sleep_for(kWindow);
    const Result<Duration> after = NameNodeCpu();
    return !before || !after || *after - *before < kQuietCpu;
  });
}

}  // namespace weft::bench
