#include "namenode/audit/commands.h"

#include <absl/strings/ascii.h>

#include "hadoop/absent_features.pb.h"
#include "hadoop/batched_listing.pb.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/erasure_coding.pb.h"
#include "hadoop/operator_calls.pb.h"
#include "hadoop/rewriting.pb.h"
#include "hadoop/upgrade.pb.h"
#include "namenode/audit/command_table.h"

namespace weft::namenode {
namespace {

using Shown = AuditTerms::Shown;
using IfFalse = AuditTerms::IfFalse;

// As Java prints a list.
template <typename Names>
std::string InBrackets(const Names& names) {
  return fmt::format("[{}]", fmt::join(names, ", "));
}

// A line for each path that the reply covers.
AuditTerms TermsOfBatchedListing(const hadoop::GetBatchedListingRequest& request) {
  AuditTerms terms{{.command = "listStatus"}};
  terms.lines_of_success = [paths = request.paths()](AuditEvent event, const auto& response) {
    const std::string_view denial = wire::ExceptionClassOf(Code::kPermissionDenied);
    std::vector<AuditEvent> lines;
    for (const auto& listing :
         dynamic_cast<const hadoop::GetBatchedListingResponse&>(response).listings()) {
      event.source = paths.at(static_cast<int>(listing.parent_index()));
      event.allowed = listing.failure().class_name() != denial;
      lines.push_back(event);
    }
    return lines;
  };
  return terms;
}

// Only a denial names the path.
AuditTerms TermsOfSuperusersListing(const char* command, const std::string& path) {
  AuditTerms terms{{.command = command, .source = path}};
  terms.lines_of_success = [](AuditEvent event, const auto& /*response*/) {
    event.source.reset();
    return std::vector{std::move(event)};
  };
  return terms;
}

void AuditReads(CommandTable& table) {
  table.Add<hadoop::GetBatchedListingRequest>("getBatchedListing", TermsOfBatchedListing);
  table.Add<hadoop::ListOpenFilesRequest>("listOpenFiles", [](const auto& request) {
    return TermsOfSuperusersListing("listOpenFiles", request.path());
  });
  for (const char* method : {"listEncryptionZones", "listReencryptionStatus"}) {
    table.Add<hadoop::Empty>(method, [method](const auto& /*request*/) {
      return TermsOfSuperusersListing(method, "/");
    });
  }
  table.AddOnPath<hadoop::GetEnclosingRootRequest>("getEnclosingRoot", "getEZForPath");
  table.AddOnPath("getLinkTarget", "getfileinfo");
  table.AddOnPath("getFileInfo", "getfileinfo");
  table.AddOnPath("getFileLinkInfo", "getfileinfo");
  table.Add<hadoop::GetLocatedFileInfoRequest>("getLocatedFileInfo", [](const auto& request) {
    return AuditTerms{
        {.command = request.need_block_token() ? "open" : "getfileinfo", .source = request.src()}};
  });
  table.AddOnPath<hadoop::GetBlockLocationsRequest>("getBlockLocations", "open");
  table.AddOnPath<hadoop::GetListingRequest>("getListing", "listStatus");
  table.AddOnPath("getContentSummary", "contentSummary");
  table.AddOnPath("isFileClosed", "isFileClosed", Shown::kNothing, IfFalse::kNoLine);
  table.AddOnPath("getEZForPath", "getEZForPath");
  table.AddOnPath("getErasureCodingPolicy", "getErasureCodingPolicy");
  table.Add<hadoop::CheckAccessRequest>("checkAccess", [](const auto& request) {
    return AuditTerms{{.command = "checkAccess", .source = request.path()}};
  });
}

AuditTerms TermsOfRename2(const hadoop::Rename2Request& request) {
  std::vector<std::string_view> options;
  if (request.overwrite_dest()) options.emplace_back("OVERWRITE");
  if (request.move_to_trash()) options.emplace_back("TO_TRASH");
  if (options.empty()) options.emplace_back("NONE");
  return {{.command = fmt::format("rename (options={})", InBrackets(options)),
           .source = request.src(),
           .destination = request.dst()},
          Shown::kDestination};
}

void AuditChanges(CommandTable& table) {
  table.AddOnPath<hadoop::CreateRequest>("create", "create", Shown::kSource);
  table.AddOnPath<hadoop::AppendRequest>("append", "append");
  table.AddOnPath<hadoop::TruncateRequest>("truncate", "truncate", Shown::kSource);
  table.AddOnPath<hadoop::MkdirsRequest>("mkdirs", "mkdirs", Shown::kSource);
  table.AddOnPath<hadoop::DeleteRequest>("delete", "delete", Shown::kNothing, IfFalse::kDenied);
  table.AddOnPath<hadoop::SetOwnerRequest>("setOwner", "setOwner", Shown::kSource);
  table.AddOnPath<hadoop::SetPermissionRequest>("setPermission", "setPermission", Shown::kSource);
  table.AddOnPath<hadoop::SetTimesRequest>("setTimes", "setTimes", Shown::kSource);
  table.AddOnPath<hadoop::SetReplicationRequest>("setReplication", "setReplication",
                                                 Shown::kNothing, IfFalse::kNoLine);
  table.AddOnPath<hadoop::SetErasureCodingPolicyRequest>("setErasureCodingPolicy",
                                                         "setErasureCodingPolicy", Shown::kSource);
  table.AddOnPath("unsetErasureCodingPolicy", "unsetErasureCodingPolicy", Shown::kSource);
  // Its destination may be the directory that it moves into.
  table.Add<hadoop::RenameRequest>("rename", [](const auto& request) {
    return AuditTerms{{.command = "rename", .source = request.src(), .destination = request.dst()},
                      Shown::kSourceBeforeIt,
                      IfFalse::kNoLine};
  });
  table.Add<hadoop::Rename2Request>("rename2", TermsOfRename2);
  table.Add<hadoop::ConcatRequest>("concat", [](const auto& request) {
    return AuditTerms{
        {.command = "concat", .source = InBrackets(request.srcs()), .destination = request.trg()},
        Shown::kDestination};
  });
}

void AuditAdministration(CommandTable& table) {
  for (const char* method :
       {"listCachePools", "listCacheDirectives", "refreshSuperUserGroupsConfiguration",
        "getDatanodeStorageReport", "saveNamespace", "finalizeUpgrade", "refreshNodes",
        "setBalancerBandwidth", "reportBadBlocks", "refreshUserToGroupsMappings",
        "getErasureCodingPolicies", "getErasureCodingCodecs", "getECTopologyResultForPolicies",
        "transitionToActive", "transitionToStandby", "transitionToObserver", "addJournalNode",
        "removeJournalNode"}) {
    table.AddWithoutPath(method, method);
  }
  table.AddWithoutPath("getDatanodeReport", "datanodeReport");
  table.AddWithoutPath("getSlowDatanodeReport", "slowDataNodesReport");
  // Readers of events poll, and Hadoop notes only those that it turns away.
  for (const char* method : {"getCurrentEditLogTxid", "getEditsFromTxid"}) {
    table.Add<hadoop::Empty>(method, [method](const auto& /*request*/) {
      return AuditTerms{.event = {.command = method}, .lines_of_success = [](const auto&...) {
                          return std::vector<AuditEvent>();
                        }};
    });
  }
  table.AddWithoutPath("rollEdits", "rollEditLog");
  table.Add<hadoop::SetSafeModeRequest>("setSafeMode", [](const auto& request) {
    return AuditTerms{
        {.command = absl::AsciiStrToLower(hadoop::SafeModeAction_Name(request.action()))}};
  });
  table.Add<hadoop::RollingUpgradeRequest>("rollingUpgrade", [](const auto& request) {
    std::string verb = "query";
    if (request.action() == hadoop::RollingUpgradeRequest::PREPARE) verb = "start";
    if (request.action() == hadoop::RollingUpgradeRequest::FINALIZE) verb = "finalize";
    return AuditTerms{{.command = verb + "RollingUpgrade"}};
  });
  for (const char* method :
       {"removeErasureCodingPolicy", "enableErasureCodingPolicy", "disableErasureCodingPolicy"}) {
    table.Add<hadoop::PolicyNameRequest>(method, [method](const auto& request) {
      return AuditTerms{.event = {.command = method, .source = request.ec_policy_name()},
                        .denial_has_no_source = true};
    });
  }
  table.Add<hadoop::ErasureCodingPolicies>("addErasureCodingPolicies", [](const auto& request) {
    std::vector<std::string> names;
    for (const auto& policy : request.ec_policies()) names.push_back(policy.name());
    return AuditTerms{.event = {.command = "addErasureCodingPolicies", .source = InBrackets(names)},
                      .denial_has_no_source = true};
  });
}

}  // namespace

void AuditCalls(const Auditor& auditor, const Services& services, wire::IpcProtocol& protocol) {
  if (!auditor.on()) return;
  CommandTable table(auditor, services, protocol);
  AuditReads(table);
  AuditChanges(table);
  AuditAttributes(table);
  AuditSnapshotsAndQuotas(table);
  AuditAdministration(table);
}

}  // namespace weft::namenode
