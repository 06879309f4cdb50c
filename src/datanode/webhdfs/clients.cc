#include "datanode/webhdfs/clients.h"

#include <algorithm>

#include "common/nameservice.h"

namespace weft::datanode {

Result<FileSystem> WebClients::For(const Purpose& purpose) {
  std::list<Kept> dropped;  // Outlasts the lock, since a client's end joins its threads.
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(kept_, purpose, &Kept::purpose);
  if (found == kept_.end()) {
    ASSIGN_OR_RETURN(FileSystem fs, Connect(purpose));
    kept_.push_front({purpose, std::move(fs)});
  } else {
    kept_.splice(kept_.begin(), kept_, found);
  }
  if (kept_.size() > kMaxKept) dropped.splice(dropped.end(), kept_, std::prev(kept_.end()));
  return kept_.front().fs;
}

void WebClients::Retire(const FileSystem& fs) {
  const std::scoped_lock lock(mutex_);
  kept_.remove_if([&fs](const Kept& kept) { return SessionOf(kept.fs) == SessionOf(fs); });
}

// Opens no connection yet.
Result<FileSystem> WebClients::Connect(const Purpose& purpose) const {
  const webhdfs::Identity& who = purpose.who;
  ASSIGN_OR_RETURN(const Nameservice own, LocalNameservice(config_));
  Config config = config_;
  RETURN_IF_ERROR(config.Set("fs.permissions.umask-mode", fmt::format("{:03o}", purpose.umask)));
  // An observer might not show what the same user has just done by way of another daemon.
  RETURN_IF_ERROR(config.Set("dfs.client.failover.proxy.provider." + own.name, ""));
  const std::string authority =
      own.name.empty() ? own.name_nodes.front().address.ToString() : own.name;
  return FileSystem::Connect(
      config, {.uri = "hdfs://" + authority, .user = who.user, .real_user = who.real_user});
}

}  // namespace weft::datanode
