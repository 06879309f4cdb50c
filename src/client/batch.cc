#include "weft/batch.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <deque>

#include "client/attribute_operations.h"
#include "client/operations.h"

namespace weft {
namespace {

/// An operation and whoever waits for it.
class Job {
 public:
  virtual ~Job() = default;

  void Begin(client::NameNode& namenode) { call_.emplace(namenode, exchange()); }

  /// True once the job has its result.
  bool Advance(client::NameNode& namenode) {
    const std::optional<Result<void>> outcome = call_->Advance();
    if (!outcome) return false;
    if (!*outcome) {
      Abandon(outcome->error());
    } else if (!Read()) {
      Begin(namenode);
      return false;
    }
    return true;
  }

  /// Makes `error` the result.
  virtual void Abandon(const Error& error) = 0;
  /// Hands the result over; one that nobody waits for comes back if it is a failure.
  virtual Result<void> Report() = 0;

 protected:
  /// The call writes to the operation, so it must end first.
  void EndCall() { call_.reset(); }

 private:
  virtual client::Exchange exchange() = 0;
  virtual bool Read() = 0;

  std::optional<client::RetriedCall> call_;
};

template <typename Operation>
class JobOf final : public Job {
 public:
  using Value = typename Operation::Value;

  explicit JobOf(Batch::Done<Value> done) : done_(std::move(done)) {}
  ~JobOf() override { EndCall(); }

  Operation& operation() { return operation_; }

  void Abandon(const Error& error) override { result_ = error; }

  Result<void> Report() override {
    if (done_) {
      done_(*std::move(result_));
    } else if (!*result_) {
      return result_->error();
    }
    return {};
  }

 private:
  client::Exchange exchange() override { return operation_.exchange(); }

  bool Read() override {
    result_ = operation_.Read();
    return result_.has_value();
  }

  Operation operation_;
  client::Progress<Value> result_;
  Batch::Done<Value> done_;
};

}  // namespace

/// Takes the jobs in flight in turn, oldest first. Waiting for one reads the answers to the others.
class Batch::Window {
 public:
  Window(std::shared_ptr<client::Session> session, std::size_t width)
      : session_(std::move(session)), width_(std::clamp<std::size_t>(width, 1, kMaxInFlight)) {}

  template <typename Operation, typename... Arguments>
  void Add(Done<typename Operation::Value> done, const Arguments&... arguments) {
    auto job = std::make_unique<JobOf<Operation>>(std::move(done));
    Result<void> admitted = job->operation().Prepare(*session_, arguments...);
    if (waiting_.size() >= kMaxWaiting) {
      admitted = Fail(Code::kRetryLater, "a batch holds {} waiting calls already", kMaxWaiting);
    }
    if (admitted) {
      waiting_.push_back(std::move(job));
    } else {
      job->Abandon(admitted.error());
      Report(*job);
    }
    if (reporting_ > 0) return;
    for (Launch(); !waiting_.empty(); Launch()) AdvanceOldest();
  }

  Result<void> Wait() {
    if (reporting_ > 0) return Fail(Code::kInvalidArgument, "a `done` function cannot call Wait");
    for (Launch(); !in_flight_.empty(); Launch()) AdvanceOldest();
    return std::exchange(first_failure_, {});
  }

 private:
  using Jobs = std::deque<std::unique_ptr<Job>>;

  static std::unique_ptr<Job> TakeFirst(Jobs& jobs) {
    std::unique_ptr<Job> job = std::move(jobs.front());
    jobs.pop_front();
    return job;
  }

  void Launch() {
    while (in_flight_.size() < width_ && !waiting_.empty()) {
      in_flight_.emplace_back(TakeFirst(waiting_))->Begin(session_->namenode);
    }
  }

  void AdvanceOldest() {
    std::unique_ptr<Job> job = TakeFirst(in_flight_);
    if (job->Advance(session_->namenode)) return Report(*job);
    in_flight_.push_back(std::move(job));
  }

  void Report(Job& job) {
    ++reporting_;
    const absl::Cleanup even_if_it_throws = [this] { --reporting_; };
    Result<void> unheard = job.Report();
    if (first_failure_) first_failure_ = std::move(unheard);
  }

  const std::shared_ptr<client::Session> session_;
  const std::size_t width_;
  Jobs in_flight_;
  Jobs waiting_;
  int reporting_ = 0;
  Result<void> first_failure_;
};

Batch::Batch(const FileSystem& fs, std::size_t in_flight)
    : window_(std::make_unique<Window>(fs.session_, in_flight)) {}
Batch::Batch(Batch&& other) noexcept = default;
Batch& Batch::operator=(Batch&& other) noexcept = default;
Batch::~Batch() = default;

void Batch::Stat(std::string_view path, Done<FileStatus> done) {
  window_->Add<client::StatOperation>(std::move(done), path);
}

void Batch::List(std::string_view path, Done<std::vector<FileStatus>> done) {
  window_->Add<client::ListOperation>(std::move(done), path);
}

void Batch::Mkdirs(std::string_view path, Done<void> done, std::uint16_t mode,
                   bool create_parents) {
  window_->Add<client::MkdirsOperation>(std::move(done), path, mode, create_parents);
}

void Batch::CreateEmpty(std::string_view path, Done<void> done, const CreateOptions& options) {
  window_->Add<client::CreateEmptyOperation>(std::move(done), path, options);
}

void Batch::Rename(std::string_view from, std::string_view to, Done<void> done, bool overwrite) {
  window_->Add<client::RenameOperation>(std::move(done), from, to, overwrite);
}

void Batch::RenameToTrash(std::string_view from, std::string_view to, Done<void> done) {
  window_->Add<client::RenameOperation>(std::move(done), from, to, /*overwrite=*/false,
                                        /*to_trash=*/true);
}

void Batch::Delete(std::string_view path, Done<void> done, bool recursive) {
  window_->Add<client::DeleteOperation>(std::move(done), path, recursive);
}

void Batch::SetPermission(std::string_view path, std::uint16_t mode, Done<void> done) {
  window_->Add<client::SetPermissionOperation>(std::move(done), path, mode);
}

void Batch::SetOwner(std::string_view path, std::string_view owner, std::string_view group,
                     Done<void> done) {
  window_->Add<client::SetOwnerOperation>(std::move(done), path, owner, group);
}

void Batch::GetAcl(std::string_view path, Done<Acl> done) {
  window_->Add<client::GetAclOperation>(std::move(done), path);
}

void Batch::ChangeAcl(std::string_view path, const AclChange& change, Done<void> done) {
  window_->Add<client::ChangeAclOperation>(std::move(done), path, change);
}

void Batch::GetXattr(std::string_view path, std::string_view name, Done<std::string> done) {
  window_->Add<client::GetXattrOperation>(std::move(done), path, name);
}

void Batch::GetXattrs(std::string_view path, Done<XattrMap> done) {
  window_->Add<client::GetXattrsOperation>(std::move(done), path);
}

void Batch::SetXattr(std::string_view path, std::string_view name, std::string_view value,
                     Done<void> done, XattrMode mode) {
  window_->Add<client::SetXattrOperation>(std::move(done), path, name, value, mode);
}

void Batch::RemoveXattr(std::string_view path, std::string_view name, Done<void> done) {
  window_->Add<client::RemoveXattrOperation>(std::move(done), path, name);
}

Result<void> Batch::Wait() { return window_->Wait(); }

}  // namespace weft
