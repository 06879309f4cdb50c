#include "namenode/audit/commands.h"

#include <absl/strings/ascii.h>

#include "hadoop/client_namenode.pb.h"
#include "hadoop/erasure_coding.pb.h"
#include "hadoop/rewriting.pb.h"
#include "hadoop/upgrade.pb.h"
#include "namenode/audit/audited_call.h"

namespace weft::namenode {
namespace {

using Shown = AuditTerms::Shown;
using IfFalse = AuditTerms::IfFalse;
using RawHandler = wire::IpcProtocol::RawHandler;

class CommandTable {
 public:
  CommandTable(const Auditor& auditor, const Services& services, wire::IpcProtocol& protocol)
      : auditor_(auditor), services_(services), protocol_(protocol) {}

  /// `terms_of(Request&)` returns the AuditTerms.
  template <typename Request, typename TermsOf>
  void Add(std::string_view method, TermsOf terms_of) {
    AddRaw(method, [terms_of](std::string_view bytes) -> std::optional<AuditTerms> {
      Request request;
      if (!wire::TakeDelimited(bytes, request)) return std::nullopt;
      return terms_of(request);
    });
  }

  /// For a request with a `src`.
  template <typename Request = hadoop::PathRequest>
  void AddOnPath(std::string_view method, const char* command, Shown shown = Shown::kNothing,
                 IfFalse if_false = IfFalse::kAllowed) {
    Add<Request>(method, [=](const Request& request) {
      return AuditTerms{{.command = command, .source = request.src()}, shown, if_false};
    });
  }

  void AddWithoutPath(std::string_view method, const char* command) {
    AddRaw(method,
           [command](std::string_view /*bytes*/) { return AuditTerms{{.command = command}}; });
  }

 private:
  void AddRaw(std::string_view method,
              const std::function<std::optional<AuditTerms>(std::string_view)>& terms_of) {
    protocol_.Wrap(method, [&](RawHandler serve) -> RawHandler {
      return [&auditor = auditor_, &services = services_, terms_of, serve = std::move(serve)](
                 std::string_view bytes, std::shared_ptr<wire::IpcCall> call) {
        // A request that cannot be read is refused, and does nothing.
        if (std::optional<AuditTerms> terms = terms_of(bytes)) {
          call =
              std::make_shared<AuditedCall>(std::move(call), *std::move(terms), auditor, services);
        }
        serve(bytes, std::move(call));
      };
    });
  }

  const Auditor& auditor_;
  const Services& services_;
  wire::IpcProtocol& protocol_;
};

// As Java prints a list.
template <typename Names>
std::string InBrackets(const Names& names) {
  return fmt::format("[{}]", fmt::join(names, ", "));
}

void AuditReads(CommandTable& table) {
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
       {"listOpenFiles", "getDatanodeStorageReport", "saveNamespace", "finalizeUpgrade",
        "refreshNodes", "setBalancerBandwidth", "reportBadBlocks", "refreshUserToGroupsMappings",
        "getErasureCodingPolicies", "getErasureCodingCodecs", "getECTopologyResultForPolicies",
        "transitionToActive", "transitionToStandby", "transitionToObserver", "addJournalNode",
        "removeJournalNode"}) {
    table.AddWithoutPath(method, method);
  }
  table.AddWithoutPath("getDatanodeReport", "datanodeReport");
  table.AddWithoutPath("getSlowDatanodeReport", "slowDataNodesReport");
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
  AuditAdministration(table);
}

}  // namespace weft::namenode
