#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "client/path.h"
#include "common/host.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/quota.pb.h"
#include "hadoop/rewriting.pb.h"
#include "namenode/webhdfs/call.h"

namespace weft::namenode::web {
namespace {

constexpr std::uint16_t kDefaultWebMode = 0755;
constexpr std::int64_t kQuotaAsItIs = INT64_MAX;

Result<void> WebMkdirs(const Call& call) {
  ASSIGN_OR_RETURN(const auto mode, call.parameters.Mode("permission"));
  ASSIGN_OR_RETURN(const auto unmasked, call.parameters.Mode("unmaskedpermission"));
  hadoop::MkdirsRequest request;
  request.set_src(call.path());
  request.mutable_masked()->set_perm(mode.value_or(kDefaultWebMode));
  if (unmasked) request.mutable_unmasked()->set_perm(*unmasked);
  request.set_create_parent(true);
  return call.RelayBoolean("mkdirs", request);
}

Result<void> WebRename(const Call& call) {
  const std::string given = call.parameters.Text("destination");
  if (given.empty()) return call.parameters.Missing("destination");
  if (!given.starts_with('/')) {
    return Parameters::Invalid("destination", given + " is not an absolute path");
  }
  ASSIGN_OR_RETURN(const std::string destination, client::ResolvePath("/", given));
  ASSIGN_OR_RETURN(const auto options,
                   call.parameters.Words("renameoptions", {"NONE", "OVERWRITE", "TO_TRASH"}));
  if (options.empty()) {
    hadoop::RenameRequest request;
    request.set_src(call.path());
    request.set_dst(destination);
    return call.RelayBoolean("rename", request);
  }
  hadoop::Rename2Request request;
  request.set_src(call.path());
  request.set_dst(destination);
  request.set_overwrite_dest(std::ranges::count(options, "OVERWRITE") > 0);
  request.set_move_to_trash(std::ranges::count(options, "TO_TRASH") > 0);
  return call.Relay("rename2", request);
}

Result<void> WebDelete(const Call& call) {
  ASSIGN_OR_RETURN(const bool recursive, call.parameters.Flag("recursive"));
  hadoop::DeleteRequest request;
  request.set_src(call.path());
  request.set_recursive(recursive);
  return call.RelayBoolean("delete", request);
}

Result<void> WebConcat(const Call& call) {
  ASSIGN_OR_RETURN(const std::string list, call.parameters.Required("sources"));
  const std::vector<std::string> sources = absl::StrSplit(list, ',', absl::SkipEmpty());
  hadoop::ConcatRequest request;
  request.set_trg(call.path());
  request.mutable_srcs()->Assign(sources.begin(), sources.end());
  return call.Relay("concat", request);
}

Result<void> WebTruncate(const Call& call) {
  ASSIGN_OR_RETURN(const auto length, call.parameters.Number("newlength", 0));
  if (!length) return call.parameters.Missing("newlength");
  hadoop::TruncateRequest request;
  request.set_src(call.path());
  request.set_new_length(*length);
  request.set_client_name("webhdfs_" + RandomUuid());
  return call.RelayBoolean("truncate", request);
}

Result<void> WebSetReplication(const Call& call) {
  ASSIGN_OR_RETURN(const auto replication, call.parameters.Number("replication", 1, INT16_MAX));
  hadoop::SetReplicationRequest request;
  request.set_src(call.path());
  request.set_replication(replication.value_or(call.site.replication));
  return call.RelayBoolean("setReplication", request);
}

Result<void> WebSetOwner(const Call& call) {
  const std::string owner = call.parameters.Text("owner");
  const std::string group = call.parameters.Text("group");
  if (owner.empty() && group.empty()) return call.parameters.Missing("owner or group");
  hadoop::SetOwnerRequest request;
  request.set_src(call.path());
  if (!owner.empty()) request.set_username(owner);
  if (!group.empty()) request.set_groupname(group);
  return call.Relay("setOwner", request);
}

Result<void> WebSetPermission(const Call& call) {
  ASSIGN_OR_RETURN(const auto mode, call.parameters.Mode("permission"));
  hadoop::SetPermissionRequest request;
  request.set_src(call.path());
  request.mutable_permission()->set_perm(mode.value_or(kDefaultWebMode));
  return call.Relay("setPermission", request);
}

Result<void> WebSetTimes(const Call& call) {
  ASSIGN_OR_RETURN(const auto modified, call.parameters.Number("modificationtime", -1));
  ASSIGN_OR_RETURN(const auto accessed, call.parameters.Number("accesstime", -1));
  hadoop::SetTimesRequest request;
  request.set_src(call.path());
  request.set_mtime(modified.value_or(-1));
  request.set_atime(accessed.value_or(-1));
  return call.Relay("setTimes", request);
}

Result<hadoop::SetQuotaRequest> SpaceQuotaRequest(const Call& call) {
  ASSIGN_OR_RETURN(const auto bytes, call.parameters.Number("storagespacequota", -1));
  hadoop::SetQuotaRequest request;
  request.set_path(call.path());
  request.set_name_quota(kQuotaAsItIs);
  request.set_space_quota(bytes.value_or(kQuotaAsItIs));
  return request;
}

Result<void> WebSetQuota(const Call& call) {
  ASSIGN_OR_RETURN(hadoop::SetQuotaRequest request, SpaceQuotaRequest(call));
  ASSIGN_OR_RETURN(const auto names, call.parameters.Number("namespacequota", -1));
  if (names) request.set_name_quota(*names);
  return call.Relay("setQuota", request);
}

Result<void> WebSetTypeQuota(const Call& call) {
  ASSIGN_OR_RETURN(hadoop::SetQuotaRequest request, SpaceQuotaRequest(call));
  ASSIGN_OR_RETURN(const std::string name, call.parameters.Required("storagetype"));
  hadoop::StorageType type{};
  if (!hadoop::StorageType_Parse(absl::AsciiStrToUpper(name), &type)) {
    return Parameters::Invalid("storagetype", name + " is not a type of storage");
  }
  request.set_storage_type(type);
  return call.Relay("setQuota", request);
}

}  // namespace

Operations Changes() {
  return {{"PUT", "MKDIRS", WebMkdirs},
          {"PUT", "RENAME", WebRename},
          {"DELETE", "DELETE", WebDelete},
          {"POST", "CONCAT", WebConcat},
          {"POST", "TRUNCATE", WebTruncate},
          {"PUT", "SETREPLICATION", WebSetReplication},
          {"PUT", "SETOWNER", WebSetOwner},
          {"PUT", "SETPERMISSION", WebSetPermission},
          {"PUT", "SETTIMES", WebSetTimes},
          {"PUT", "SETQUOTA", WebSetQuota},
          {"PUT", "SETQUOTABYSTORAGETYPE", WebSetTypeQuota}};
}

}  // namespace weft::namenode::web
