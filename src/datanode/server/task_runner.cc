#include "datanode/server/task_runner.h"

#include <algorithm>
#include <stop_token>

#include "weft/tasks.pb.h"

namespace weft::datanode {
namespace {

// Such a piece goes into a pack. The more of them are under way, the more share each sync.
constexpr std::uint64_t kSmallPieceBytes = 256 * kKiB;
constexpr std::size_t kSmallRestoreThreads = 32;
// Between this DataNode's own disks: as many large pieces as a NameNode gives it at once.
constexpr std::size_t kShiftThreads = 8;
constexpr std::size_t kVerificationThreads = 2;
// They only wait for disks, and one that hangs must leave threads for the others.
constexpr std::size_t kRecoveryThreads = 64;
// The threads beyond the first are for tasks that were stopped and have yet to return.
constexpr std::size_t kThreadsForEachPlace = 8;

// That of the first piece, which is the longest.
std::uint64_t LongestPieceBytes(const proto::BlockFacts& block) {
  if (!block.has_policy()) return block.length();
  const proto::BlockFacts::Policy& policy = block.policy();
  return std::max<std::uint64_t>(std::min<std::uint64_t>(block.length(), policy.cell_bytes()),
                                 block.length() / std::max(policy.data_units(), 1U));
}

bool IsRepair(const proto::Task& task) { return task.has_restore() && !task.restore().balances(); }

void CountEnding(const proto::Task& task, bool failed, TaskRunner::RepairCounts& counts) {
  if (!IsRepair(task)) return;
  ++(failed ? counts.failed : counts.completed);
  if (!task.restore().block().has_policy()) return;
  ++counts.striped;
  if (failed) ++counts.striped_failed;
}

proto::TaskResult FailedResult(std::uint64_t id, const std::string& cause) {
  proto::TaskResult result;
  result.set_id(id);
  result.set_failure(cause);
  return result;
}

}  // namespace

struct TaskRunner::Job {
  const std::string pool;
  const proto::Task task;
  Queue& queue;
  const std::uint64_t arrival;
  const Stream* stream = nullptr;  // Null once it has been answered, or cannot be.
  bool begun = false;
  bool has_place = false;
  std::stop_source stop{};
  std::string reason{};  // For the stop.
};

TaskRunner::Queue::Queue(std::string name, std::size_t places)
    : free_places(places),
      threads(std::move(name), kThreadsForEachPlace * places, kMaxWaitingTasks) {}

TaskRunner::TaskRunner(Worker& worker, std::size_t restore_threads)
    : worker_(worker),
      large_restores_("restore", restore_threads),
      small_restores_("restore-small", kSmallRestoreThreads),
      large_moves_("move", restore_threads),
      small_moves_("move-small", kSmallRestoreThreads),
      shifts_("shift", kShiftThreads),
      verifications_("verify", kVerificationThreads),
      recoveries_("recover", kRecoveryThreads) {}

TaskRunner::Stream::~Stream() {
  const std::scoped_lock lock(runner_.mutex_);
  std::erase_if(runner_.unanswered_, [this](const auto& entry) {
    Job& job = *entry.second;
    if (job.stream != this) return false;
    job.stream = nullptr;
    job.stop.request_stop();
    Withdraw(job);
    return true;
  });
  runner_.StartWaiting();
}

void TaskRunner::Stream::Submit(proto::Task task) {
  const std::uint64_t id = task.id();
  const Epoch epoch(task.epoch());
  Queue& queue = runner_.QueueFor(task);
  const std::scoped_lock lock(runner_.mutex_);
  const auto job = std::make_shared<Job>(Job{.pool = pool_,
                                             .task = std::move(task),
                                             .queue = queue,
                                             .arrival = ++runner_.arrivals_,
                                             .stream = this});
  runner_.RaiseEpoch(pool_, epoch);
  if (!runner_.unanswered_.try_emplace({this, id}, job).second) {
    return answer_(FailedResult(id, "a task with this id is under way"));
  }
  if (runner_.stopping_) {
    runner_.Stop(job, "the DataNode is stopping");
  } else if (epoch == Epoch() || epoch < runner_.epochs_[pool_]) {
    runner_.Stop(job, fmt::format("epoch {} is over", epoch));
  } else if (queue.waiting.size() >= kMaxWaitingTasks) {
    runner_.Stop(job, fmt::format("{} tasks of this kind are already waiting", kMaxWaitingTasks));
  } else {
    queue.waiting.emplace(job->arrival, job);
    runner_.StartWaiting();
  }
}

void TaskRunner::Stream::Cancel(std::uint64_t id) {
  const std::scoped_lock lock(runner_.mutex_);
  const auto found = runner_.unanswered_.find({this, id});
  if (found == runner_.unanswered_.end()) return;
  const std::shared_ptr<Job> job = found->second;  // Its entry may go.
  runner_.Stop(job, "it was cancelled");
  runner_.StartWaiting();
}

void TaskRunner::NoteEpoch(const std::string& pool, Epoch epoch) {
  const std::scoped_lock lock(mutex_);
  RaiseEpoch(pool, epoch);
}

void TaskRunner::NoteDisk(const DiskChange& change) {
  if (change.kind == DiskChange::Kind::kJoined) return;
  const std::string reason = fmt::format("disk {} has left service", change.disk_id);
  const std::scoped_lock lock(mutex_);
  for (auto entry = unanswered_.begin(); entry != unanswered_.end();) {
    const std::shared_ptr<Job> job = (entry++)->second;
    if (!job->begun) continue;
    const auto& targets = job->task.restore().targets();
    const auto target = std::ranges::find(targets, change.disk_id, &proto::PiecePlace::disk_id);
    const proto::ShiftTask& shift = job->task.shift();
    const bool shifts =
        shift.from_disk_id() == change.disk_id || shift.to_disk_id() == change.disk_id;
    // A verification does not name its disk, and is cheap to repeat.
    if (target == targets.end() && !shifts && !job->task.has_verify_replica()) continue;
    Stop(job, reason);
    proto::TaskResult result = FailedResult(job->task.id(), reason);
    if (target != targets.end()) *result.add_unreachable() = *target;
    Finish(*job, std::move(result));
  }
  StartWaiting();
}

void TaskRunner::StopAll() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  StopIf([](const Job&) { return true; }, "the DataNode is stopping");
}

TaskRunner::RepairCounts TaskRunner::repairs() {
  const std::scoped_lock lock(mutex_);
  RepairCounts counts = ended_repairs_;
  for (const auto& [key, job] : unanswered_) {
    if (IsRepair(job->task)) ++(job->begun ? counts.running : counts.queued);
  }
  return counts;
}

TaskRunner::Queue& TaskRunner::QueueFor(const proto::Task& task) {
  if (task.has_fence() || task.has_settle()) return recoveries_;
  if (task.has_shift()) return shifts_;
  if (!task.has_restore()) return verifications_;
  const bool small = LongestPieceBytes(task.restore().block()) <= kSmallPieceBytes;
  if (task.restore().balances()) return small ? small_moves_ : large_moves_;
  return small ? small_restores_ : large_restores_;
}

void TaskRunner::Work(std::shared_ptr<Job> job) {
  while (job) {
    proto::TaskResult result = worker_.Perform(job->pool, job->task, job->stop.get_token());
    const std::scoped_lock lock(mutex_);
    if (!result.failure().empty() && job->stop.stop_requested()) result.set_failure(job->reason);
    // The writer may have been handed to the next process, which would know of no fence.
    if (stopping_ && job->task.has_fence()) result = FailedResult(job->task.id(), job->reason);
    if (job->stream != nullptr) Finish(*job, std::move(result));
    Withdraw(*job);
    job = BeginNext(job->queue);
  }
}

std::shared_ptr<TaskRunner::Job> TaskRunner::BeginNext(Queue& queue) {
  if (queue.free_places == 0 || queue.waiting.empty()) return nullptr;
  std::shared_ptr<Job> job = std::move(queue.waiting.extract(queue.waiting.begin()).mapped());
  --queue.free_places;
  job->begun = job->has_place = true;
  return job;
}

void TaskRunner::Withdraw(Job& job) {
  job.queue.waiting.erase(job.arrival);
  if (std::exchange(job.has_place, false)) ++job.queue.free_places;
}

void TaskRunner::StartWaiting() {
  for (Queue* queue : {&large_restores_, &small_restores_, &large_moves_, &small_moves_, &shifts_,
                       &verifications_, &recoveries_}) {
    while (const std::shared_ptr<Job> job = BeginNext(*queue)) {
      if (queue->threads.TrySubmit([this, job] { Work(job); })) continue;
      Withdraw(*job);
      Finish(*job, FailedResult(job->task.id(), "no thread can be had for it"));
    }
  }
}

void TaskRunner::RaiseEpoch(const std::string& pool, Epoch epoch) {
  Epoch& highest = epochs_[pool];
  if (epoch <= highest) return;
  highest = epoch;
  StopIf([&](const Job& job) { return job.pool == pool; },
         fmt::format("its epoch is over: this DataNode has seen epoch {}", epoch));
}

void TaskRunner::StopIf(const std::function<bool(const Job&)>& chosen, const std::string& reason) {
  for (auto entry = unanswered_.begin(); entry != unanswered_.end();) {
    const std::shared_ptr<Job> job = (entry++)->second;
    if (chosen(*job)) Stop(job, reason);
  }
  StartWaiting();
}

void TaskRunner::Stop(const std::shared_ptr<Job>& job, const std::string& reason) {
  Withdraw(*job);
  if (!job->begun) return Finish(*job, FailedResult(job->task.id(), reason));
  if (job->stop.request_stop()) job->reason = reason;
}

void TaskRunner::Finish(Job& job, proto::TaskResult result) {
  const Stream* const stream = std::exchange(job.stream, nullptr);
  result.set_id(job.task.id());
  CountEnding(job.task, !result.failure().empty(), ended_repairs_);
  unanswered_.erase({stream, job.task.id()});
  stream->answer_(std::move(result));
}

}  // namespace weft::datanode
