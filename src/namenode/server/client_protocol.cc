#include "namenode/server/client_protocol.h"

#include "hadoop/ha_service.pb.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/ops/get_batched_listing.h"
#include "namenode/namespace/ops/list_open_files.h"
#include "namenode/namespace/permissions.h"
#include "namenode/server/method_table.h"

namespace weft::namenode {
namespace {

void SayClosed(hadoop::BoolResponse& response) { response.set_result(true); }

// A reader neither waits for its access time to be stored nor fails if it cannot be. An observer
// cannot store one at all, and leaves that read to the active.
void ServeBlockLocations(Namespace& names, const hadoop::GetBlockLocationsRequest& request,
                         const wire::Reply<hadoop::GetBlockLocationsResponse>& reply) {
  auto read = [&names, request](View& view) -> Result<hadoop::GetBlockLocationsResponse> {
    std::optional<InodeId> accessed;
    auto response = ops::GetBlockLocations(request, view, accessed);
    if (!response && response.error().code() == Code::kSafeMode && names.standing().has_peers()) {
      return Error(Code::kRetryLater, response.error().message());
    }
    if (accessed && names.standing().observing()) {
      return Fail(Code::kRetryOnActive, "the access time of {} is due", request.src());
    }
    if (accessed) {
      names.Write({.operation = "recordAccess",
                   .caller = view.caller(),
                   .plan = [file = *accessed](Edit& edit) { return ops::RecordAccess(file, edit); },
                   .done = [](const Result<void>& /*outcome*/) {},
                   .patience = Duration::zero()});
    }
    return response;
  };
  ReadAndReply(names, ServedBy::kCaughtUpObserver, CallerOf(names, reply), reply, std::move(read));
}

void ServeSafeMode(Namespace& names, const hadoop::SetSafeModeRequest& given,
                   const wire::Reply<hadoop::BoolResponse>& reply) {
  hadoop::SetSafeModeRequest request = given;
  // Tools send it to every NameNode, but only one that can skip their ids may give replicas up.
  if (request.action() == hadoop::SAFEMODE_FORCE_EXIT && !request.checked() &&
      names.standing().has_peers() && names.standing().term() == Epoch()) {
    request.set_action(hadoop::SAFEMODE_LEAVE);
  }
  const Caller caller = CallerOf(names, reply);
  const auto proceed = [&names, caller, request, reply](const Result<void>& prepared) {
    if (!prepared) {
      reply(prepared.error());
      return;
    }
    ReadAndReply(names, request.checked() ? ServedBy::kActive : ServedBy::kAny, caller, reply,
                 [request](View& view) { return ops::SetSafeMode(request, view); });
  };
  if (request.action() != hadoop::SAFEMODE_FORCE_EXIT) {
    proceed({});
    return;
  }
  names.Write({.operation = "setSafeMode",
               .caller = caller,
               .plan = ops::SkipReportedIds,
               .done = proceed,
               .allowed_in_safe_mode = true});
}

// Only the active releases nodes. Whoever polled another would wait for ever.
void ServeDataNodeReport(Namespace& names, const hadoop::GetDatanodeReportRequest& request,
                         const wire::Reply<hadoop::DatanodeInfos>& reply) {
  const ServedBy by = names.blocks().AnyOutOfService() ? ServedBy::kActive : ServedBy::kAny;
  ReadAndReply(names, by, CallerOf(names, reply), reply,
               [request](View& view) { return ops::GetDatanodeReport(request, view); });
}

void ServeHaState(Namespace& names, const hadoop::Empty& /*request*/,
                  const wire::Reply<hadoop::HaServiceStateResponse>& reply) {
  hadoop::HaServiceStateResponse response;
  response.set_state(static_cast<hadoop::HaServiceState>(names.standing().role()));
  reply(response);
}

// The journal has no segment for standbys to wait for, so there is only the next txid to tell.
void ServeRollEdits(Namespace& names, const hadoop::Empty& /*request*/,
                    const wire::Reply<hadoop::RollEditsResponse>& reply) {
  ReadAndReply(names, ServedBy::kActive, CallerOf(names, reply), reply,
               [&names](View& view) -> Result<hadoop::RollEditsResponse> {
                 RETURN_IF_ERROR(RequireSuperuser(view));
                 hadoop::RollEditsResponse response;
                 response.set_next_txid(names.standing().applied().Next().value());
                 return response;
               });
}

// The reply's state id is the answer: it covers all that was acknowledged.
Result<hadoop::Empty> Msync(const hadoop::Empty& /*request*/, View& /*view*/) {
  return hadoop::Empty();
}

}  // namespace

wire::IpcProtocol ClientProtocol(Namespace& names, bool audited) {
  wire::IpcProtocol protocol(wire::kClientProtocol);
  MethodTable table(names, protocol, audited);

  table.Add("getFileInfo", ops::GetFileInfo);
  table.Add("getFileLinkInfo", ops::GetFileInfo);
  table.Add("getLocatedFileInfo", ops::GetLocatedFileInfo);
  table.Add("getPreferredBlockSize", ops::GetPreferredBlockSize);
  table.Add("isFileClosed", ops::IsFileClosed);
  table.Add("checkAccess", ops::CheckAccess);
  table.Add("getListing", ops::GetListing);
  table.Add("getBatchedListing", ops::GetBatchedListing);
  table.Add("getContentSummary", ops::GetContentSummary);
  table.Add("renewLease", ops::RenewLease, ServedBy::kActive);
  table.Add("getErasureCodingPolicy", ops::GetEcPolicy);
  table.Add("getErasureCodingPolicies", ops::GetEcPolicies);
  table.Add("getErasureCodingCodecs", ops::GetEcCodecs);
  table.Add("getECTopologyResultForPolicies", ops::VerifyEcTopology, ServedBy::kAny);
  table.Add("getServerDefaults", ops::GetServerDefaults);
  // Only the active counts blocks.
  table.Add("getFsStats", ops::GetFsStats, ServedBy::kActive);
  table.Add("getFsReplicatedBlockStats", ops::GetReplicatedBlockStats, ServedBy::kActive);
  table.Add("getFsECBlockGroupStats", ops::GetBlockGroupStats, ServedBy::kActive);
  table.Add("listOpenFiles", ops::ListOpenFiles, ServedBy::kActive);
  table.Add("reportBadBlocks", ops::ReportBadBlocks, ServedBy::kActive);

  table.Add("create", ops::Create);
  table.Add("addBlock", ops::AddBlock, Retries::kRecognized);
  table.Add("abandonBlock", ops::AbandonBlock, Retries::kRecognized);
  table.Add("updateBlockForPipeline", ops::UpdateBlockForPipeline);
  table.Add("updatePipeline", ops::UpdatePipeline);
  table.Add("fsync", ops::Fsync, Retries::kRecognized);
  table.Add("complete", ops::Complete, Retries::kRecognized);
  table.Add("getAdditionalDatanode", ops::GetAdditionalDatanode, Retries::kRecognized);
  table.Add("append", ops::Append);
  table.Add("truncate", ops::Truncate, Retries::kCached, SayClosed);
  table.Add("concat", ops::Concat);
  table.Add("setReplication", ops::SetReplication);
  table.Add("recoverLease", ops::RecoverLease, Retries::kCached, SayClosed);
  table.Add("mkdirs", ops::Mkdirs);
  table.Add("rename", ops::Rename);
  table.Add("rename2", ops::Rename2);
  table.Add("delete", ops::Delete);
  table.Add("setOwner", ops::SetOwner);
  table.Add("setPermission", ops::SetPermission);
  table.Add("setTimes", ops::SetTimes);
  table.Add("setErasureCodingPolicy", ops::SetEcPolicy);
  table.Add("unsetErasureCodingPolicy", ops::UnsetEcPolicy);
  table.Add("addErasureCodingPolicies", ops::AddEcPolicies);
  table.Add("removeErasureCodingPolicy", ops::RemoveEcPolicy);
  table.Add("enableErasureCodingPolicy", ops::EnableEcPolicy);
  table.Add("disableErasureCodingPolicy", ops::DisableEcPolicy);

  table.Add("getBlockLocations", ServeBlockLocations);
  table.Add("setSafeMode", ServeSafeMode);
  table.Add("getDatanodeReport", ServeDataNodeReport);
  table.Add("getHAServiceState", ServeHaState);
  table.Add("rollEdits", ServeRollEdits);
  table.Add("msync", Msync, ServedBy::kActive);

  AddAbsentFeatures(table);
  AddAttributeCalls(table);
  AddInotifyCalls(table);
  AddSnapshotCalls(table);
  AddQuotaCalls(table);
  AddStoragePolicyCalls(table);
  return protocol;
}

}  // namespace weft::namenode
