#include "namenode/namespace/recoverer.h"

#include <bit>

#include "common/log.h"
#include "namenode/blocks/recovery/attempt.h"
#include "namenode/namespace/recoveries.h"
#include "namenode/namespace/takeover.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kMaxRecoveriesAtOnce = 256;
constexpr std::chrono::milliseconds kRecoveryTick{100};

// Brings work from any thread to one. The callbacks that hold it may outlive that thread.
class Mailbox {
 public:
  using Letter = std::function<void()>;

  void Open(PeriodicTask& reader) {
    const std::lock_guard lock(mutex_);
    reader_ = &reader;
  }
  void Close() {
    const std::lock_guard lock(mutex_);
    reader_ = nullptr;
  }
  void Post(Letter letter) {
    const std::lock_guard lock(mutex_);
    letters_.push_back(std::move(letter));
    if (reader_ != nullptr) reader_->Wake();
  }
  std::vector<Letter> Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(letters_, {});
  }

 private:
  std::mutex mutex_;  // Guards all below.
  PeriodicTask* reader_ = nullptr;
  std::vector<Letter> letters_;
};

class RunningRecoverer final : public Recoverer {
 public:
  RunningRecoverer(Sequencer& sequencer, const Services& services)
      : sequencer_(sequencer), services_(services) {
    mailbox_->Open(worker_);
    services_.recoveries.SetListener([this] { worker_.Wake(); });
  }

  ~RunningRecoverer() override {
    services_.recoveries.SetListener({});
    mailbox_->Close();
  }

 private:
  struct Job {
    Recoveries::Turn turn;
    std::optional<RecoveryOrder> order{};
    std::optional<RecoveryAttempt> attempt{};  // While DataNodes are being asked.
  };
  using JobRef = std::shared_ptr<Job>;

  void Work() {
    for (const Mailbox::Letter& letter : mailbox_->Take()) letter();
    const Instant now = services_.clock.Now();
    if (now >= next_tick_) {
      next_tick_ = now + kRecoveryTick / 2;
      services_.recoveries.WakeOverdue();
      for (const JobRef& job : std::vector(jobs_.begin(), jobs_.end())) {
        if (job->attempt) Follow(job, job->attempt->OnTick(now));
      }
    }
    while (jobs_.size() < kMaxRecoveriesAtOnce) {
      const std::optional<Recoveries::Turn> turn = services_.recoveries.TakeTurn();
      if (!turn) break;
      Prepare(*jobs_.insert(std::make_shared<Job>(Job{.turn = *turn})).first);
    }
  }

  // `next` runs on the worker's thread once the edit has committed.
  void Commit(const JobRef& job, std::string_view operation,
              std::function<Result<void>(Edit&)> plan,
              void (RunningRecoverer::*next)(const JobRef&)) {
    sequencer_.Submit({.operation = operation,
                       .caller = Caller::NameNode(),
                       .plan = std::move(plan),
                       .done = [this, job, next, mailbox = mailbox_](const Result<void>& outcome) {
                         mailbox->Post([this, job, next, outcome] {
                           outcome ? (this->*next)(job) : GiveUp(job, outcome.error());
                         });
                       }});
  }

  void Prepare(const JobRef& job) {
    const auto plan = [job](Edit& edit) -> Result<void> {
      ASSIGN_OR_RETURN(job->order, PrepareRecovery(edit, job->turn.file, job->turn.unused_stamp));
      return {};
    };
    Commit(job, "beginRecovery", plan, &RunningRecoverer::Begin);
  }

  void Begin(const JobRef& job) {
    // The file has been deleted. Its lease goes when its directory is reclaimed.
    if (!job->order) return Finish(job);
    job->turn.unused_stamp = job->order->stamp;
    const Result<BlockInspection> inspection = services_.blocks.Inspect(job->order->row);
    if (!inspection) return GiveUp(job, inspection.error());
    std::vector<RecoveryPlace> reported;
    for (const InspectedHolder& holder : inspection->holders) {
      if (holder.verdict == ReplicaVerdict::kStale) continue;
      reported.push_back({{holder.node.id().datanode_uuid(), holder.disk_id}, holder.index});
    }
    job->attempt.emplace(*job->order, reported, job->turn.doubt_began);
    Follow(job, job->attempt->Begin(services_.clock.Now()));
  }

  void Follow(const JobRef& job, RecoveryAttempt::Step step) {
    if (job->attempt->used_stamp()) job->turn.unused_stamp = {};
    for (RecoveryAttempt::Assignment& assignment : step.assignments) {
      Assign(job, std::move(assignment));
    }
    if (!step.end) return;
    job->turn.doubt_began = job->attempt->doubt_began();
    job->attempt.reset();
    if (!*step.end) return GiveUp(job, step.end->error());
    const auto plan = [file = job->turn.file, stamp = job->order->stamp, row = **step.end](
                          Edit& edit) { return CommitRecovery(edit, file, stamp, row); };
    Commit(job, "commitRecovery", plan, &RunningRecoverer::Finish);
  }

  void Assign(const JobRef& job, RecoveryAttempt::Assignment assignment) {
    // A frozen DataNode keeps its tasks for long, but not the jobs that have gone on without it.
    auto done = [this, weak = std::weak_ptr(job), question = assignment.question,
                 mailbox = mailbox_](const Result<proto::TaskResult>& answer) {
      mailbox->Post([this, weak, question, answer] {
        const JobRef asker = weak.lock();
        if (!asker || !asker->attempt) return;
        Follow(asker, asker->attempt->OnAnswer(question, answer, services_.clock.Now()));
      });
    };
    services_.blocks.Assign(assignment.node_uuid, std::move(assignment.task), std::move(done));
  }

  void Finish(const JobRef& job) { jobs_.erase(job); }

  void GiveUp(const JobRef& job, const Error& cause) {
    if (std::has_single_bit(static_cast<unsigned>(job->turn.failures) + 1)) {
      LogWarning("The recovery of inode {} will be tried again: {}", job->turn.file,
                 cause.message());
    }
    services_.recoveries.Postpone(job->turn);
    Finish(job);
  }

  Sequencer& sequencer_;
  const Services& services_;
  const std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  // Only the worker's thread uses these two.
  std::set<JobRef> jobs_;
  Instant next_tick_;
  PeriodicTask worker_{"nn-recovery", kRecoveryTick, [this] { Work(); }};
};

}  // namespace

std::unique_ptr<Recoverer> Recoverer::Start(Sequencer& sequencer, const Services& services) {
  return std::make_unique<RunningRecoverer>(sequencer, services);
}

}  // namespace weft::namenode
