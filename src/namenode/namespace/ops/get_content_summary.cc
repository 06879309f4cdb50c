#include "ec/policy.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/ops/quotas.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/quotas/limits.h"
#include "namenode/namespace/quotas/usage.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/storage_policies.h"

namespace weft::namenode::ops {
namespace {

constexpr std::uint64_t kNoQuota = UINT64_MAX;

/// Of the path and all below it.
Result<proto::Usage> WalkForUsage(const View& view, const Path& top) {
  proto::Usage sum;
  std::int64_t directories = 0;
  const auto add = [&](const Path& path) -> Result<void> {
    if (path.last().is_directory()) {
      ++directories;
      return RequireAccess(view, path, kRead | kExecute);
    }
    ASSIGN_OR_RETURN(proto::Usage usage, UsageUnder(view.rows(), path, top.names.size()));
    usage.set_length(static_cast<std::int64_t>(path.last().length()));
    AddUsage(sum, usage);
    return {};
  };
  RETURN_IF_ERROR(add(top));
  if (top.last().has_children()) RETURN_IF_ERROR(WalkBelow(view.rows(), top, add));
  sum.set_directories(directories);
  ApplyStoragePolicy(sum, StoragePolicyIdOf(top));
  return sum;
}

Result<proto::Usage> HeldFrom(const View& view, const Path& path) {
  if (path.in_snapshot || !path.last().is_directory()) return proto::Usage();
  return HeldBelow(view.rows(), path.last().id());
}

hadoop::TypeQuotas TypeQuotasOf(const proto::Quota& quota, const proto::Usage& usage) {
  hadoop::TypeQuotas all;
  for (const hadoop::StorageType type :
       {hadoop::SSD, hadoop::DISK, hadoop::ARCHIVE, hadoop::PROVIDED, hadoop::NVDIMM}) {
    hadoop::TypeQuotas::One& one = *all.add_types();
    one.set_type(type);
    one.set_consumed(SpaceOnType(usage, type));
    one.set_quota(kNoQuota);
    for (const proto::Quota::OfType& limit : quota.types()) {
      if (limit.type() == static_cast<std::uint32_t>(type)) one.set_quota(limit.space());
    }
  }
  return all;
}

/// For the fields that a ContentSummary and a QuotaUsage share.
template <typename Answer>
void TellQuotas(const Path& path, const proto::Usage& usage, Answer& answer) {
  const proto::Quota& quota = path.last().row.directory().quota();
  // Hadoop's root has the largest name quota, rather than none.
  const std::uint64_t unset_names = path.is_root() ? INT64_MAX : kNoQuota;
  answer.set_quota(quota.has_names() ? quota.names() : unset_names);
  answer.set_space_quota(quota.has_space() ? quota.space() : kNoQuota);
  answer.set_space_consumed(usage.space());
  if (!quota.types().empty() || !usage.typed().empty()) {
    *answer.mutable_type_quotas() = TypeQuotasOf(quota, usage);
  }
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
  ASSIGN_OR_RETURN(proto::Usage usage, WalkForUsage(view, path));
  ASSIGN_OR_RETURN(const proto::Usage held, HeldFrom(view, path));
  AddUsage(usage, held);

  hadoop::GetContentSummaryResponse response;
  hadoop::ContentSummary& summary = *response.mutable_summary();
  summary.set_length(usage.length());
  summary.set_file_count(usage.files());
  summary.set_directory_count(usage.directories());
  summary.set_snapshot_length(held.length());
  summary.set_snapshot_file_count(held.files());
  summary.set_snapshot_directory_count(held.directories());
  summary.set_snapshot_space_consumed(held.space());
  TellQuotas(path, usage, summary);
  ASSIGN_OR_RETURN(*summary.mutable_erasure_coding_policy(), SummaryPolicyName(view, path));
  return response;
}

Result<hadoop::GetQuotaUsageResponse> GetQuotaUsage(const hadoop::PathRequest& request,
                                                    View& view) {
  ASSIGN_OR_RETURN(const Path path, ResolveExisting(view, request.src()));
  ASSIGN_OR_RETURN(const proto::Usage held, HeldFrom(view, path));
  proto::Usage usage;
  if (path.last().row.directory().has_quota() && !path.in_snapshot) {
    RETURN_IF_ERROR(RequireAccess(view, path, kRead | kExecute));
    ASSIGN_OR_RETURN(proto::Usage below, CountBelow(view.rows(), path.last()));
    usage = ChargedUsage(path, std::move(below), held);
  } else {
    ASSIGN_OR_RETURN(usage, WalkForUsage(view, path));
    AddUsage(usage, held);
  }
  hadoop::GetQuotaUsageResponse response;
  response.mutable_usage()->set_file_and_directory_count(usage.files() + usage.directories());
  TellQuotas(path, usage, *response.mutable_usage());
  return response;
}

}  // namespace weft::namenode::ops
