#include "cli/minicluster/cluster.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <thread>

#include "cli/haadmin/targets.h"
#include "common/disk.h"
#include "common/host.h"
#include "common/site.h"
#include "weft/file_system.h"
#include "wire/ha_protocols.h"
#include "wire/ipc_client.h"

namespace weft::cli {
namespace {

struct Role {
  std::string_view prefix;
  std::string_view command;
  std::string_view address_key;
};

constexpr std::array<Role, 3> kRoles = {{{"nn", "namenode", "fs.defaultFS"},
                                         {"jn", "journalnode", "dfs.journalnode.rpc-address"},
                                         {"dn", "datanode", "dfs.datanode.address"}}};

const Role& RoleOf(std::string_view name) {
  const auto* role = std::ranges::find(kRoles, name.substr(0, 2), &Role::prefix);
  INVARIANT(role != kRoles.end(), "no daemon is named {}", name);
  return *role;
}

/// An error says what is still awaited.
Result<void> CheckReady(const Admin& admin, std::set<std::string> awaited, bool out_of_safe_mode) {
  ASSIGN_OR_RETURN(const auto live, admin.ListDataNodes(DataNodeFilter::kLive));
  for (const DataNodeReport& node : live) awaited.erase(node.address);
  if (!awaited.empty()) {
    return Fail(Code::kTimeout, "the DataNodes at {} have not registered",
                fmt::join(awaited, ", "));
  }
  if (!out_of_safe_mode) return {};
  ASSIGN_OR_RETURN(const bool safe_mode, admin.SafeMode(SafeModeAction::kGet));
  if (safe_mode) return Fail(Code::kSafeMode, "the NameNode is in safe mode");
  return {};
}

}  // namespace

bool LocalCluster::Exists(const std::string& directory) {
  std::error_code unknown;
  return std::filesystem::exists(directory + "/conf/core-site.xml", unknown) &&
         std::filesystem::exists(directory + "/nn0/conf", unknown);
}

Result<LocalCluster> LocalCluster::Create(const std::string& directory,
                                          const MiniClusterShape& shape) {
  ASSIGN_OR_RETURN(const std::string path, AbsoluteDirectory(directory));
  RETURN_IF_ERROR(LocalDisk().CreateDirectories(path));
  ASSIGN_OR_RETURN(const auto entries, LocalDisk().List(path));
  if (!entries.empty())
    return Fail(Code::kNotEmpty, "{} is not empty, and not a minicluster", path);
  RETURN_IF_ERROR(LayOutMiniCluster(path, shape));
  return Open(path);
}

Result<LocalCluster> LocalCluster::Open(const std::string& directory) {
  ASSIGN_OR_RETURN(std::string path, AbsoluteDirectory(directory));
  if (!Exists(path)) return Fail(Code::kNotFound, "{} holds no minicluster", path);
  ASSIGN_OR_RETURN(const auto entries, LocalDisk().List(path));
  std::vector<std::string> daemons;
  for (const Role& role : kRoles) {
    for (int i = 0;; ++i) {
      std::string name = fmt::format("{}{}", role.prefix, i);
      if (!std::ranges::binary_search(entries, name)) break;
      daemons.push_back(std::move(name));
    }
  }
  return LocalCluster(std::move(path), std::move(daemons));
}

DaemonFiles LocalCluster::FilesOf(const std::string& name) const {
  return {.role = std::string(RoleOf(name).command),
          // Not the user's name, or one user's `stop` would overlook another's daemons.
          .identity = "minicluster",
          .pid_directory = HomeOf(name) + "/pid",
          .log_directory = HomeOf(name) + "/logs"};
}

std::vector<DaemonFiles> LocalCluster::FilesOf(Names names) const {
  std::vector<DaemonFiles> files;
  for (const std::string& name : names) files.push_back(FilesOf(name));
  return files;
}

Result<void> LocalCluster::CheckNames(Names names) const {
  for (const std::string& name : names) {
    if (std::ranges::find(daemons_, name) == daemons_.end()) {
      return Fail(Code::kNotFound, "there is no daemon {}, only {}", name,
                  fmt::join(daemons_, " "));
    }
  }
  return {};
}

Result<StartingDaemon> LocalCluster::Spawn(const std::string& name,
                                           std::vector<std::string> arguments) const {
  const DaemonFiles files = FilesOf(name);
  return StartingDaemon::Spawn({.config_directory = HomeOf(name) + "/conf",
                                .command = files.role,
                                .arguments = std::move(arguments)},
                               files);
}

Result<void> LocalCluster::StartTogether(Names names) const {
  std::vector<StartingDaemon> starting;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(StartingDaemon daemon, Spawn(name, {}));
    starting.push_back(std::move(daemon));
  }
  Result<void> outcome;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Result<void> ready = starting[i].AwaitReady();
    if (outcome && !ready) outcome = ready.error().While(names[i]);
  }
  return outcome;
}

Result<void> LocalCluster::FormatIfNew() const {
  // Not judged by the name directory, whose loss must not be answered with an empty namespace.
  const std::string marker = directory_ + "/formatted";
  ASSIGN_OR_RETURN(const bool formatted, LocalDisk().Exists(marker));
  if (formatted) return {};
  ASSIGN_OR_RETURN(const StartingDaemon format, Spawn("nn0", {"-format"}));
  RETURN_IF_ERROR(format.AwaitReady());
  return ReplaceFile(LocalDisk(), marker, "");
}

Result<void> LocalCluster::Start(Names names) const {
  // In this order nobody finds the daemon that it needs absent, and waits to try again.
  for (const std::string_view prefix : {"jn", "nn", "dn"}) {
    std::vector<std::string> stopped = DaemonsOf(prefix);
    std::erase_if(stopped, [&](const std::string& name) {
      return std::ranges::count(names, name) == 0 || Pid(name);
    });
    if (prefix == "nn" && !stopped.empty()) RETURN_IF_ERROR(FormatIfNew());
    RETURN_IF_ERROR(StartTogether(stopped));
  }
  return {};
}

Result<void> LocalCluster::CheckCopied(Names namenodes) const {
  if (DaemonsOf("nn").size() == 1) return {};
  for (const std::string& name : namenodes) {
    ASSIGN_OR_RETURN(const proto::HaState state, StateOf(name));
    if (state.role() == proto::HaState::STARTING) {
      return Fail(Code::kTimeout, "{} has no namespace yet: {}", name, state.fault());
    }
  }
  return {};
}

Result<void> LocalCluster::AwaitReady() const {
  std::vector<std::string> namenodes;
  std::set<std::string> datanodes;
  bool all_run = true;
  for (const std::string& name : daemons_) {
    if (!Pid(name)) {
      all_run = false;
    } else if (name.starts_with("nn")) {
      namenodes.push_back(name);
    } else if (name.starts_with("dn")) {
      ASSIGN_OR_RETURN(std::string address, AddressOf(name));
      datanodes.insert(std::move(address));
    }
  }
  if (namenodes.empty()) return {};
  ASSIGN_OR_RETURN(const Config config, Config::Load(conf_directory()));
  ASSIGN_OR_RETURN(const FileSystem fs, FileSystem::Connect(config));
  const Instant deadline = SystemClock().Now() + std::chrono::seconds(60);
  while (true) {
    Result<void> ready = CheckCopied(namenodes);
    if (ready) ready = CheckReady(fs.admin(), datanodes, all_run);
    if (ready) return {};
    if (SystemClock().Now() > deadline) {
      return Fail(ready.error().code(), "{}; the logs are in {}/*/logs", ready.error().message(),
                  directory_);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

Result<void> LocalCluster::Stop(Names names) const {
  std::vector<DaemonFiles> files = FilesOf(names);
  // A stopping NameNode still needs its journal.
  const auto journal = std::ranges::partition(
      files, [](const DaemonFiles& daemon) { return daemon.role != "journalnode"; });
  RETURN_IF_ERROR(StopDaemons({files.begin(), journal.begin()}));
  return StopDaemons({journal.begin(), journal.end()});
}

Result<void> LocalCluster::Kill(Names names) const { return KillDaemons(FilesOf(names)); }

std::optional<pid_t> LocalCluster::Pid(const std::string& name) const {
  return RunningPid(FilesOf(name));
}

Result<std::string> LocalCluster::AddressOf(const std::string& name) const {
  ASSIGN_OR_RETURN(const Config config, Config::Load(HomeOf(name) + "/conf"));
  if (const auto nameservice = config.Find("dfs.nameservices");
      nameservice && name.starts_with("nn")) {
    return config.GetString(fmt::format("dfs.namenode.rpc-address.{}.{}", *nameservice, name), "");
  }
  return config.GetString(RoleOf(name).address_key, "");
}

Result<Address> LocalCluster::EndpointOf(const std::string& name) const {
  ASSIGN_OR_RETURN(const std::string address, AddressOf(name));
  return Address::Parse(address.substr(address.rfind('/') + 1), kNameNodePort);
}

Result<void> LocalCluster::Call(const std::string& name, std::string_view protocol,
                                std::string_view method,
                                const google::protobuf::MessageLite& request,
                                google::protobuf::MessageLite& response, Duration patience) const {
  ASSIGN_OR_RETURN(const Address server, EndpointOf(name));
  wire::IpcClient client({.server = server,
                          .protocol = std::string(protocol),
                          .user = SystemUserName(),
                          .connect_timeout = patience,
                          .call_timeout = patience});
  return client.Call(method, request, response);
}

Result<proto::HaState> LocalCluster::StateOf(const std::string& name) const {
  proto::HaState state;
  RETURN_IF_ERROR(Call(name, wire::kWeftHaProtocol, "getState", CurrentHaRequest(), state,
                       std::chrono::seconds(2)));
  return state;
}

std::vector<std::string> LocalCluster::DaemonsOf(std::string_view prefix) const {
  std::vector<std::string> names;
  std::ranges::copy_if(daemons_, std::back_inserter(names),
                       [prefix](const std::string& name) { return name.starts_with(prefix); });
  return names;
}

}  // namespace weft::cli
