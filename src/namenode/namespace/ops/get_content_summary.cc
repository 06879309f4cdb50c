#include "ec/policy.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/resolve.h"

namespace weft::namenode::ops {
namespace {

constexpr std::uint64_t kNoQuota = UINT64_MAX;

Result<void> AddToSummary(const View& view, const Path& path, hadoop::ContentSummary& summary) {
  const Inode& inode = path.last();
  if (inode.is_directory()) {
    summary.set_directory_count(summary.directory_count() + 1);
    return RequireAccess(view, path, kRead | kExecute);
  }
  const proto::Inode::File& file = inode.row.file();
  std::uint64_t stored_bytes = file.stored_bytes();
  if (file.has_open_block_bytes()) {
    // A block under construction counts as full.
    ASSIGN_OR_RETURN(const BlockLayout layout, LayoutOf(view.rows(), file));
    stored_bytes +=
        file.block_bytes() * (layout.policy ? layout.policy->width() : layout.replication);
  }
  summary.set_file_count(summary.file_count() + 1);
  summary.set_length(summary.length() + inode.length());
  summary.set_space_consumed(summary.space_consumed() + stored_bytes);
  return {};
}

Result<std::string> SummaryPolicyName(const View& view, const Path& path) {
  ASSIGN_OR_RETURN(const auto policy, PolicyById(view.rows(), PolicyIdOf(path)));
  if (policy) return policy->name;
  if (!path.last().is_directory()) return "Replicated";
  const bool opted_out = std::ranges::any_of(
      path.inodes, [](const Inode& inode) { return inode.row.directory().has_ec_policy_id(); });
  return opted_out ? ec::ReplicationPolicy().name : "";
}

}  // namespace

Result<hadoop::GetContentSummaryResponse> GetContentSummary(const hadoop::PathRequest& request,
                                                            View& view) {
  ASSIGN_OR_RETURN(const Path path, ResolveExisting(view, request.src()));
  hadoop::GetContentSummaryResponse response;
  hadoop::ContentSummary& summary = *response.mutable_summary();
  summary.set_length(0);
  summary.set_file_count(0);
  summary.set_directory_count(0);
  summary.set_space_consumed(0);
  // Hadoop's root has the largest name quota, rather than none.
  summary.set_quota(path.is_root() ? INT64_MAX : kNoQuota);
  summary.set_space_quota(kNoQuota);
  ASSIGN_OR_RETURN(*summary.mutable_erasure_coding_policy(), SummaryPolicyName(view, path));

  const auto add = [&](const Path& found) { return AddToSummary(view, found, summary); };
  RETURN_IF_ERROR(add(path));
  if (path.last().has_children()) RETURN_IF_ERROR(WalkBelow(view.rows(), path, add));
  return response;
}

}  // namespace weft::namenode::ops
