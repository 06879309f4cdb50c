#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/writers.h"

namespace weft::namenode::ops {

Result<hadoop::GetServerDefaultsResponse> GetServerDefaults(const hadoop::Empty& /*request*/,
                                                            View& view) {
  hadoop::GetServerDefaultsResponse response;
  *response.mutable_server_defaults() = view.settings().server_defaults;
  return response;
}

Result<hadoop::GetFsStatsResponse> GetFsStats(const hadoop::Empty& /*request*/, View& view) {
  ASSIGN_OR_RETURN(const ClusterStats stats, view.blocks().Stats());
  return stats.fs;
}

Result<hadoop::GetFsReplicatedBlockStatsResponse> GetReplicatedBlockStats(
    const hadoop::Empty& /*request*/, View& view) {
  ASSIGN_OR_RETURN(const ClusterStats stats, view.blocks().Stats());
  return stats.replicated;
}

Result<hadoop::GetFsEcBlockGroupStatsResponse> GetBlockGroupStats(const hadoop::Empty& /*request*/,
                                                                  View& view) {
  ASSIGN_OR_RETURN(const ClusterStats stats, view.blocks().Stats());
  return stats.striped;
}

Result<hadoop::DatanodeInfos> GetDatanodeReport(const hadoop::GetDatanodeReportRequest& request,
                                                View& view) {
  RETURN_IF_ERROR(RequireSuperuser(view));
  return view.blocks().DataNodeReport(request.type());
}

Result<hadoop::Empty> ReportBadBlocks(const hadoop::ReportBadBlocksRequest& request, View& view) {
  for (const hadoop::LocatedBlock& block : request.blocks()) {
    RETURN_IF_ERROR(IdOf(view, block.b()));
    RETURN_IF_ERROR(view.blocks().ReportBadBlock(block));
  }
  return hadoop::Empty();
}

Result<hadoop::BoolResponse> SetSafeMode(const hadoop::SetSafeModeRequest& request, View& view) {
  if (request.action() != hadoop::SAFEMODE_GET) RETURN_IF_ERROR(RequireSuperuser(view));
  switch (request.action()) {
    case hadoop::SAFEMODE_ENTER:
      view.blocks().EnterSafeMode();
      break;
    case hadoop::SAFEMODE_LEAVE:
      RETURN_IF_ERROR(view.blocks().LeaveSafeMode());
      break;
    case hadoop::SAFEMODE_FORCE_EXIT:
      view.blocks().ForceExitSafeMode();
      break;
    case hadoop::SAFEMODE_GET:
      break;
  }
  return Answer(view.blocks().InSafeMode());
}

Result<void> SkipReportedIds(Edit& edit) {
  RETURN_IF_ERROR(RequireSuperuser(edit));
  const IssuedIds newest = edit.blocks().NewestIds();
  proto::NamespaceCounters& counters = edit.ChangeCounters();
  counters.clear_lost_after_stamp();
  counters.clear_lost_through_stamp();
  counters.set_last_block_id(std::max(counters.last_block_id(), newest.last_block.value()));
  counters.set_last_stamp(std::max(counters.last_stamp(), newest.last_stamp.value()));
  if (newest.last_group &&
      (!counters.has_last_group_id() || counters.last_group_id() < newest.last_group->value())) {
    counters.set_last_group_id(newest.last_group->value());
  }
  return {};
}

}  // namespace weft::namenode::ops
