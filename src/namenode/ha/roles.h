#pragma once

#include <mutex>
#include <string>

#include "namenode/ha/ensemble.h"
#include "namenode/ha/peers.h"

namespace weft::namenode {

/// Changes of role that are asked for, where elections come about by themselves. Thread-safe. Each
/// returns, within seconds, once the change has been made, and leaves the roles as they were if it
/// refuses.
class Roles {
 public:
  /// All must outlive it.
  Roles(const Ensemble& ensemble, Namespace& names, Peers& peers)
      : ensemble_(ensemble), names_(names), peers_(peers) {}

  /// Does not wait.
  proto::HaState State() const;

  /// Catches up, has the active hand over if there is one, and is elected.
  Result<void> BecomeActive();
  /// An active has its best peer take over; with automatic failover off, it only resigns.
  Result<void> BecomeStandby();
  Result<void> BecomeObserver();

  /// For a NameNode that is stopping: finishes the calls in flight and makes way for any other.
  void Retire();

  /// The active's half of BecomeActive. Fails with kStandby elsewhere.
  Result<void> HandOver(const std::string& successor);

 private:
  bool active() const { return names_.standing().role() == Role::kActive; }
  Result<void> CheckChangeable() const;
  Result<void> Campaign();
  Result<void> TakeOverFrom(const Peer& active);
  Result<void> StepDown();
  Result<void> Observe(bool observing);

  const Ensemble& ensemble_;
  Namespace& names_;
  Peers& peers_;
  // Held throughout a transition. HandOver does without, since it may be part of one.
  std::mutex transition_mutex_;
};

/// Fails, saying why, unless clients would hardly notice `successor` taking over from `active`.
Result<void> CheckSuccessor(const proto::HaState& successor, const proto::HaState& active);

}  // namespace weft::namenode
