#include "namenode/checkpoint/service.h"

#include <atomic>

#include "common/log.h"
#include "common/pace.h"
#include "common/thread_pool.h"
#include "ec/checksum.h"
#include "hadoop/client_namenode.pb.h"
#include "namenode/checkpoint/local_checkpoint.h"
#include "namenode/checkpoint/origin.h"
#include "namenode/checkpoint/saved_images.h"
#include "namenode/checkpoint/sessions.h"
#include "namenode/namespace/permissions.h"

namespace weft::namenode {
namespace {

using proto::CheckpointRequest;

// Handlers only look things up and read a chunk; one worker does all that takes longer.
class CheckpointService {
 public:
  CheckpointService(CheckpointSource source, Settings settings, std::size_t retained)
      : source_(std::move(source)), settings_(std::move(settings)), retained_(retained) {}
  ~CheckpointService() { stopping_ = true; }

  Result<void> Admit(const wire::IpcCaller& caller, const CheckpointRequest& request) const {
    RETURN_IF_ERROR(CheckSuperuser(caller));
    RETURN_IF_ERROR(client::CheckCheckpointVersion(request.version()));
    ASSIGN_OR_RETURN(const proto::NamespaceIdentity identity, source_.identity());
    if (request.has_cluster_id() && request.cluster_id() != identity.cluster_id()) {
      return Fail(Code::kInvalidArgument, "it belongs to another cluster, {}",
                  identity.cluster_id());
    }
    return {};
  }

  Result<proto::CheckpointOrigin> Describe(const CheckpointRequest& /*request*/) {
    ASSIGN_OR_RETURN(const proto::NamespaceIdentity identity, source_.identity());
    return OriginOf(identity, source_.store.applied());
  }

  Result<proto::CheckpointSession> Open(const CheckpointRequest& /*request*/) {
    ASSIGN_OR_RETURN(const std::string id, sessions_.Open());
    if (const Result<void> queued = Submit([this, id] { sessions_.Settle(id, TakeFor(id)); });
        !queued) {
      sessions_.Close(id);
      return queued.error();
    }
    proto::CheckpointSession session;
    session.set_id(id);
    return session;
  }

  Result<proto::CheckpointSession> Poll(const CheckpointRequest& request) {
    ASSIGN_OR_RETURN(const auto checkpoint, sessions_.Use(request.session_id()));
    proto::CheckpointSession session;
    if (checkpoint) *session.mutable_manifest() = checkpoint->manifest();
    return session;
  }

  Result<proto::CheckpointChunk> Read(const CheckpointRequest& request) {
    ASSIGN_OR_RETURN(const auto checkpoint, sessions_.Use(request.session_id()));
    const auto file = static_cast<int>(request.file());
    if (!checkpoint || file < 0 || file >= checkpoint->manifest().files_size() ||
        request.offset() >= checkpoint->manifest().files(file).bytes()) {
      return Fail(Code::kInvalidArgument, "the checkpoint has no chunk at offset {} of file {}",
                  request.offset(), request.file());
    }
    proto::CheckpointChunk chunk;
    ASSIGN_OR_RETURN(*chunk.mutable_data(), checkpoint->ReadChunk(file, request.offset()));
    chunk.set_crc32c(ec::Crc32c(AsBytes(chunk.data())));
    return chunk;
  }

  Result<proto::CheckpointSession> Close(const CheckpointRequest& request) {
    sessions_.Close(request.session_id());
    sweeper_.Wake();
    return proto::CheckpointSession();
  }

  void Save(const hadoop::SaveNamespaceRequest& request,
            const wire::Reply<hadoop::BoolResponse>& reply) {
    Result<void> queued = CheckSuperuser(reply.caller());
    if (queued) queued = Submit([this, request, reply] { reply(SaveNow(request)); });
    if (!queued) reply(queued.error());
  }

 private:
  static constexpr std::size_t kMaxWaitingTasks = 2 * CheckpointSessions::kMaxSessions;

  Result<void> CheckSuperuser(const wire::IpcCaller& caller) const {
    return RequireSuperuser(settings_, source_.users.Identify(caller.user, caller.ip));
  }

  Result<void> CheckRunning() const {
    if (stopping_) return Fail(Code::kRetryLater, "the NameNode is stopping");
    return {};
  }

  Result<void> Submit(std::function<void()> task) {
    if (worker_.TrySubmit(std::move(task))) return {};
    return Fail(Code::kRetryLater, "{} checkpoints are waiting to be taken, which is the limit",
                kMaxWaitingTasks);
  }

  CheckpointSessions::Outcome TakeFor(const std::string& id) const {
    Pace pace;
    const auto still_wanted = [this, &id, &pace]() -> Result<void> {
      pace.Rest();
      if (!sessions_.IsOpen(id)) return Fail(Code::kNotFound, "its caller has gone");
      return CheckRunning();
    };
    RETURN_IF_ERROR(still_wanted());
    auto taken = TakeCheckpoint(source_, still_wanted);
    if (taken) return *std::move(taken);
    LogWarning("no checkpoint was taken: {}", taken.error().message());
    return taken.error();
  }

  Result<hadoop::BoolResponse> SaveNow(const hadoop::SaveNamespaceRequest& request) const {
    RETURN_IF_ERROR(CheckRunning());
    Pace pace;
    const auto keep_going = [this, &pace] {
      pace.Rest();
      return CheckRunning();
    };
    ASSIGN_OR_RETURN(const bool saved, SaveImage(source_, request, retained_, keep_going));
    hadoop::BoolResponse response;
    response.set_result(saved);
    return response;
  }

  const CheckpointSource source_;
  const Settings settings_;
  const std::size_t retained_;
  std::atomic<bool> stopping_ = false;
  CheckpointSessions sessions_{source_.clock};
  PeriodicTask sweeper_{"checkpoint-idle", std::chrono::seconds(5), [this] { sessions_.Sweep(); }};
  ThreadPool worker_{"checkpoint", 1, kMaxWaitingTasks};
};

template <typename Response>
void AddCheckpointMethod(wire::IpcProtocol& protocol, std::string_view name,
                         const std::shared_ptr<CheckpointService>& service,
                         Result<Response> (CheckpointService::*method)(const CheckpointRequest&)) {
  protocol.Serve<CheckpointRequest, Response>(
      name,
      [service, method](const wire::IpcCaller& caller,
                        const CheckpointRequest& request) -> Result<Response> {
        RETURN_IF_ERROR(service->Admit(caller, request));
        return std::invoke(method, *service, request);
      });
}

}  // namespace

Result<wire::IpcProtocol> CheckpointProtocol(CheckpointSource source,
                                             wire::IpcProtocol& client_protocol) {
  ASSIGN_OR_RETURN(const Settings settings, Settings::Load(source.config));
  ASSIGN_OR_RETURN(const auto retained,
                   source.config.GetInt("dfs.namenode.num.checkpoints.retained", 2, 1, INT32_MAX));
  RETURN_IF_ERROR(RemoveUnfinishedCheckpoints(source.directory));
  const auto service = std::make_shared<CheckpointService>(std::move(source), settings, retained);
  client_protocol.ServeLater<hadoop::SaveNamespaceRequest, hadoop::BoolResponse>(
      "saveNamespace", std::bind_front(&CheckpointService::Save, service));

  wire::IpcProtocol protocol(client::kCheckpointProtocol);
  AddCheckpointMethod(protocol, "describe", service, &CheckpointService::Describe);
  AddCheckpointMethod(protocol, "open", service, &CheckpointService::Open);
  AddCheckpointMethod(protocol, "poll", service, &CheckpointService::Poll);
  AddCheckpointMethod(protocol, "read", service, &CheckpointService::Read);
  AddCheckpointMethod(protocol, "close", service, &CheckpointService::Close);
  return protocol;
}

}  // namespace weft::namenode
