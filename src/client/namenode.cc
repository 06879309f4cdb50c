#include "client/namenode.h"

#include <thread>

#include "hadoop/client_namenode.pb.h"

namespace weft::client {
namespace {

using namespace std::chrono_literals;

/// How long Advance waits for an answer, and so how often a silent call looks at the others.
constexpr Duration kTurn = 25ms;
/// A call that is unanswered for this long starts to ask whether its NameNode has been replaced.
constexpr Duration kToleratedSilence = 50ms;
/// An observer that is cut off from the journal may never catch up.
constexpr Duration kLongestObserverWait = 10s;
/// Between rounds of several NameNodes, one of which may become active at any moment.
constexpr Duration kLongestFailoverPause = 40ms;

bool IsLostConnection(Code code) { return code == Code::kUnreachable || code == Code::kTimeout; }
bool IsWrongNameNode(Code code) { return code == Code::kStandby || code == Code::kRetryOnActive; }

template <typename T>
void RaiseTo(std::atomic<T>& highest, T value) {
  for (T seen = highest; seen < value && !highest.compare_exchange_weak(seen, value);) {
  }
}

}  // namespace

NameNode::NameNode(const Clock& clock, std::span<const Address> addresses, const std::string& user,
                   const NameNodeSettings& settings, const std::string& real_user)
    : clock_(clock), settings_(settings), roster_(clock, addresses, user, real_user, settings) {}

Result<bool> NameNode::Ask(std::string_view method, const Message& request, CallKind kind) {
  ASSIGN_OR_RETURN(const auto answer, Call<hadoop::BoolResponse>(method, request, kind));
  return answer.result();
}

Result<void> NameNode::Perform(const Exchange& exchange, std::optional<Duration> window) {
  RetriedCall call(*this, exchange, window);
  while (true) {
    if (std::optional<Result<void>> outcome = call.Advance()) return *std::move(outcome);
  }
}

Result<void> NameNode::Msync(std::optional<Duration> window) {
  const Instant began = clock_.Now();
  hadoop::Empty nothing;
  RETURN_IF_ERROR(Perform({"msync", hadoop::Empty(), nothing, CallKind::kRepeatable}, window));
  RaiseTo(msynced_, began);
  return {};
}

bool NameNode::NeedsMsync() const {
  const Instant last = msynced_;
  if (last <= in_doubt_.load()) return true;
  return settings_.msync_period && clock_.Now() - last >= *settings_.msync_period;
}

bool NameNode::IsInStep() const {
  return settings_.read_from_observers && state_id_ != kNoStateId && !NeedsMsync();
}

std::optional<std::size_t> NameNode::ObserverForRead() {
  if (!settings_.read_from_observers) return std::nullopt;
  const std::optional<std::size_t> observer = roster_.Observer();
  // Should the msync fail, the read itself waits for an active.
  if (!observer || (NeedsMsync() && !Msync(Duration::zero()))) return std::nullopt;
  // Without state ids an observer could not know what this client has written.
  return state_id_ == kNoStateId ? std::nullopt : observer;
}

RetriedCall::RetriedCall(NameNode& namenode, const Exchange& exchange,
                         std::optional<Duration> window)
    : namenode_(namenode),
      exchange_(exchange),
      window_(window.value_or(namenode.settings_.retry_window)),
      patient_(namenode.worth_waiting_for_),
      label_{.call_id = namenode.next_call_id_++},
      tolerated_silence_(kToleratedSilence) {
  const auto observer =
      exchange.kind == CallKind::kRead ? namenode.ObserverForRead() : std::nullopt;
  belief_ = namenode.roster_.belief();
  on_observer_ = observer.has_value();
  // The active must not go back on what an observer has shown. Without a state id, though, an
  // observer that is taken for the active refuses the call.
  sends_state_id_ = on_observer_ || (exchange.kind == CallKind::kRead && namenode.IsInStep());
  target_ = observer.value_or(belief_.active);
  BeginTry();
}

void RetriedCall::BeginTry() {
  label_.state_id = sends_state_id_ ? std::optional(namenode_.state_id_.load()) : std::nullopt;
  try_began_ = namenode_.clock_.Now();
  try_.emplace(namenode_.roster_.server(target_), label_, exchange_.method, exchange_.request,
               exchange_.response);
  ++label_.retry_count;
}

std::optional<Result<void>> RetriedCall::Advance() {
  if (try_) {
    if (try_->Await(kTurn)) return Judge();
    WatchSilence();
    return std::nullopt;
  }
  std::this_thread::sleep_for(next_try_ - namenode_.clock_.Now());
  const bool forgotten =
      exchange_.kind == CallKind::kAtMostOnce && may_have_run_ &&
      namenode_.clock_.Now() - *may_have_run_ >= namenode_.settings_.resend_limit;
  if (forgotten) return GiveUp();
  if (const Roster::Belief news = namenode_.roster_.belief(); news.revision != belief_.revision) {
    belief_ = news;
    target_ = news.active;
  }
  BeginTry();
  // Sent now, while the retry cache is known to remember it.
  try_->Await(Duration::zero());
  return std::nullopt;
}

void RetriedCall::WatchSilence() {
  const Duration silence = namenode_.clock_.Now() - try_began_;
  if (silence < tolerated_silence_) return;
  Roster& roster = namenode_.roster_;
  if (!on_observer_) return roster.LeaveIfReplaced(target_);
  if (silence < kLongestObserverWait) return roster.LeaveObserverIfGone(target_);
  roster.server(target_).Disconnect(Fail(Code::kTimeout, "an observer took too long"));
}

std::optional<Result<void>> RetriedCall::Judge() {
  const bool sent = try_->sent();
  if (sent && !namenode_.worth_waiting_for_) namenode_.worth_waiting_for_ = true;
  if (const auto state_id = try_->state_id()) RaiseTo(namenode_.state_id_, *state_id);

  const Result<void>& outcome = try_->outcome();
  const Code code = outcome ? Code::kIo : outcome.error().code();
  const bool lost = IsLostConnection(code);
  const bool misdirected = IsWrongNameNode(code) && !namenode_.settings_.pinned;
  // Safe mode refuses a call before the retry cache is asked, so it settles no doubt.
  const bool unsettled =
      code == Code::kSafeMode && answer_lost_ && exchange_.kind == CallKind::kAtMostOnce;
  Roster& roster = namenode_.roster_;
  if (!lost && !misdirected && !unsettled && code != Code::kRetryLater) {
    if (!on_observer_ && roster.belief().active != target_) roster.NoteActive(target_);
    return outcome;
  }

  failure_ = sent ? outcome.error() : outcome.error().While("cannot reach the NameNode");
  try_.reset();
  if (std::exchange(on_observer_, false)) {
    if (code != Code::kRetryOnActive) roster.DropObserver(target_);
    target_ = belief_.active;
    return std::nullopt;
  }
  // A NameNode that is deposed in the middle of a change answers as a standby.
  if (sent && (lost || misdirected) && !may_have_run_) may_have_run_ = try_began_;
  answer_lost_ |= sent && lost;
  // Or two that both claim to be active would pass a slow call back and forth.
  if (code == Code::kTimeout) tolerated_silence_ = std::min<Duration>(2 * tolerated_silence_, 1h);
  if (PlanRetry()) return std::nullopt;
  if (patient_ && window_ > Duration::zero() && code == Code::kUnreachable) {
    namenode_.worth_waiting_for_ = false;
  }
  return GiveUp();
}

/// Goes round the NameNodes, and pauses between rounds. The window opens after the first round.
bool RetriedCall::PlanRetry() {
  const Roster& roster = namenode_.roster_;
  target_ = (target_ + 1) % roster.size();
  if (++failures_ % roster.size() != 0) return true;
  if (!patient_ && !namenode_.worth_waiting_for_) return false;
  if (!backoff_) {
    backoff_.emplace(namenode_.clock_, window_,
                     roster.size() > 1 ? kLongestFailoverPause : Backoff::kLongestPause);
  }
  const std::optional<Duration> pause = backoff_->NextPause();
  if (!pause) return false;
  if (roster.belief().revision == belief_.revision) next_try_ = namenode_.clock_.Now() + *pause;
  return true;
}

Error RetriedCall::GiveUp() {
  if (!may_have_run_ || exchange_.kind == CallKind::kRead) return *failure_;
  RaiseTo(namenode_.in_doubt_, namenode_.clock_.Now());
  if (exchange_.kind == CallKind::kRepeatable) return *failure_;
  return failure_->While(fmt::format("{} may or may not have taken effect", exchange_.method));
}

}  // namespace weft::client
