#include "common/trash_names.h"
#include "daemon/json_text.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/quota.pb.h"
#include "namenode/webhdfs/describe.h"

namespace weft::namenode::web {
namespace {

Result<void> WebFileStatus(const Call& call) {
  ASSIGN_OR_RETURN(const hadoop::FileStatus status, call.StatusOf(call.path()));
  return call.Answer("FileStatus", StatusJson(status));
}

Result<hadoop::DirectoryListing> PageAfter(const Call& call, const std::string& path,
                                           const std::string& name) {
  hadoop::GetListingRequest request;
  request.set_src(path);
  request.set_start_after(name);
  request.set_need_location(false);
  ASSIGN_OR_RETURN(const auto response,
                   call.Ask<hadoop::GetListingResponse>("getListing", request));
  if (!response.has_dir_list()) return Fail(Code::kNotFound, "File {} does not exist.", path);
  hadoop::DirectoryListing page;
  RETURN_IF_ERROR(wire::ParseMessage(response.dir_list(), page));
  return page;
}

Result<void> ForEachPage(const Call& call, const std::string& path,
                         const std::function<Result<void>(const hadoop::DirectoryListing&)>& take) {
  for (std::string last;;) {
    ASSIGN_OR_RETURN(const hadoop::DirectoryListing page, PageAfter(call, path, last));
    RETURN_IF_ERROR(take(page));
    if (page.remaining_entries() == 0 || page.partial_listing().empty()) return {};
    last = page.partial_listing().rbegin()->path();
  }
}

// One page at a time is in memory, however large the directory.
Result<void> WebListing(const Call& call) {
  call.exchange.SetHeader("Content-Type", webhdfs::kJsonType);
  std::string text = R"({"FileStatuses":{"FileStatus":[)";
  std::string_view separator = "\n";
  RETURN_IF_ERROR(ForEachPage(call, call.path(), [&](const hadoop::DirectoryListing& page) {
    for (const hadoop::FileStatus& status : page.partial_listing()) {
      text.append(std::exchange(separator, ",\n")).append(JsonText(StatusJson(status)));
    }
    return page.remaining_entries() == 0 ? Result<void>()
                                         : call.exchange.Write(std::exchange(text, {}));
  }));
  return call.exchange.Write(text + "\n]}}\n");
}

Result<void> WebListingPage(const Call& call) {
  ASSIGN_OR_RETURN(const auto page,
                   PageAfter(call, call.path(), call.parameters.Text("startafter")));
  json::object listing = Under(
      "partialListing",
      Under("FileStatuses", Under("FileStatus", ArrayOf(page.partial_listing(), StatusJson))));
  listing["remainingEntries"] = page.remaining_entries();
  return call.Answer("DirectoryListing", std::move(listing));
}

template <typename Usage>
json::object QuotasJson(const Usage& usage) {
  json::object types;
  for (const hadoop::TypeQuotas::One& one : usage.type_quotas().types()) {
    if (Signed(one.quota()) < 0) continue;
    types[hadoop::StorageType_Name(one.type())] = {{"consumed", Signed(one.consumed())},
                                                   {"quota", one.quota()}};
  }
  return {{"quota", Signed(usage.quota())},
          {"spaceConsumed", usage.space_consumed()},
          {"spaceQuota", Signed(usage.space_quota())},
          {"typeQuota", std::move(types)}};
}

Result<void> WebContentSummary(const Call& call) {
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::GetContentSummaryResponse>(
                                            "getContentSummary", call.PathOnly()));
  const hadoop::ContentSummary& summary = response.summary();
  json::object object = QuotasJson(summary);
  object.insert({{"directoryCount", summary.directory_count()},
                 {"ecPolicy", summary.erasure_coding_policy()},
                 {"fileCount", summary.file_count()},
                 {"length", summary.length()},
                 {"snapshotDirectoryCount", summary.snapshot_directory_count()},
                 {"snapshotFileCount", summary.snapshot_file_count()},
                 {"snapshotLength", summary.snapshot_length()},
                 {"snapshotSpaceConsumed", summary.snapshot_space_consumed()}});
  return call.Answer("ContentSummary", std::move(object));
}

Result<void> WebQuotaUsage(const Call& call) {
  ASSIGN_OR_RETURN(const auto response,
                   call.Ask<hadoop::GetQuotaUsageResponse>("getQuotaUsage", call.PathOnly()));
  json::object object = QuotasJson(response.usage());
  object["fileAndDirectoryCount"] = response.usage().file_and_directory_count();
  return call.Answer("QuotaUsage", std::move(object));
}

Result<void> WebCheckAccess(const Call& call) {
  ASSIGN_OR_RETURN(const std::string action, call.parameters.Required("fsaction"));
  constexpr auto kActions =
      std::to_array<std::string_view>({"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"});
  const auto bits = std::ranges::find(kActions, action) - kActions.begin();
  if (bits == std::ssize(kActions)) {
    return Parameters::Invalid("fsaction", action + " is not of the form [r-][w-][x-]");
  }
  hadoop::CheckAccessRequest request;
  request.set_path(call.path());
  request.set_mode(static_cast<hadoop::CheckAccessRequest::FsAction>(bits));
  return call.Relay("checkAccess", request);
}

std::string HomeOf(const Call& call, std::string_view user) {
  return fmt::format("{}/{}", call.site.home_prefix, user);
}

std::string TrashOf(const Call& call, std::string_view user) {
  return fmt::format("{}/{}", HomeOf(call, user), kTrashName);
}

Result<void> WebHomeDirectory(const Call& call) {
  return call.Answer("Path", json::string(HomeOf(call, call.who.user)));
}

Result<void> WebTrashRoot(const Call& call) {
  return call.Answer("Path", json::string(TrashOf(call, call.who.user)));
}

Result<void> UnlessOutOfSight(const Error& error) {
  const bool unseen = error.code() == Code::kNotFound || error.code() == Code::kPermissionDenied;
  return unseen ? Result<void>() : error;
}

Result<void> AddTrashRoot(const Call& call, std::string_view user, json::array& roots) {
  const std::string path = TrashOf(call, user);
  const Result<hadoop::FileStatus> status = call.StatusOf(path);
  if (!status) return UnlessOutOfSight(status.error());
  roots.emplace_back(json::object{{"path", path},
                                  {"length", status->length()},
                                  {"isdir", status->file_type() == hadoop::FileStatus::IS_DIR},
                                  {"block_replication", status->block_replication()},
                                  {"blocksize", status->blocksize()},
                                  {"modification_time", Signed(status->modification_time())},
                                  {"access_time", Signed(status->access_time())},
                                  {"permission", ModeText(status->permission())},
                                  {"owner", status->owner()},
                                  {"group", status->group()}});
  return {};
}

Result<void> WebTrashRoots(const Call& call) {
  ASSIGN_OR_RETURN(const bool of_all, call.parameters.Flag("allusers"));
  json::array roots;
  const auto add_each = [&](const hadoop::DirectoryListing& homes) -> Result<void> {
    for (const hadoop::FileStatus& home : homes.partial_listing()) {
      RETURN_IF_ERROR(AddTrashRoot(call, home.path(), roots));
    }
    return {};
  };
  const Result<void> found = of_all ? ForEachPage(call, call.site.home_prefix, add_each)
                                    : AddTrashRoot(call, call.who.user, roots);
  if (!found) RETURN_IF_ERROR(UnlessOutOfSight(found.error()));
  return call.Answer("Paths", roots.empty() ? json::value() : json::value(std::move(roots)));
}

}  // namespace

Operations EntryQueries() {
  return {{"GET", "GETFILESTATUS", WebFileStatus},
          {"GET", "GETFILELINKSTATUS", WebFileStatus},
          {"GET", "LISTSTATUS", WebListing},
          {"GET", "LISTSTATUS_BATCH", WebListingPage},
          {"GET", "GETCONTENTSUMMARY", WebContentSummary},
          {"GET", "GETQUOTAUSAGE", WebQuotaUsage},
          {"GET", "CHECKACCESS", WebCheckAccess},
          {"GET", "GETHOMEDIRECTORY", WebHomeDirectory},
          {"GET", "GETTRASHROOT", WebTrashRoot},
          {"GET", "GETTRASHROOTS", WebTrashRoots}};
}

}  // namespace weft::namenode::web
