#include "namenode/tiering/service.h"

#include "common/log.h"
#include "common/pace.h"
#include "common/text.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::milliseconds kTieringTick{100};

}  // namespace

TieringService::Run::Run(const proto::MoveRequest& request, std::string caller)
    : id(request.run_id()),
      holder(std::move(caller)),
      migration({request.paths().begin(), request.paths().end()},
                {.retries = request.retries(),
                 .patience = std::chrono::milliseconds(request.patience_ms())}) {
  answer.set_state(proto::MoveResponse::WORKING);
}

TieringService::TieringService(Namespace& names)
    : names_(names), thread_("nn-tiering", kTieringTick, [this] { Work(); }) {}

Result<proto::MoveResponse> TieringService::Hold(const proto::MoveRequest& request,
                                                 const std::string& caller) {
  if (request.paths_size() > kMaxPaths || request.patience_ms() < 0 ||
      request.patience_ms() > INT32_MAX) {
    return Fail(Code::kInvalidArgument,
                "a mover takes at most {} paths, and a patience from 0 to {} ms", kMaxPaths,
                INT32_MAX);
  }
  proto::MoveResponse answer;
  const BlockManager& blocks = names_.blocks();
  const bool halted = blocks.InSafeMode() && !blocks.SafeModeMayEndSoon();
  const Instant now = names_.services().clock.Now();
  const std::lock_guard lock(mutex_);
  const auto verdict = lease_.Claim(request.run_id(), /*resumes=*/true, now);
  if (verdict == balancer::RunLease::Verdict::kBarred) {
    answer.set_state(proto::MoveResponse::BARRED);
    if (run_) answer.set_holder(run_->holder);
    answer.set_renewals(lease_.renewals());
    return answer;
  }
  if (verdict == balancer::RunLease::Verdict::kGranted) run_.reset();
  if (!run_ && !request.paths().empty() && !request.ends()) {
    LogInfo("the mover of {} has begun", Printable(caller));
    run_ = std::make_shared<Run>(request, caller);
    thread_.Wake();
  }
  if (request.ends()) lease_.Release();
  if (run_ && run_->failure) return *run_->failure;
  answer.set_state(proto::MoveResponse::NEEDS_PATHS);
  if (run_) answer = run_->answer;
  if (halted && answer.state() == proto::MoveResponse::WORKING) {
    answer.set_state(proto::MoveResponse::SAFE_MODE);
  }
  return answer;
}

std::shared_ptr<TieringService::Run> TieringService::CurrentRun() {
  const std::lock_guard lock(mutex_);
  if (!lease_.IsHeld(names_.services().clock.Now())) run_.reset();
  return run_ && !run_->failure ? run_ : nullptr;
}

Result<void> TieringService::RequireMayWork() const {
  if (stopping_ || names_.standing().role() != Role::kActive || names_.blocks().InSafeMode()) {
    return Fail(Code::kRetryLater, "this NameNode moves no blocks for now");
  }
  return {};
}

void TieringService::Work() {
  const fsck::Errand errand(names_, Caller::NameNode(), [this] { return RequireMayWork(); });
  Pace pace;
  while (RequireMayWork()) {
    const bool ran = StepRun(errand);
    if (!StepWishes(errand) && !ran) return;
    pace.Rest();
  }
  CurrentRun();
  satisfier_.Forget();
}

bool TieringService::StepRun(const fsck::Errand& errand) {
  const std::shared_ptr<Run> run = CurrentRun();
  if (!run) return false;
  const Result<bool> more = run->migration.Step(errand, names_.blocks().tiering());
  const TieringPass::Tally tally = run->migration.tally();
  const bool passing = !more && (!RequireMayWork() || more.error().code() == Code::kStandby ||
                                 more.error().code() == Code::kRetryLater);
  const std::lock_guard lock(mutex_);
  if (!more && !passing) run->failure = more.error();
  proto::MoveResponse& answer = run->answer;
  if (run->migration.ended()) answer.set_state(proto::MoveResponse::ENDED);
  answer.set_moved_bytes(tally.moved_bytes);
  answer.set_moved_pieces(tally.moved_pieces);
  answer.set_stuck_blocks(tally.stuck_blocks);
  answer.set_failed_blocks(tally.failed_blocks);
  answer.set_last_trouble(tally.last_trouble);
  return more && *more;
}

bool TieringService::StepWishes(const fsck::Errand& errand) {
  const Result<bool> more = satisfier_.Step(errand);
  if (!more && RequireMayWork() && names_.services().clock.Now() >= next_warning_) {
    next_warning_ = names_.services().clock.Now() + std::chrono::minutes(1);
    LogWarning("satisfyStoragePolicy is held up: {}", more.error().message());
  }
  return more && *more;
}

}  // namespace weft::namenode
