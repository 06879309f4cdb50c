#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "common/thread_pool.h"
#include "datanode/worker/worker.h"

namespace weft::datanode {

/// Queues the NameNodes' tasks and runs them. Large restores, small ones, the same of the balancer,
/// verifications and lease recovery each have threads of their own, so none waits behind another
/// kind. A task that is stopped leaves its place at once, since it may hang in a disk and never
/// return. Thread-safe.
class TaskRunner {
 public:
  /// Of each kind. A task past this many is refused at once.
  static constexpr std::size_t kMaxWaitingTasks = 4096;

  /// Must be quick, and must not call the runner.
  using Answer = std::function<void(proto::TaskResult)>;

  /// Of the tasks that restore pieces, but for a balancer's moves.
  struct RepairCounts {
    std::uint64_t queued = 0;
    std::uint64_t running = 0;
    std::uint64_t completed = 0;
    std::uint64_t failed = 0;
    /// Those of the last two that were for a block group.
    std::uint64_t striped = 0;
    std::uint64_t striped_failed = 0;
  };

  /// The tasks that came on one stream.
  class Stream {
   public:
    Stream(TaskRunner& runner, std::string pool, Answer answer)
        : runner_(runner), pool_(std::move(pool)), answer_(std::move(answer)) {}
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    /// Stops the tasks without waiting for them. No answer comes after it.
    ~Stream();

    /// Each is answered once, perhaps before this returns.
    void Submit(proto::Task task);
    /// One that has not begun is answered at once.
    void Cancel(std::uint64_t id);

   private:
    friend TaskRunner;

    TaskRunner& runner_;
    const std::string pool_;
    const Answer answer_;
  };

  /// `worker` must outlive the runner, which waits for the tasks that are running.
  TaskRunner(Worker& worker, std::size_t restore_threads);

  /// Stops the pool's tasks of earlier epochs.
  void NoteEpoch(const std::string& pool, Epoch epoch);
  /// Answers at once the tasks that may hang in a disk that has left service. Fit to be the store's
  /// listener.
  void NoteDisk(const DiskChange& change);
  /// Stops all tasks, and refuses more.
  void StopAll();

  RepairCounts repairs();

 private:
  struct Job;
  using Jobs = std::map<std::pair<const Stream*, std::uint64_t>, std::shared_ptr<Job>>;

  /// The tasks of one kind.
  struct Queue {
    Queue(std::string name, std::size_t places);

    std::size_t free_places;
    std::map<std::uint64_t, std::shared_ptr<Job>> waiting;  // By arrival.
    ThreadPool threads;
  };

  Queue& QueueFor(const proto::Task& task);
  void Work(std::shared_ptr<Job> job);
  // These need mutex_.
  static std::shared_ptr<Job> BeginNext(Queue& queue);
  static void Withdraw(Job& job);
  void StartWaiting();
  void RaiseEpoch(const std::string& pool, Epoch epoch);
  void StopIf(const std::function<bool(const Job&)>& chosen, const std::string& reason);
  void Stop(const std::shared_ptr<Job>& job, const std::string& reason);
  void Finish(Job& job, proto::TaskResult result);

  Worker& worker_;

  std::mutex mutex_;  // Guards all below, and the jobs but for their tasks.
  Jobs unanswered_;
  std::map<std::string, Epoch> epochs_;
  bool stopping_ = false;
  std::uint64_t arrivals_ = 0;
  RepairCounts ended_repairs_;

  Queue large_restores_;
  Queue small_restores_;
  Queue large_moves_;
  Queue small_moves_;
  Queue shifts_;
  Queue verifications_;
  Queue recoveries_;
};

}  // namespace weft::datanode
