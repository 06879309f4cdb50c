#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "client/settings.h"
#include "datanode/worker/replica_checker.h"
#include "datanode/worker/right_of_way.h"
#include "datanode/worker/throttle.h"

namespace weft::proto {
class Task;
class TaskResult;
}  // namespace weft::proto

namespace weft::datanode {

class BufferBudget;

struct WorkerSettings {
  static Result<WorkerSettings> From(const Config& config);

  client::TransferSettings peers;
  /// For pieces that get files of their own.
  std::size_t restore_threads = 0;
};

/// Carries out the NameNode's tasks, each on the thread that calls. Thread-safe.
class Worker {
 public:
  /// All of these outlive the worker.
  struct Parts {
    ReplicaStore& store;
    ReplicaChecker& checker;
    BufferBudget& buffers;
    /// What `buffers` has in all.
    std::size_t buffer_bytes = 0;
    RepairLimits& limits;
    const RightOfWay& right_of_way;
    /// Whether replicas from another disk may arrive on this one just now. Shifts wait for it.
    std::function<bool(const std::string& disk_id)> may_arrive = [](const auto&) { return true; };
  };

  static std::unique_ptr<Worker> Make(const Parts& parts, const WorkerSettings& settings);
  virtual ~Worker() = default;

  /// Refuses a task of an epoch that is over. Returns soon after a stop, unless its disk hangs.
  /// The result has no id.
  virtual proto::TaskResult Perform(const std::string& pool, const proto::Task& task,
                                    const std::stop_token& stop) = 0;
};

}  // namespace weft::datanode
