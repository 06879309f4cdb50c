#include "cli/commands.h"

#include <algorithm>
#include <array>

#include "cli/balancer/command.h"
#include "cli/diskbalancer/diskbalancer.h"
#include "cli/help/completion.h"
#include "cli/minicluster/command.h"
#include "cli/mover/command.h"
#include "cli/snapshots/reports.h"
#include "cli/storagepolicies/storagepolicies.h"
#include "cli/unoffered/tools.h"

namespace weft::cli {
namespace {

template <int (*kRun)(const Config&, Arguments)>
int WithSiteFiles(const Invocation& invocation) {
  const Result<Config> config = invocation.LoadConfig();
  return config ? kRun(*config, invocation.arguments) : ReportFailure(config.error());
}

template <auto kRun>
int RunInForeground(const Config& config, Arguments arguments) {
  return kRun(config, arguments, [](const Result<void>& /*start*/) {});
}

template <const Subcommand& kPage>
int RunPage(const Config& config, Arguments arguments) {
  return RunPlainCommand(kPage, config, arguments);
}

template <const Tool& kTool>
int RunToolOf(const Config& config, Arguments arguments) {
  return RunTool(kTool, config, arguments);
}

template <const Subcommand& kPage>
int WithoutSiteFiles(const Invocation& invocation) {
  return RunPlainCommand(kPage, Config(), invocation.arguments);
}

}  // namespace

std::span<const Command> Commands() {
  using enum CommandKind;
  static constexpr auto kCommands = std::to_array<Command>({
      {.summary = "work with files", .tool = &kDfsTool, .run = WithSiteFiles<RunDfs>},
      {.summary = "manage erasure-coding policies", .tool = &kEcTool, .run = WithSiteFiles<RunEc>},
      {.summary = "report on the cluster, control safe mode and DataNodes, and make backups",
       .tool = &kDfsAdminTool,
       .run = WithSiteFiles<RunDfsAdmin>},
      {.summary = "see and change the roles of NameNodes, and the set of JournalNodes",
       .tool = &kHaAdminTool,
       .run = WithSiteFiles<RunHaAdmin>},
      {.summary = "level the disks within a DataNode",
       .tool = &kDiskBalancerTool,
       .run = WithSiteFiles<RunDiskBalancer>},
      {.summary = "list, set and satisfy storage policies",
       .tool = &kStoragePoliciesTool,
       .run = WithSiteFiles<RunStoragePolicies>},
      {.summary = "list the directories that may have snapshots",
       .page = &kLsSnapshottableDirPage,
       .run = WithSiteFiles<RunPage<kLsSnapshottableDirPage>>},
      {.summary = "list a directory's snapshots",
       .page = &kLsSnapshotPage,
       .run = WithSiteFiles<RunPage<kLsSnapshotPage>>},
      {.summary = "print what changed between two snapshots",
       .page = &kSnapshotDiffPage,
       .run = WithSiteFiles<RunPage<kSnapshotDiffPage>>},
      {.summary = "answer that there are no encryption zones",
       .tool = &kCryptoTool,
       .run = WithSiteFiles<RunToolOf<kCryptoTool>>},
      {.summary = "answer that there are no cache directives",
       .tool = &kCacheAdminTool,
       .run = WithSiteFiles<RunToolOf<kCacheAdminTool>>},
      {.summary = "check the health of files, and salvage corrupt ones",
       .page = &kFsckPage,
       .run = WithSiteFiles<RunFsck>},
      {.summary = "check the settings and the cluster, and say what to change",
       .kind = kInspector,
       .page = &kDoctorPage},
      {.summary = "verify a striped file's parity, or recover a file's lease",
       .tool = &kDebugTool,
       .run = WithSiteFiles<RunDebug>},
      {.summary = "print a setting, or the cluster's hosts",
       .kind = kInspector,
       .page = &kGetConfPage},
      {.summary = "print users' groups",
       .page = &kGroupsPage,
       .run = WithSiteFiles<RunPage<kGroupsPage>>},
      {.summary = "list every file in a backup of the namespace",
       .kind = kInspector,
       .page = &kOivPage},
      {.summary = "run a whole cluster in one directory",
       .page = &kMiniClusterPage,
       .run = RunMiniCluster},
      {.summary = "print a script that makes a shell complete these commands",
       .page = &kCompletionPage,
       .run = RunCompletion},
      {.summary = "write the man pages",
       .page = &kManPagesPage,
       .run = WithoutSiteFiles<kManPagesPage>},
      {.summary = "print the version",
       .page = &kVersionPage,
       .run = WithoutSiteFiles<kVersionPage>},
      {.summary = "keep the namespace", .kind = kDaemon, .page = &kNameNodePage},
      {.summary = "store blocks", .kind = kDaemon, .page = &kDataNodePage},
      {.summary = "store a copy of the NameNodes' journal",
       .kind = kDaemon,
       .page = &kJournalNodePage},
      {.summary = "even out how full the DataNodes are",
       .kind = kDaemon,
       .page = &kBalancerPage,
       .run = WithSiteFiles<RunInForeground<RunBalancer>>},
      {.summary = "move blocks to the disks that their policies ask for",
       .kind = kDaemon,
       .page = &kMoverPage,
       .run = WithSiteFiles<RunInForeground<RunMover>>},
  });
  return kCommands;
}

const Command* FindCommand(std::string_view name) {
  const auto found = std::ranges::find(Commands(), name, &Command::name);
  return found == Commands().end() ? nullptr : &*found;
}

}  // namespace weft::cli
