#include "cluster/mini_cluster.h"

#include <sys/wait.h>

#include <csignal>
#include <iostream>

#include "common/disk.h"
#include "support/eventually.h"
#include "support/results.h"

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

void KillAndReap(const cli::LocalCluster& cluster) {
  EXPECT_OK(cluster.Kill(cluster.daemons()));
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
}

}  // namespace

MiniCluster::MiniCluster(const cli::MiniClusterShape& shape)
    : cluster_(Must(cli::LocalCluster::Create(directory_.path(), shape))), fs_(Connect()) {
  try {
    Start(daemons());
  } catch (...) {
    PrintLogTails(cluster_);
    KillAndReap(cluster_);
    throw;
  }
}

MiniCluster::~MiniCluster() {
  if (testing::Test::HasFailure() || std::uncaught_exceptions() > 0) PrintLogTails(cluster_);
  KillAndReap(cluster_);
}

FileSystem MiniCluster::Connect(const Settings& settings, const std::string& user) const {
  Config config = Must(Config::Load(cluster_.conf_directory()));
  for (const auto& [key, value] : settings) Must(config.Set(key, value));
  return Must(FileSystem::Connect(config, {.user = user}));
}

void MiniCluster::Kill(const Names& names) const { Must(cluster_.Kill(names)); }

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

Address MiniCluster::EndpointOf(const std::string& name) const {
  return Must(cluster_.EndpointOf(name));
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
  ASSIGN_OR_RETURN(const auto file, fs_.Open(path));
  std::string contents(file->length(), '\0');
  ASSIGN_OR_RETURN(const std::size_t count, file->Read(AsMutableBytes(contents)));
  contents.resize(count);
  return contents;
}

}  // namespace weft::test
