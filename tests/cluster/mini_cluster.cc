#include "cluster/mini_cluster.h"

#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <iostream>

#include "common/disk.h"
#include "common/host.h"
#include "hadoop/hdfs.pb.h"
#include "support/eventually.h"
#include "support/results.h"
#include "wire/ipc.h"

namespace weft::test {
namespace {

void PrintLogTails(const cli::LocalCluster& cluster) {
  constexpr std::size_t kTailBytes = 1500;
  for (const std::string& name : cluster.daemons()) {
    const std::string folder = cluster.HomeOf(name) + "/logs/";
    const auto files = LocalDisk().List(folder);
    if (!files || files->empty()) continue;
    if (const auto log = ReadWholeFile(LocalDisk(), folder + files->front())) {
      std::cerr << "--- " << name << '\n'
                << log->substr(log->size() - std::min(log->size(), kTailBytes));
    }
  }
}

}  // namespace

cli::SiteSettings ObserverReads(bool msync_first) {
  return {{"dfs.client.failover.proxy.provider.minicluster",
           "org.apache.hadoop.hdfs.server.namenode.ha.ObserverReadProxyProvider"},
          {"dfs.client.failover.observer.auto-msync-period.minicluster", msync_first ? "0" : "-1"}};
}

cli::SiteSettings FrequentPurges() {
  return {{"weft.namenode.flush.period", "1s"}, {"dfs.namenode.num.extra.edits.retained", "200"}};
}

Result<std::string> ReadFile(const FileSystem& fs, std::string_view path) {
  ASSIGN_OR_RETURN(const auto file, fs.Open(path));
  std::string contents(file->length(), '\0');
  ASSIGN_OR_RETURN(const std::size_t count, file->Read(AsMutableBytes(contents)));
  contents.resize(count);
  return contents;
}

MiniCluster::MiniCluster(const cli::MiniClusterShape& shape, Links links)
    : cluster_(Must(cli::LocalCluster::Create(directory_.path(), shape))),
      network_(links == Links::kRelayed ? std::make_unique<Network>(cluster_) : nullptr),
      fs_(Connect()) {
  try {
    Start(daemons());
  } catch (...) {
    TearDown(true);
    throw;
  }
}

MiniCluster::~MiniCluster() {
  TearDown(testing::Test::HasFailure() || std::uncaught_exceptions() > 0);
}

void MiniCluster::TearDown(bool failed) const {
  if (failed) PrintLogTails(cluster_);
  EXPECT_OK(cluster_.Kill(daemons()));
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  if (const auto shelf = EnvironmentVariable("WEFT_FAILED_CLUSTERS"); shelf && failed) {
    const std::filesystem::path original = directory_.path();
    const std::filesystem::path copy = *shelf / original.filename();
    std::error_code failure;
    std::filesystem::copy(original, copy, std::filesystem::copy_options::recursive, failure);
    std::cerr << "Copying the cluster to " << copy << ": " << failure.message() << '\n';
  }
}

FileSystem MiniCluster::Connect(const Settings& settings, const std::string& user) const {
  Config config = Must(Config::Load(cluster_.conf_directory()));
  for (const auto& [key, value] : settings) Must(config.Set(key, value));
  return Must(FileSystem::Connect(config, {.user = user}));
}

void MiniCluster::Kill(const Names& names) const {
  std::vector<pid_t> children;
  for (const std::string& name : names) {
    if (const auto pid = cluster_.Pid(name)) children.push_back(*pid);
  }
  Must(cluster_.Kill(names));
  for (const pid_t child : children) waitpid(child, nullptr, 0);
}

void MiniCluster::Stop(const Names& names) const { Must(cluster_.Stop(names)); }

void MiniCluster::Start(const Names& names) const {
  Launch(names);
  Must(cluster_.AwaitReady());
}

void MiniCluster::Launch(const Names& names) const { Must(cluster_.Start(names)); }

void MiniCluster::Wipe(const Names& names) const {
  Kill(names);
  for (const std::string& name : names) {
    for (const std::string& entry : Must(LocalDisk().List(HomeOf(name)))) {
      if (entry == "conf" || entry == "logs" || entry == "pid") continue;
      Must(LocalDisk().Remove(fmt::format("{}/{}", HomeOf(name), entry)));
    }
  }
}

std::string MiniCluster::AddJournalNode() {
  std::string name = fmt::format("jn{}", DaemonsOf("jn").size());
  Must(cli::LayOutJournalNode(directory_.path(), name));
  cluster_ = Must(cli::LocalCluster::Open(directory_.path()));
  Launch({name});
  return name;
}

void MiniCluster::Configure(const std::string& name, const Settings& settings) const {
  Must(cli::AmendSiteFiles(HomeOf(name) + "/conf", settings));
}

void MiniCluster::SetRacks(const Settings& racks) const {
  std::string table;
  Names moved;
  for (const auto& [name, rack] : racks) {
    table += fmt::format("{} {}\n", name, rack);
    // All share one IP address, so the table goes by their names.
    Configure(name, {{"dfs.datanode.hostname", name}});
    moved.push_back(name);
  }
  Must(ReplaceFile(LocalDisk(), directory_ / "racks", table));
  RefreshNodes({{"net.topology.node.switch.mapping.impl", "org.apache.hadoop.net.TableMapping"},
                {"net.topology.table.file.name", directory_ / "racks"}});
  Stop(moved);
  Start(moved);
}

void MiniCluster::SetAdminStates(const Settings& states) const {
  std::string hosts;
  for (const auto& [name, state] : states) {
    const Address address = Must(cluster_.EndpointOf(name));
    hosts += fmt::format(R"({{"hostName": "{}", "port": {}, "adminState": "{}"}}{})", address.host,
                         address.port, state, '\n');
  }
  Must(ReplaceFile(LocalDisk(), directory_ / "hosts.json", hosts));
  RefreshNodes({{"dfs.namenode.hosts.provider.classname",
                 "org.apache.hadoop.hdfs.server.blockmanagement.CombinedHostFileManager"},
                {"dfs.hosts", directory_ / "hosts.json"}});
}

void MiniCluster::RefreshNodes(const Settings& settings) const {
  for (const std::string& name : DaemonsOf("nn")) {
    Configure(name, settings);
    if (!Runs(name)) continue;
    hadoop::Empty nothing;
    Must(cluster_.Call(name, wire::kClientProtocol, "refreshNodes", hadoop::Empty(), nothing,
                       std::chrono::seconds(60)));
  }
}

AdminState MiniCluster::AdminStateOf(const std::string& name) const {
  const std::string address = AddressOf(name);
  for (const DataNodeReport& node : Must(fs_.admin().ListDataNodes(DataNodeFilter::kAll))) {
    if (node.address == address) return node.state;
  }
  throw std::runtime_error(fmt::format("the NameNode does not report {}", name));
}

std::string MiniCluster::Active(const Names& among) const {
  const Names candidates = among.empty() ? DaemonsOf("nn") : among;
  auto active = candidates.end();
  const bool found = Eventually([&] {
    active = std::ranges::find_if(candidates, [this](const std::string& name) {
      const auto state = StateOf(name);
      return state && state->role() == proto::HaState::ACTIVE;
    });
    return active != candidates.end();
  });
  if (found) return *active;
  throw std::runtime_error(fmt::format("none of {} became active", fmt::join(candidates, ", ")));
}

MiniCluster::Names MiniCluster::NameNodesBut(const std::string& name) const {
  Names others = DaemonsOf("nn");
  std::erase(others, name);
  return others;
}

void MiniCluster::Signal(const std::string& name, int signal) const {
  EXPECT_EQ(kill(cluster_.Pid(name).value(), signal), 0);
}

std::string MiniCluster::AddressOf(const std::string& name) const {
  return Must(cluster_.AddressOf(name));
}

std::string MiniCluster::DataNodeAt(std::string_view address) const {
  for (const std::string& name : daemons()) {
    if (AddressOf(name) == address) return name;
  }
  throw std::runtime_error(fmt::format("no DataNode is at {}", address));
}

void MiniCluster::WriteFile(std::string_view path, std::string_view contents,
                            const CreateOptions& options) const {
  const auto file = Must(fs_.Create(path, options));
  Must(file->Write(contents));
  Must(file->Close());
}

Result<std::string> MiniCluster::ReadFile(std::string_view path) const {
  return test::ReadFile(fs_, path);
}

}  // namespace weft::test
