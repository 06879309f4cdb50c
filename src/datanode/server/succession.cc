#include "datanode/server/succession.h"

#include "common/log.h"
#include "datanode/server/keeper.h"

namespace weft::datanode {

Result<void> Succession::Configure(const Config& config) {
  using std::chrono::seconds;
  ASSIGN_OR_RETURN(restart_patience_,
                   config.GetDuration("weft.datanode.restart.timeout", seconds(10), seconds(1)));
  ASSIGN_OR_RETURN(upgrade_patience_, config.GetDuration("dfs.client.datanode-restart.timeout",
                                                         seconds(30), seconds(1)));
  return {};
}

void Succession::Bequeath(const std::string& uuid) {
  // With the draining before it, this is within the time that `--daemon stop` allows.
  constexpr std::chrono::milliseconds kPausePatience(1500);
  if (patience() <= Duration::zero()) return;
  std::vector<PausedWrite> writes = handover_.Collect(kPausePatience);
  const std::size_t count = writes.size();
  if (count == 0) return;
  if (const Result<void> left = LeaveWithKeeper(uuid, std::move(writes), patience()); !left) {
    LogWarning("Writers cannot wait for a restart: {}", left.error().message());
    return;
  }
  LogInfo("{} writers wait up to {} ms for this DataNode to start again", count,
          patience() / std::chrono::milliseconds(1));
}

void Succession::Inherit(const std::string& uuid, wire::TransferServer& server,
                         Dispatcher& dispatcher) {
  std::vector<PausedWrite> writes = TakeFromKeeper(uuid);
  if (!writes.empty()) LogInfo("Taking over {} writers from before the restart", writes.size());
  for (PausedWrite& write : writes) {
    Result<hadoop::OpWriteBlock> request = write.Request();
    if (!request) {
      LogWarning("A writer goes on without this DataNode: {}", request.error().message());
      continue;
    }
    server.Adopt(std::move(write.upstream),
                 [&dispatcher, request = *std::move(request),
                  mirror = std::make_shared<Fd>(std::move(write.mirror))](wire::Socket& socket) {
                   return dispatcher.Resume(socket, request, std::move(*mirror));
                 });
  }
}

}  // namespace weft::datanode
