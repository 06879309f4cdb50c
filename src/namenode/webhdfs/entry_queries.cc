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

// One page at a time is in memory, however large the directory.
Result<void> WebListing(const Call& call) {
  call.exchange.SetHeader("Content-Type", webhdfs::kJsonType);
  std::string text = R"({"FileStatuses":{"FileStatus":[)";
  std::string_view separator = "\n";
  RETURN_IF_ERROR(call.ForEachPage(call.path(), [&](const hadoop::DirectoryListing& page) {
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
                   call.PageAfter(call.path(), call.parameters.Text("startafter")));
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

}  // namespace

Operations EntryQueries() {
  return {{"GET", "GETFILESTATUS", WebFileStatus},
          {"GET", "GETFILELINKSTATUS", WebFileStatus},
          {"GET", "LISTSTATUS", WebListing},
          {"GET", "LISTSTATUS_BATCH", WebListingPage},
          {"GET", "GETCONTENTSUMMARY", WebContentSummary},
          {"GET", "GETQUOTAUSAGE", WebQuotaUsage},
          {"GET", "CHECKACCESS", WebCheckAccess}};
}

}  // namespace weft::namenode::web
