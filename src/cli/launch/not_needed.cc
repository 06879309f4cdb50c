#include "cli/launch/not_needed.h"

#include <array>

#include "cli/launch/daemon_control.h"
#include "cli/shell/shell.h"

namespace weft::cli {
namespace {

constexpr auto kDaemonsNotNeeded = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"secondarynamenode",
     "Each NameNode keeps its own namespace on disk and up to date, so there is no edit log to\n"
     "merge into an image. For backups, run `hdfs dfsadmin -fetchImage DIR` regularly, and\n"
     "restore one with `hdfs namenode -importCheckpoint`."},
    {"zkfc",
     "The JournalNodes elect the active NameNode and fence the others with a lease, so failover\n"
     "is automatic without ZooKeeper or fencing scripts. `hdfs haadmin` shows and changes roles."},
});

}  // namespace

std::optional<int> ExplainIfNotNeeded(const Invocation& invocation) {
  for (const auto& [name, reason] : kDaemonsNotNeeded) {
    if (name != invocation.command) continue;
    PrintLine("hdfs {} is not needed with Weft, and does nothing.\n{}", name, reason);
    return invocation.daemon_action == "status" ? kStatusStopped : 0;
  }
  return std::nullopt;
}

}  // namespace weft::cli
