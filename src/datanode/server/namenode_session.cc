#include "datanode/server/namenode_session.h"

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "common/log.h"
#include "common/thread_pool.h"
#include "daemon/grpc.h"
#include "datanode/server/reporter.h"
#include "ec/geometry.h"
#include "weft/datanode.grpc.pb.h"

namespace weft::datanode {
namespace {

using Stream = grpc::ClientReaderWriter<proto::FromDataNode, proto::FromNameNode>;

constexpr std::chrono::milliseconds kPauseWhileAbsent{100};
constexpr std::chrono::seconds kPauseAfterRefusal{1};
constexpr std::chrono::seconds kFarewellPatience{1};

bool IsAbsent(const Error& error) {
  return error.code() == Code::kUnreachable || error.code() == Code::kRetryLater ||
         error.code() == Code::kTimeout;
}

std::optional<BlockId> ReplicaVouchedFor(const proto::Task& task) {
  if (task.has_verify_replica()) return BlockId(task.verify_replica().block_id());
  const proto::RestoreTask& move = task.restore();
  if (!move.balances() || move.targets().empty()) return std::nullopt;
  const BlockId id(move.block().block_id());
  if (!move.block().has_policy()) return id;
  return ec::InternalBlockId(id, static_cast<int>(move.targets(0).index() % ec::kMaxWidth));
}

class GrpcSession final : public NameNodeSession {
 public:
  GrpcSession(const SessionContext& context, TaskRunner& tasks, OnJoin on_join, Address namenode,
              Outbox& outbox)
      : context_(context),
        tasks_(tasks),
        on_join_(std::move(on_join)),
        namenode_(std::move(namenode)),
        stub_(proto::DataNodeSessions::NewStub(NewChannel(namenode_))),
        outbox_(outbox),
        thread_([this] { Run(); }) {}

  ~GrpcSession() override {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    outbox_.Close();
    changed_.wait_for(lock, kFarewellPatience, [this] { return !reporting_; });
    if (call_ != nullptr) call_->TryCancel();
    lock.unlock();
    thread_.join();
  }

  SessionStatus status() override {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 private:
  void Run() {
    NameThisThread("namenode");
    std::unique_lock lock(mutex_);
    bool unreachable = false;
    while (!stopping_) {
      grpc::ClientContext call;
      // Only a waiting call drives gRPC's connection attempts; without one, each takes seconds.
      // The first try after anything else fails fast, so that its cause is logged.
      call.set_wait_for_ready(unreachable);
      call_ = &call;
      lock.unlock();
      const Error cause = Call(call);
      lock.lock();
      call_ = nullptr;
      reporting_ = false;
      status_.fault = cause.message();
      changed_.notify_all();
      unreachable = cause.code() == Code::kUnreachable;
      if (!stopping_) LogOnce(cause);
      changed_.wait_for(lock, IsAbsent(cause) ? kPauseWhileAbsent : kPauseAfterRefusal,
                        [this] { return stopping_; });
    }
  }

  // Returns why the stream ended.
  Error Call(grpc::ClientContext& call) {
    const std::unique_ptr<Stream> stream = stub_->Session(&call);
    proto::FromNameNode first;
    if (stream->Write(Hello()) && stream->Read(&first)) {
      const Result<Epoch> joined = Join(first);
      if (!joined) {
        call.TryCancel();
        stream->Finish();
        return joined.error();
      }
      Converse(*stream, first.welcome().block_pool_id(), *joined);
    }
    const Result<void> ending = FromStatus(stream->Finish());
    return ending ? Error(Code::kUnreachable, "it closed the stream") : ending.error();
  }

  proto::FromDataNode Hello() const {
    proto::FromDataNode message;
    proto::Hello& hello = *message.mutable_hello();
    hello.set_protocol_version(proto::DATA_NODE_PROTOCOL_CURRENT);
    hello.set_cluster_id(context_.store.cluster_id());
    hello.set_uuid(context_.store.uuid());
    hello.set_host_name(context_.endpoints.host_name);
    hello.set_ip(context_.endpoints.ip);
    hello.set_transfer_port(context_.endpoints.transfer_port);
    hello.set_ipc_port(context_.endpoints.ipc_port);
    hello.set_http_port(context_.endpoints.http_port);
    return message;
  }

  // Returns the epoch that it has accepted, or zero.
  Result<Epoch> Join(const proto::FromNameNode& first) {
    const proto::Welcome& welcome = first.welcome();
    if (welcome.cluster_id().empty() || welcome.block_pool_id().empty()) {
      return Fail(Code::kProtocol, "it did not begin by naming its cluster and block pool");
    }
    if (welcome.protocol_version() != proto::DATA_NODE_PROTOCOL_CURRENT) {
      return Fail(Code::kProtocol, "it speaks protocol version {}, and this DataNode version {}",
                  welcome.protocol_version(), static_cast<int>(proto::DATA_NODE_PROTOCOL_CURRENT));
    }
    RETURN_IF_ERROR(context_.store.Join(welcome.cluster_id()));
    ASSIGN_OR_RETURN(const Epoch accepted, Accept(welcome.block_pool_id(), Epoch(welcome.epoch())));
    on_join_(welcome.block_pool_id());
    LogInfo("Joined NameNode {}: block pool {}", namenode_.ToString(), welcome.block_pool_id());
    logged_cause_.clear();
    const std::scoped_lock lock(mutex_);
    status_ = {.namenode = namenode_,
               .cluster_id = welcome.cluster_id(),
               .pool = welcome.block_pool_id(),
               .fault = ""};
    return accepted;
  }

  // A follower, or a NameNode that has been superseded, hears reports under no epoch.
  Result<Epoch> Accept(const std::string& pool, Epoch epoch) {
    const Result<void> accepted = context_.store.AcceptEpoch(pool, epoch);
    if (!accepted && accepted.error().code() != Code::kStandby) return accepted.error();
    if (epoch == Epoch()) return epoch;
    if (!accepted) {
      LogWarning("NameNode {} will not be obeyed: {}", namenode_.ToString(),
                 accepted.error().message());
      return Epoch();
    }
    tasks_.NoteEpoch(pool, epoch);
    LogInfo("NameNode {} is active in epoch {}", namenode_.ToString(), epoch);
    return epoch;
  }

  void Converse(Stream& stream, const std::string& pool, Epoch accepted) {
    {
      const std::scoped_lock lock(mutex_);
      reporting_ = !stopping_;
      if (reporting_) outbox_.Open(pool, accepted);
    }
    ThreadPool commands("commands", 1, 0);
    const bool listening = commands.TrySubmit([&] {
      TaskRunner::Stream tasks(tasks_, pool, std::bind_front(&Outbox::AddResult, &outbox_));
      for (proto::FromNameNode command; stream.Read(&command);) Obey(command, pool, tasks);
      outbox_.Close();
    });
    if (!listening) {
      LogWarning("No thread can be started to hear NameNode {}", namenode_.ToString());
      outbox_.Close();
    }
    ReportUntilClosed(context_, pool, outbox_,
                      [&](const proto::FromDataNode& message) { return stream.Write(message); });
    stream.WritesDone();
  }

  void Obey(proto::FromNameNode& command, const std::string& pool, TaskRunner::Stream& tasks) {
    if (command.has_next_slice()) {
      outbox_.AllowNextSlice();
    } else if (command.has_tasks()) {
      proto::Tasks& given = *command.mutable_tasks();
      for (proto::Task& task : *given.mutable_tasks()) Submit(std::move(task), pool, tasks);
      for (const std::uint64_t id : given.cancelled_ids()) tasks.Cancel(id);
    } else if (command.has_delete_replicas()) {
      Delete(command.delete_replicas(), pool);
    } else if (command.has_balance_limit() && context_.move_limit != nullptr) {
      LogInfo("The balancer's limit is now {} bytes a second", command.balance_limit());
      context_.move_limit->SetLimit(command.balance_limit());
    } else if (!command.has_promotion()) {
      LogWarning("NameNode {} sent a command that this DataNode does not know",
                 namenode_.ToString());
    } else if (const auto accepted = Accept(pool, Epoch(command.promotion().epoch()))) {
      outbox_.RequestReport(*accepted);
    } else {
      outbox_.Close();  // Joining again tries again, and logs the cause.
    }
  }

  // A verified replica is one that the NameNode may count on, whatever it has asked for before. So
  // is a moved one, whose source goes next.
  void Submit(proto::Task task, const std::string& pool, TaskRunner::Stream& tasks) {
    const std::optional<BlockId> id = ReplicaVouchedFor(task);
    if (!id || !context_.deleter.Threatens(pool, *id)) return tasks.Submit(std::move(task));
    proto::TaskResult result;
    result.set_id(task.id());
    result.set_failure(fmt::format("blk_{} is waiting to be deleted", *id));
    outbox_.AddResult(std::move(result));
  }

  void Delete(const proto::DeleteReplicas& command, const std::string& pool) {
    std::map<std::string, std::vector<ReplicaName>> by_disk;
    for (const proto::DeleteReplicas::Replica& replica : command.replicas()) {
      by_disk[replica.disk_id()].push_back({.pool = pool,
                                            .id = BlockId(replica.block_id()),
                                            .stamp = GenerationStamp(replica.generation_stamp())});
    }
    const Epoch epoch(command.epoch());
    for (auto& [disk_id, names] : by_disk) {
      const Result<void> queued = context_.deleter.Submit(disk_id, epoch, std::move(names));
      if (queued) continue;
      LogWarning("Dropped deletions from NameNode {}: {}", namenode_.ToString(),
                 queued.error().message());
      // Once the backlog is gone, the report shows the NameNode what is left to delete.
      if (queued.error().code() == Code::kRetryLater) outbox_.RequestReport();
    }
  }

  void LogOnce(const Error& cause) {
    // The wording of a failed connection varies from one try to the next.
    std::string key = cause.code() == Code::kUnreachable ? "unreachable" : cause.message();
    if (key == logged_cause_) return;
    logged_cause_ = std::move(key);
    LogWarning("No session with NameNode {}, and still trying: {}", namenode_.ToString(),
               cause.message());
  }

  const SessionContext& context_;
  TaskRunner& tasks_;
  const OnJoin on_join_;
  const Address namenode_;
  const std::unique_ptr<proto::DataNodeSessions::Stub> stub_;
  Outbox& outbox_;
  std::string logged_cause_;  // Only for thread_.

  std::mutex mutex_;  // Guards call_, status_ and the flags.
  std::condition_variable changed_;
  SessionStatus status_{.namenode = namenode_};
  grpc::ClientContext* call_ = nullptr;
  bool reporting_ = false;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace

std::unique_ptr<NameNodeSession> NameNodeSession::Start(const SessionContext& context,
                                                        TaskRunner& tasks, OnJoin on_join,
                                                        Address namenode, Outbox& outbox) {
  return std::make_unique<GrpcSession>(context, tasks, std::move(on_join), std::move(namenode),
                                       outbox);
}

}  // namespace weft::datanode
