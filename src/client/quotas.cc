#include "weft/quotas.h"

#include "client/quota_wire.h"
#include "client/session.h"
#include "hadoop/quota.pb.h"

namespace weft {
namespace {

constexpr std::uint64_t kQuotaUnchanged = INT64_MAX;
constexpr std::uint64_t kQuotaCleared = UINT64_MAX;

Result<std::uint64_t> QuotaToSend(std::optional<std::uint64_t> quota, std::uint64_t least) {
  if (!quota) return kQuotaCleared;
  if (*quota >= least && *quota < kQuotaUnchanged) return *quota;
  return Fail(Code::kInvalidArgument, "this quota must be from {} to {}, not {}", least,
              kQuotaUnchanged - 1, *quota);
}

Result<void> SendQuotas(const FileSystem& fs, std::string_view directory, std::uint64_t names,
                        std::uint64_t bytes, std::optional<StorageType> type = {}) {
  hadoop::SetQuotaRequest request;
  ASSIGN_OR_RETURN(*request.mutable_path(), fs.Resolve(directory));
  request.set_name_quota(names);
  request.set_space_quota(bytes);
  if (type) request.set_storage_type(static_cast<hadoop::StorageType>(*type));
  return SessionOf(fs)->namenode.Run("setQuota", request, client::CallKind::kRepeatable);
}

}  // namespace

Result<QuotaUsage> Quotas::Get(std::string_view path) const {
  client::Session& session = *SessionOf(fs_);
  ASSIGN_OR_RETURN(const auto request, session.RequestFor<hadoop::PathRequest>(path));
  ASSIGN_OR_RETURN(const auto response, session.namenode.Call<hadoop::GetQuotaUsageResponse>(
                                            "getQuotaUsage", request, client::CallKind::kRead));
  const hadoop::QuotaUsage& usage = response.usage();
  return QuotaUsage{.names = usage.file_and_directory_count(),
                    .stored_bytes = usage.space_consumed(),
                    .name_quota = client::QuotaIfSet(usage.quota()),
                    .space_quota_bytes = client::QuotaIfSet(usage.space_quota()),
                    .types = client::TypeUsagesFrom(usage.type_quotas())};
}

Result<void> Quotas::LimitNames(std::string_view directory,
                                std::optional<std::uint64_t> names) const {
  ASSIGN_OR_RETURN(const std::uint64_t quota, QuotaToSend(names, 1));
  return SendQuotas(fs_, directory, quota, kQuotaUnchanged);
}

Result<void> Quotas::LimitSpace(std::string_view directory,
                                std::optional<std::uint64_t> bytes) const {
  ASSIGN_OR_RETURN(const std::uint64_t quota, QuotaToSend(bytes, 0));
  return SendQuotas(fs_, directory, kQuotaUnchanged, quota);
}

Result<void> Quotas::LimitSpaceOn(StorageType type, std::string_view directory,
                                  std::optional<std::uint64_t> bytes) const {
  if (type == StorageType::kRamDisk) return Fail(Code::kInvalidArgument, "RAM_DISK has no quota");
  ASSIGN_OR_RETURN(const std::uint64_t quota, QuotaToSend(bytes, 1));
  return SendQuotas(fs_, directory, kQuotaUnchanged, quota, type);
}

}  // namespace weft
