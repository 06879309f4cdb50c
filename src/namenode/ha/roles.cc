#include "namenode/ha/roles.h"

#include <thread>

#include "common/log.h"

namespace weft::namenode {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

// What a successor applies in about a tenth of a second, while clients wait.
constexpr std::uint64_t kMaxSuccessorLag = 10'000;
constexpr Duration kReadinessLimit = 3s;
constexpr Duration kCampaignLimit = 10s;
// After which it looks again for a rival that has won.
constexpr Duration kBiddingRound = 1s;
constexpr Duration kPollPeriod = 10ms;

bool Within(Duration limit, const std::function<bool()>& condition) {
  const auto deadline = Steady::now() + limit;
  while (!condition()) {
    if (Steady::now() >= deadline) return false;
    std::this_thread::sleep_for(kPollPeriod);
  }
  return true;
}

bool IsActive(const Peer& peer) { return peer.Is(proto::HaState::ACTIVE); }

Result<void> CheckPeer(const Peer& peer, const proto::HaState& active) {
  if (peer.state) return CheckSuccessor(*peer.state, active);
  return Fail(Code::kIo, "{} cannot take over: {}", peer.entry.id, peer.state.error().message());
}

}  // namespace

Result<void> CheckSuccessor(const proto::HaState& successor, const proto::HaState& active) {
  const auto refusal = [&](std::string_view why) {
    return Fail(Code::kIo, "{} cannot take over: {}", successor.name(), why);
  };
  if (!successor.fault().empty()) return refusal(successor.fault());
  if (successor.role() != proto::HaState::STANDBY) return refusal("it is not a standby");
  // In a cluster without DataNodes, only its promotion ends a standby's safe mode.
  if (successor.in_safe_mode() && !active.in_safe_mode() && active.live_data_nodes() > 0) {
    return refusal("it is in safe mode");
  }
  if (successor.applied_txid() + kMaxSuccessorLag < active.applied_txid()) {
    return refusal(
        fmt::format("it is {} edits behind", active.applied_txid() - successor.applied_txid()));
  }
  return {};
}

proto::HaState Roles::State() const {
  const Standing& standing = names_.standing();
  proto::HaState state;
  if (const auto identity = names_.identity()) state.set_cluster_id(identity->cluster_id());
  state.set_name(ensemble_.name);
  state.set_role(static_cast<proto::HaState::Role>(standing.role()));
  const Position applied = names_.store().applied();
  state.set_epoch(std::max(standing.term(), applied.epoch).value());
  state.set_applied_txid(applied.txid.value());
  state.set_flushed_txid(names_.flushed().value());
  if (const Result<void> health = names_.CheckHealth(); !health) {
    state.set_fault(health.error().message());
  }
  state.set_in_safe_mode(names_.blocks().InSafeMode());
  state.set_live_data_nodes(names_.blocks().Topology().data_nodes);
  return state;
}

Result<void> Roles::CheckChangeable() const {
  if (ensemble_.peers.empty()) return Fail(Code::kIo, "HA for namenode is not enabled");
  if (!names_.standing().has_namespace()) {
    return Fail(Code::kIo, "{} has yet to copy a peer's namespace", ensemble_.name);
  }
  return {};
}

Result<void> Roles::BecomeActive() {
  RETURN_IF_ERROR(CheckChangeable());
  const std::lock_guard lock(transition_mutex_);
  if (names_.standing().observing()) {
    return Fail(Code::kIo,
                "Cannot transition from 'observer' to 'active'; make it a standby first");
  }
  const Result<void> elected = Campaign();
  names_.standing().journal().SetStance(ensemble_.StanceAtRest(false));
  return elected;
}

Result<void> Roles::Campaign() {
  const auto deadline = Steady::now() + kCampaignLimit;
  // Each bid is asked for anew, since the first may overtake the release of the lease.
  const auto elected = [this] {
    if (active()) return true;
    names_.standing().journal().SetStance(journal::Stance::kCandidate);
    return false;
  };
  while (!active()) {
    if (Steady::now() >= deadline) {
      const Result<void> health = names_.CheckHealth();
      return Fail(Code::kIo, "{} was not elected: {}", ensemble_.name,
                  health ? "another NameNode holds the lease, and does not answer"
                         : health.error().message());
    }
    const std::vector<Peer> peers = peers_.Survey(IsActive);
    if (const auto rival = std::ranges::find_if(peers, IsActive); rival != peers.end()) {
      RETURN_IF_ERROR(TakeOverFrom(*rival));
    }
    Within(kBiddingRound, elected);
  }
  return {};
}

Result<void> Roles::TakeOverFrom(const Peer& active) {
  // Following as closely as an observer leaves the least to apply while clients wait.
  journal::Journal& journal = names_.standing().journal();
  journal.SetStance(journal::Stance::kObserver);
  Within(kReadinessLimit, [&] {
    const proto::HaState own = State();
    return own.applied_txid() >= active.state->applied_txid() && CheckSuccessor(own, *active.state);
  });
  journal.SetStance(journal::Stance::kCandidate);
  const Result<void> asked = peers_.AskToHandOver(active.entry, ensemble_.name);
  // Only a refusal is final: one that has lost the role or its life leaves the election open.
  const bool open = asked || asked.error().code() == Code::kStandby ||
                    asked.error().code() == Code::kUnreachable ||
                    asked.error().code() == Code::kTimeout;
  return open ? Result<void>() : asked;
}

Result<void> Roles::HandOver(const std::string& successor) {
  RETURN_IF_ERROR(CheckChangeable());
  const auto is_named = [&](const Peer& peer) { return peer.entry.id == successor; };
  const std::vector<Peer> peers = peers_.Survey(is_named);
  const auto named = std::ranges::find_if(peers, is_named);
  if (named == peers.end()) {
    return Fail(Code::kInvalidArgument, "'{}' is not one of {}'s peers", successor, ensemble_.name);
  }
  if (!active()) return Fail(Code::kStandby, "{} is not the active NameNode", ensemble_.name);
  RETURN_IF_ERROR(CheckPeer(*named, State()));
  LogInfo("Handing over to {}", successor);
  names_.sequencer().Resign(successor);
  return {};
}

Result<void> Roles::BecomeStandby() {
  RETURN_IF_ERROR(CheckChangeable());
  const std::lock_guard lock(transition_mutex_);
  if (ensemble_.automatic_failover && active()) return StepDown();
  names_.sequencer().Resign("");
  return Observe(false);
}

Result<void> Roles::StepDown() {
  const proto::HaState own = State();
  const auto is_fit = [&](const Peer& peer) { return CheckPeer(peer, own).ok(); };
  const std::vector<Peer> peers = peers_.Survey(is_fit);
  if (const auto fit = std::ranges::find_if(peers, is_fit); fit != peers.end()) {
    return peers_.AskToBecomeActive(fit->entry);
  }
  std::vector<std::string> reasons;
  reasons.reserve(peers.size());
  for (const Peer& peer : peers) reasons.push_back(CheckPeer(peer, own).error().message());
  return Fail(Code::kIo, "{} stays active, since {}", ensemble_.name, fmt::join(reasons, "; "));
}

void Roles::Retire() {
  if (!CheckChangeable()) return;
  names_.standing().journal().SetStance(journal::Stance::kFollower);
  names_.sequencer().Resign("");
}

Result<void> Roles::BecomeObserver() {
  RETURN_IF_ERROR(CheckChangeable());
  const std::lock_guard lock(transition_mutex_);
  return Observe(true);
}

Result<void> Roles::Observe(bool observing) {
  RETURN_IF_ERROR(names_.follower().SetObserving(observing));
  names_.standing().journal().SetStance(ensemble_.StanceAtRest(observing));
  return {};
}

}  // namespace weft::namenode
