#include "namenode/blocks/balance/balancer.h"

#include "common/log.h"
#include "common/text.h"
#include "namenode/blocks/balance/run.h"
#include "namenode/blocks/repair/repairer.h"

namespace weft::namenode {
namespace {

Result<void> CheckBalancingTerms(const proto::BalancingTerms& terms) {
  const bool in_range = terms.threshold_percent() >= 1 && terms.threshold_percent() <= 100;
  if (in_range && terms.moves_per_node() > 0 && terms.hot_interval_ms() >= 0) return {};
  return Fail(Code::kInvalidArgument,
              "balancing needs a threshold from 1 to 100, a move or more for each DataNode, and a "
              "hot interval that is not negative");
}

}  // namespace

struct Balancer::Grant {
  const proto::BalancingTerms terms;
  const std::string holder;
  proto::BalanceResponse answer{};
};

Balancer::Balancer(BlockParts& parts, Repairer& repairer, Findings& findings,
                   MoveRegister& all_moves, std::function<void()> wake)
    : parts_(parts),
      repairer_(repairer),
      wake_(std::move(wake)),
      moves_(parts, repairer, findings, all_moves, wake_) {}

Balancer::~Balancer() = default;

Result<proto::BalanceResponse> Balancer::Hold(const proto::BalanceRequest& request,
                                              const std::string& caller) {
  using Verdict = balancer::RunLease::Verdict;
  RETURN_IF_ERROR(CheckBalancingTerms(request.terms()));
  const bool halted = parts_.safe_mode.on() && !parts_.safe_mode.MayEndSoon();
  std::unique_lock lock(mutex_);
  if (epoch_ == Epoch()) return Fail(Code::kStandby, "only the active NameNode balances");
  const Verdict verdict = lease_.Claim(request.run_id(), request.resumes(), parts_.clock.Now());
  proto::BalanceResponse answer;
  if (verdict == Verdict::kBarred) {
    answer.set_state(proto::BalanceResponse::BARRED);
    if (grant_) answer.set_holder(grant_->holder);
    answer.set_renewals(lease_.renewals());
    answer.set_epoch(epoch_.value());
    return answer;
  }
  if (verdict == Verdict::kGranted) {
    grant_ = std::make_shared<Grant>(Grant{.terms = request.terms(), .holder = caller});
    grant_->answer.set_state(proto::BalanceResponse::WORKING);
    grant_->answer.set_epoch(epoch_.value());
    grant_->answer.set_renewals(lease_.renewals());
  }
  answer = grant_->answer;
  if (halted) answer.set_state(proto::BalanceResponse::SAFE_MODE);
  if (request.ends()) lease_.Release();
  lock.unlock();
  if (verdict == Verdict::kGranted || request.ends()) wake_();
  return answer;
}

void Balancer::SetBandwidth(std::uint64_t bytes_per_second) {
  for (const NodeRef& node : parts_.roster.All()) {
    if (node->registration) node->registration->SetBalanceLimit(bytes_per_second);
  }
}

BalancingProgress Balancer::Progress() const {
  const std::lock_guard lock(mutex_);
  BalancingProgress progress{.running = lease_.IsHeld(parts_.clock.Now()),
                             .moved_bytes = totals_.moved_bytes,
                             .moved_pieces = totals_.moved_pieces,
                             .failed_moves = totals_.failed_moves};
  if (!progress.running) return progress;
  progress.run_moved_bytes = grant_->answer.moved_bytes();
  progress.left_bytes = grant_->answer.left_bytes();
  progress.moving_bytes = grant_->answer.moving_bytes();
  return progress;
}

void Balancer::Assume(Epoch epoch) {
  run_.reset();
  served_.reset();
  moves_.Forget();
  const std::lock_guard lock(mutex_);
  epoch_ = epoch;
  grant_.reset();
  // No balancer can have run before the first epoch.
  lease_ =
      epoch > Epoch(1) ? balancer::RunLease::Inherited(parts_.clock.Now()) : balancer::RunLease();
}

std::shared_ptr<Balancer::Grant> Balancer::CurrentGrant() {
  const std::lock_guard lock(mutex_);
  if (grant_ && !lease_.IsHeld(parts_.clock.Now())) grant_.reset();
  return grant_;
}

Result<bool> Balancer::Step() {
  if (std::shared_ptr<Grant> grant = CurrentGrant(); grant != served_) {
    if (served_) LogInfo("the balancer of {} has ended", Printable(served_->holder));
    moves_.CancelCopies();
    run_.reset();
    served_ = std::move(grant);
    if (served_) {
      LogInfo("the balancer of {} has begun", Printable(served_->holder));
      run_ = std::make_unique<BalancingRun>(parts_, repairer_, moves_, served_->terms);
      before_run_ = moves_.totals();
    }
  }
  const bool freed = moves_.Step();
  const Result<bool> more = run_ && repairer_.MayWork() ? run_->Step(freed) : false;
  moves_.Send();
  Publish();
  RETURN_IF_ERROR(more);
  return *more || freed;
}

void Balancer::LookAgain() {
  if (run_) run_->LookAgain();
}

void Balancer::Publish() {
  const std::lock_guard lock(mutex_);
  totals_ = moves_.totals();
  if (!run_) return;
  proto::BalanceResponse& answer = served_->answer;
  answer.set_state(run_->state());
  answer.set_moved_bytes(totals_.moved_bytes - before_run_.moved_bytes);
  answer.set_moved_pieces(totals_.moved_pieces - before_run_.moved_pieces);
  answer.set_failed_moves(totals_.failed_moves - before_run_.failed_moves);
  if (answer.failed_moves() > 0) answer.set_last_failure(Printable(totals_.last_failure));
  if (const auto left = run_->left_bytes()) answer.set_left_bytes(*left);
  answer.set_moving_bytes(totals_.moving_bytes);
}

}  // namespace weft::namenode
