#include "namenode/namespace/standing.h"

namespace weft::namenode {

Role Standing::role() const {
  if (Serves(term())) return Role::kActive;
  if (!has_peers_ || !has_namespace()) return Role::kStarting;
  return observing_ ? Role::kObserver : Role::kStandby;
}

void Standing::HasApplied(TxId txid) {
  applied_ = txid;
  catching_up_.RetryAll();
}

std::optional<Error> Standing::fault() const {
  const std::lock_guard lock(mutex_);
  return fault_;
}

void Standing::SetFault(std::optional<Error> fault) {
  const std::lock_guard lock(mutex_);
  fault_ = std::move(fault);
}

Result<void> Standing::CheckFollowing() const {
  if (const std::optional<Error> cause = fault()) return *cause;
  if (!has_namespace()) return Fail(Code::kRetryLater, "it has yet to copy a peer's namespace");
  return journal().CheckAvailable();
}

bool Standing::AnotherIsActive(Inquiry::Question& question) {
  if (question != 0 && inquiry_.Confirmed(question)) return true;
  const Inquiry::Question asked = inquiry_.Ask();
  if (question == 0) question = asked;
  return false;
}

Obstacle Standing::ObstacleToActing(Inquiry::Question& question) {
  const std::string_view state = observing_ ? "observer" : "standby";
  const std::string refusal = fmt::format("Operation is not supported in state {}",
                                          has_namespace() ? state : "initializing");
  if (observing_) return {.cause = {Code::kRetryOnActive, refusal}};
  if (has_peers_ && AnotherIsActive(question)) return {.cause = {Code::kStandby, refusal}};
  const Result<void> following = CheckFollowing();
  if (has_peers_) {
    return {.cause = Fail(Code::kStandby, "{}, and no NameNode is known to be active{}", refusal,
                          following ? "" : ": " + following.error().message()),
            .may_pass = true};
  }
  if (const std::optional<Error> cause = fault()) {
    return {.cause = Fail(Code::kIo, "the NameNode could not recover its namespace: {}",
                          cause->message())};
  }
  return {.cause = Fail(Code::kRetryLater, "the NameNode is still starting: {}",
                        following ? "it is replaying its journal" : following.error().message()),
          .may_pass = true};
}

void Standing::RetryAll() {
  waiting_.RetryAll();
  catching_up_.RetryAll();
}

void Standing::Close() {
  waiting_.Close();
  catching_up_.Close();
}

}  // namespace weft::namenode
