#include "namenode/fsck/service.h"

#include <absl/cleanup/cleanup.h>

#include <atomic>

#include "common/log.h"
#include "common/pace.h"
#include "common/text.h"
#include "common/thread_pool.h"
#include "daemon/web_user.h"
#include "namenode/fsck/reports.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"

namespace weft::namenode::fsck {
namespace {

constexpr int kMaxRunningReports = 16;
constexpr std::size_t kMaxRunningLists = 2;
constexpr std::size_t kMaxWaitingLists = 32;

class ReportService {
 public:
  ReportService(Config config, Namespace& names, Address self, Auditor auditor)
      : config_(std::move(config)),
        names_(names),
        self_(std::move(self)),
        auditor_(std::move(auditor)) {}

  Result<void> Serve(const HttpRequest& request, HttpResponse& response) {
    const Options options = Options::From(request.target);
    ASSIGN_OR_RETURN(const Caller caller, Admit(request, options));
    const absl::Cleanup leave = [this] { --running_; };
    if (++running_ > kMaxRunningReports) {
      return Fail(Code::kRetryLater, "{} fscks are running, which is the limit",
                  kMaxRunningReports);
    }
    GiveWayToCalls();
    Output out(response, /*prose=*/!options.json);
    const auto json = options.json ? std::make_unique<JsonReport>(options, out) : nullptr;
    const std::string opening = fmt::format(
        "FSCK started by {} (auth:SIMPLE) from /{}{} at {}", Printable(caller.user), caller.ip,
        options.block_names ? "" : " for path " + Printable(options.path), DateText());
    LogInfo("{}", opening);
    out.Print("{}\n", opening);

    const Result<void> reported =
        Report(Errand(names_, caller, [&out] { return out.Flush(); }), options, out, json.get());
    if (json) json->End(reported);
    auditor_.Record(
        {.allowed = reported.ok(),
         .user = caller.user,
         .ip = caller.ip,
         .command = "fsck",
         .source = options.block_names
                       ? fmt::format("blocksIds=[{}]", fmt::join(*options.block_names, ", "))
                       : options.path});
    if (reported) return out.Flush();
    LogWarning("fsck of {} failed: {}", options.path, reported.error().message());
    out.PrintEnding();
    out.Print("\n{}\n\n\nFsck on path '{}' FAILED", Printable(reported.error().message()),
              Printable(options.path));
    RETURN_IF_ERROR(out.Flush());
    // Hadoop's command would ask for the rest of a failed list for ever, unless it is cut short.
    // It knows only the refusal of one who is no superuser.
    const bool understood =
        json || reported.error().message().starts_with("Access denied for user");
    return options.list_corrupt && !understood ? reported : Result<void>();
  }

 private:
  Result<Caller> Admit(const HttpRequest& request, const Options& options) const {
    const auto& query = request.target.query;
    if (request.from_browser && (options.move || options.remove || options.replicate)) {
      return Fail(Code::kPermissionDenied, "a browser may ask for reports, but change nothing");
    }
    if (query.contains("doas")) return Fail(Code::kUnsupported, "doas is not supported");
    if (query.contains("pool")) {
      ASSIGN_OR_RETURN(const proto::NamespaceIdentity identity, names_.identity());
      if (query.at("pool") != identity.pool_id()) {
        return Fail(Code::kInvalidArgument, "this is a NameNode of another cluster, {}",
                    identity.cluster_id());
      }
    }
    std::string user = StaticWebUser(config_);
    for (const char* key : {"ugi", "user.name"}) {
      if (query.contains(key) && !query.at(key).empty()) user = query.at(key);
    }
    RETURN_IF_ERROR(CheckNameLength("user", user));
    return names_.users().Identify(user, request.peer_ip);
  }

  Result<void> Report(const Errand& errand, const Options& options, Output& out,
                      JsonReport* json) const {
    if (options.block_names) return ReportBlocks(errand, options, out, json);
    bool exists = false;
    RETURN_IF_ERROR(errand.Read([&](View& view) -> Result<void> {
      ASSIGN_OR_RETURN(const Path path, Resolve(view, options.path));
      exists = path.exists();
      return {};
    }));
    if (!exists) {
      if (json != nullptr) return Fail(Code::kNotFound, "Path '{}' does not exist", options.path);
      out.Print("\n\nPath '{}' does not exist", Printable(options.path));
      return {};
    }
    if (options.list_corrupt) return ReportLostBlocks(errand, options, out, json);
    std::unique_ptr<Disposal> disposal;
    if (options.move || options.remove) {
      ASSIGN_OR_RETURN(disposal, Disposal::Open(errand, options, config_, self_));
    }
    return ReportTree(errand, options, disposal.get(), out, json);
  }

  const Config config_;
  Namespace& names_;
  const Address self_;
  const Auditor auditor_;
  std::atomic<int> running_ = 0;
};

/// A search may be long, so it has no handler's thread.
class ListService {
 public:
  ListService(Namespace& names, int page_files) : names_(names), page_files_(page_files) {}
  ~ListService() { stopping_ = true; }

  void Serve(const hadoop::ListCorruptFileBlocksRequest& request,
             const wire::Reply<hadoop::ListCorruptFileBlocksResponse>& reply) {
    const Errand errand(names_, names_.users().Identify(reply.caller().user, reply.caller().ip),
                        [this] { return CheckRunning(); });
    const bool accepted = workers_.TrySubmit([this, errand, request, reply] {
      GiveWayToCalls();
      reply(ListCorruptFiles(errand, request, page_files_));
    });
    if (accepted) return;
    reply(Fail(Code::kRetryLater, "{} searches for corrupt files are waiting, which is the limit",
               kMaxWaitingLists));
  }

 private:
  Result<void> CheckRunning() const {
    if (stopping_) return Fail(Code::kRetryLater, "the NameNode is stopping");
    return {};
  }

  Namespace& names_;
  const int page_files_;
  std::atomic<bool> stopping_ = false;
  ThreadPool workers_{"list-corrupt", kMaxRunningLists, kMaxWaitingLists};
};

}  // namespace

HttpRoute Route(const Config& config, Namespace& names, const Address& self, Auditor auditor) {
  const auto service = std::make_shared<ReportService>(config, names, self, std::move(auditor));
  return {.path = "/fsck", .serve = std::bind_front(&ReportService::Serve, service)};
}

Result<void> ServeListCorruptFileBlocks(const Config& config, Namespace& names,
                                        wire::IpcProtocol& client_protocol) {
  ASSIGN_OR_RETURN(
      const auto page_files,
      config.GetInt("dfs.namenode.max-corrupt-file-blocks-returned", 100, 1, INT32_MAX));
  const auto service = std::make_shared<ListService>(names, static_cast<int>(page_files));
  client_protocol
      .ServeLater<hadoop::ListCorruptFileBlocksRequest, hadoop::ListCorruptFileBlocksResponse>(
          "listCorruptFileBlocks", std::bind_front(&ListService::Serve, service));
  return {};
}

}  // namespace weft::namenode::fsck
