#pragma once

#include "hadoop/client_namenode.pb.h"
#include "hadoop/erasure_coding.pb.h"
#include "hadoop/rewriting.pb.h"
#include "namenode/namespace/edit.h"

// The namespace's operations, defined in ops/. Those named after a ClientProtocol method behave as
// Hadoop's. One that takes a View reads committed rows; one that takes an Edit plans a change.
namespace weft::namenode::ops {

inline hadoop::BoolResponse Answer(bool result) {
  hadoop::BoolResponse response;
  response.set_result(result);
  return response;
}

// Reading.
Result<hadoop::FileStatusResponse> GetFileInfo(const hadoop::PathRequest& request, View& view);
Result<hadoop::FileStatusResponse> GetLocatedFileInfo(
    const hadoop::GetLocatedFileInfoRequest& request, View& view);
Result<hadoop::GetPreferredBlockSizeResponse> GetPreferredBlockSize(
    const hadoop::PathRequest& request, View& view);
Result<hadoop::BoolResponse> IsFileClosed(const hadoop::PathRequest& request, View& view);
Result<hadoop::Empty> CheckAccess(const hadoop::CheckAccessRequest& request, View& view);
Result<hadoop::Empty> GetEzForPath(const hadoop::PathRequest& request, View& view);
Result<hadoop::GetListingResponse> GetListing(const hadoop::GetListingRequest& request, View& view);
Result<hadoop::GetContentSummaryResponse> GetContentSummary(const hadoop::PathRequest& request,
                                                            View& view);
/// Sets `accessed` if the file's access time is due for RecordAccess.
Result<hadoop::GetBlockLocationsResponse> GetBlockLocations(
    const hadoop::GetBlockLocationsRequest& request, View& view, std::optional<InodeId>& accessed);
Result<void> RecordAccess(InodeId file, Edit& edit);

// Writing a file.
Result<hadoop::FileStatusResponse> Create(const hadoop::CreateRequest& request, Edit& edit);
Result<hadoop::LocatedBlockResponse> AddBlock(const hadoop::AddBlockRequest& request, Edit& edit);
Result<hadoop::Empty> AbandonBlock(const hadoop::AbandonBlockRequest& request, Edit& edit);
Result<hadoop::LocatedBlockResponse> UpdateBlockForPipeline(
    const hadoop::UpdateBlockForPipelineRequest& request, Edit& edit);
Result<hadoop::Empty> UpdatePipeline(const hadoop::UpdatePipelineRequest& request, Edit& edit);
Result<hadoop::LocatedBlockResponse> GetAdditionalDatanode(
    const hadoop::GetAdditionalDatanodeRequest& request, Edit& edit);
Result<hadoop::Empty> Fsync(const hadoop::FsyncRequest& request, Edit& edit);
Result<hadoop::BoolResponse> Complete(const hadoop::CompleteRequest& request, Edit& edit);
Result<hadoop::Empty> RenewLease(const hadoop::RenewLeaseRequest& request, View& view);
/// Takes the file from its writer, if the lease is past the hard limit.
Result<void> ExpireLease(InodeId file, Edit& edit);

// Changing a file that has been written. The answers of the last two become true once the recovery
// that they await is over.
Result<hadoop::AppendResponse> Append(const hadoop::AppendRequest& request, Edit& edit);
Result<hadoop::Empty> Concat(const hadoop::ConcatRequest& request, Edit& edit);
Result<hadoop::BoolResponse> SetReplication(const hadoop::SetReplicationRequest& request,
                                            Edit& edit);
Result<hadoop::BoolResponse> Truncate(const hadoop::TruncateRequest& request, Edit& edit);
Result<hadoop::BoolResponse> RecoverLease(const hadoop::RecoverLeaseRequest& request, Edit& edit);

/// Passes over groups that have changed since. A data block's recorded CRC is never replaced.
Result<void> RecordCrcs(std::span<const LearntCrcs> learnt, Edit& edit);

// The tree.
Result<hadoop::BoolResponse> Mkdirs(const hadoop::MkdirsRequest& request, Edit& edit);
Result<hadoop::BoolResponse> Rename(const hadoop::RenameRequest& request, Edit& edit);
Result<hadoop::Empty> Rename2(const hadoop::Rename2Request& request, Edit& edit);
Result<hadoop::BoolResponse> Delete(const hadoop::DeleteRequest& request, Edit& edit);
/// Removes about `changes` of the rows that deletions left. Says whether more remain.
Result<bool> ReclaimSlice(std::size_t changes, Edit& edit);
/// Reclaims some of what this edit has deleted, unless other garbage is ahead of it. What a small
/// deletion frees, or leaves to snapshots, then shows at once.
Result<void> BeginReclaiming(Edit& edit);
Result<hadoop::Empty> SetOwner(const hadoop::SetOwnerRequest& request, Edit& edit);
Result<hadoop::Empty> SetPermission(const hadoop::SetPermissionRequest& request, Edit& edit);
Result<hadoop::Empty> SetTimes(const hadoop::SetTimesRequest& request, Edit& edit);

// Erasure coding.
Result<hadoop::Empty> SetEcPolicy(const hadoop::SetErasureCodingPolicyRequest& request, Edit& edit);
Result<hadoop::Empty> UnsetEcPolicy(const hadoop::PathRequest& request, Edit& edit);
Result<hadoop::GetErasureCodingPolicyResponse> GetEcPolicy(const hadoop::PathRequest& request,
                                                           View& view);
Result<hadoop::AddErasureCodingPoliciesResponse> AddEcPolicies(
    const hadoop::ErasureCodingPolicies& request, Edit& edit);
Result<hadoop::Empty> RemoveEcPolicy(const hadoop::PolicyNameRequest& request, Edit& edit);
Result<hadoop::Empty> EnableEcPolicy(const hadoop::PolicyNameRequest& request, Edit& edit);
Result<hadoop::Empty> DisableEcPolicy(const hadoop::PolicyNameRequest& request, Edit& edit);
Result<hadoop::ErasureCodingPolicies> GetEcPolicies(const hadoop::Empty& request, View& view);
Result<hadoop::GetErasureCodingCodecsResponse> GetEcCodecs(const hadoop::Empty& request,
                                                           View& view);
Result<hadoop::GetEcTopologyResultForPoliciesResponse> VerifyEcTopology(
    const hadoop::GetEcTopologyResultForPoliciesRequest& request, View& view);

// The cluster.
Result<hadoop::GetServerDefaultsResponse> GetServerDefaults(const hadoop::Empty& request,
                                                            View& view);
Result<hadoop::GetFsStatsResponse> GetFsStats(const hadoop::Empty& request, View& view);
Result<hadoop::GetFsReplicatedBlockStatsResponse> GetReplicatedBlockStats(
    const hadoop::Empty& request, View& view);
Result<hadoop::GetFsEcBlockGroupStatsResponse> GetBlockGroupStats(const hadoop::Empty& request,
                                                                  View& view);
Result<hadoop::DatanodeInfos> GetDatanodeReport(const hadoop::GetDatanodeReportRequest& request,
                                                View& view);
Result<hadoop::Empty> ReportBadBlocks(const hadoop::ReportBadBlocksRequest& request, View& view);
/// A forced exit must follow the commit of SkipReportedIds.
Result<hadoop::BoolResponse> SetSafeMode(const hadoop::SetSafeModeRequest& request, View& view);
/// Marks as issued the ids and stamps of replicas that are newer than the namespace.
Result<void> SkipReportedIds(Edit& edit);

}  // namespace weft::namenode::ops
