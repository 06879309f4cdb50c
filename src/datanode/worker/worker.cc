#include "datanode/worker/worker.h"

#include <chrono>

#include "datanode/worker/examine.h"
#include "datanode/worker/recovery.h"
#include "datanode/worker/restore.h"
#include "datanode/worker/shift.h"
#include "ec/geometry.h"

namespace weft::datanode {
namespace {

// Enough for every source of every restore that runs.
constexpr std::size_t kMaxIdlePeerConnections = 256;

class LocalWorker final : public Worker {
 public:
  LocalWorker(const Parts& parts, const WorkerSettings& settings)
      : parts_(parts),
        // Tasks run side by side, and each keeps its stripes in one core's cache.
        peers_(SystemClock(), settings.peers, /*name=*/"", /*use_spare_cores=*/false),
        heartbeats_(settings.peers.socket_timeout),
        memory_(parts.buffers, parts.buffer_bytes),
        move_memory_(parts.buffers, parts.buffer_bytes / 2),
        shop_{.store = parts.store,
              .peers = peers_,
              .heartbeats = heartbeats_,
              .memory = memory_,
              .limits = parts.limits,
              .right_of_way = parts.right_of_way} {}

  proto::TaskResult Perform(const std::string& pool, const proto::Task& task,
                            const std::stop_token& stop) override {
    proto::TaskResult result;
    if (const Result<void> done = Dispatch(pool, task, stop, result); !done) {
      result.set_failure(done.error().message());
    }
    return result;
  }

 private:
  Result<void> Dispatch(const std::string& pool, const proto::Task& task,
                        const std::stop_token& stop, proto::TaskResult& result) {
    RETURN_IF_ERROR(shop_.store.AcceptEpoch(pool, Epoch(task.epoch())));
    switch (task.kind_case()) {
      case proto::Task::kRestore:
        return Restore(task.restore().balances() ? ShopForMoves() : shop_, pool, task.restore(),
                       stop, result);
      case proto::Task::kVerifyReplica:
        return VerifyReplica(pool, task.verify_replica(), stop, result);
      case proto::Task::kVerifyGroup:
        return VerifyGroup(shop_, pool, task.verify_group(), stop, result);
      case proto::Task::kShift:
        return Shift(parts_, pool, task.shift(), stop);
      case proto::Task::kFence:
        result = Fence(shop_.store, pool, task.fence());
        return {};
      case proto::Task::kSettle:
        result = Settle(shop_.store, pool, task.settle());
        return {};
      default:
        return Fail(Code::kUnsupported, "this DataNode does not know that kind of task");
    }
  }

  // A move that its limit slows must not keep memory from repairs.
  Workshop ShopForMoves() {
    return {shop_.store, peers_, heartbeats_, move_memory_, shop_.limits, shop_.right_of_way};
  }

  Result<void> VerifyReplica(const std::string& pool, const proto::VerifyReplicaTask& task,
                             const std::stop_token& stop, proto::TaskResult& result) {
    const ReplicaName name{pool, BlockId(task.block_id()),
                           GenerationStamp(task.generation_stamp())};
    const auto pace = [&](std::size_t /*bytes*/) -> Result<void> {
      shop_.right_of_way.Yield();
      if (stop.stop_requested()) return Stopped();
      return {};
    };
    ASSIGN_OR_RETURN(const ReplicaChecker::Finding finding, parts_.checker.Check(name, pace));
    if (finding.replica.stamp != name.stamp) {
      return Fail(Code::kReplicaNotFound, "blk_{} has moved on to generation stamp {}", name.id,
                  finding.replica.stamp);
    }
    DescribeForTask(finding.replica, *result.mutable_replica());
    result.mutable_replica()->set_disk_id(finding.disk_id);
    if (finding.damaged) {
      proto::PiecePlace& place = *result.add_damaged();
      place.set_index(ec::IsStriped(name.id) ? ec::IndexInGroup(name.id) : 0);
      place.set_uuid(shop_.store.uuid());
      place.set_disk_id(finding.disk_id);
    }
    return {};
  }

  const Parts parts_;
  client::TransferContext peers_;
  client::Heartbeats heartbeats_;
  RepairMemory memory_;
  RepairMemory move_memory_;
  const Workshop shop_;
};

}  // namespace

Result<WorkerSettings> WorkerSettings::From(const Config& config) {
  using std::chrono::milliseconds;
  WorkerSettings settings;
  ASSIGN_OR_RETURN(settings.peers, client::TransferSettings::From(config));
  ASSIGN_OR_RETURN(settings.peers.use_host_names,
                   config.GetBool("dfs.datanode.use.datanode.hostname", false));
  settings.peers.max_idle_connections = kMaxIdlePeerConnections;
  constexpr std::string_view kSlowKey = "dfs.datanode.ec.reconstruction.stripedread.timeout.millis";
  ASSIGN_OR_RETURN(settings.peers.slow_read_threshold,
                   config.GetDuration(kSlowKey, std::chrono::seconds(2), milliseconds(1)));
  if (settings.peers.slow_read_threshold <= Duration::zero()) {
    return Fail(Code::kInvalidArgument, "{} must be at least 1ms", kSlowKey);
  }
  ASSIGN_OR_RETURN(settings.restore_threads,
                   config.GetInt("dfs.datanode.ec.reconstruction.threads", 4, 1, 1024));
  return settings;
}

std::unique_ptr<Worker> Worker::Make(const Parts& parts, const WorkerSettings& settings) {
  return std::make_unique<LocalWorker>(parts, settings);
}

}  // namespace weft::datanode
