#include "namenode/ha/peers.h"

#include <algorithm>

#include "common/log.h"
#include "hadoop/ha_service.pb.h"
#include "wire/ha_protocols.h"
#include "wire/ipc_client.h"

namespace weft::namenode {
namespace {

using namespace std::chrono_literals;

constexpr Duration kProbeTimeout = 2s;
constexpr Duration kIdleProbePeriod = 1s;
// Parked calls ask again several times a second; in between, a new active is soon noticed.
constexpr Duration kEagerProbePeriod = 10ms;
constexpr int kEagerProbes = 15;
constexpr Duration kHandOverTimeout = 5s;
constexpr Duration kTransitionTimeout = 20s;

wire::IpcClient::Options OptionsFor(const NameNodeEntry& peer, std::string_view protocol,
                                    const Settings& settings, Duration timeout) {
  return {.server = peer.address,
          .protocol = std::string(protocol),
          .user = settings.superuser,
          .connect_timeout = kProbeTimeout,
          .call_timeout = timeout};
}

Result<proto::HaState> AskState(wire::IpcClient& client, const proto::HaRequest& request,
                                const std::string& name) {
  proto::HaState state;
  RETURN_IF_ERROR(client.Call("getState", request, state));
  if (state.name() != name) {
    return Fail(Code::kInvalidArgument, "it calls itself '{}'", state.name());
  }
  return state;
}

}  // namespace

Peers::Peers(const std::vector<NameNodeEntry>& entries, Namespace& names) : names_(names) {
  for (const NameNodeEntry& entry : entries) peers_.push_back({.entry = entry});
  for (std::size_t i = 0; i < entries.size(); ++i) {
    probers_.emplace_back(
        [this, i, entry = entries[i]](const std::stop_token& stop) { Probe(i, entry, stop); });
  }
}

proto::HaRequest Peers::NewRequest() const {
  proto::HaRequest request;
  request.set_version(proto::HA_VERSION_CURRENT);
  if (const auto identity = names_.identity()) request.set_cluster_id(identity->cluster_id());
  return request;
}

void Peers::Probe(std::size_t index, const NameNodeEntry& entry, const std::stop_token& stop) {
  NameThisThread("nn-peer");
  wire::IpcClient client(
      OptionsFor(entry, wire::kWeftHaProtocol, names_.settings(), kProbeTimeout));
  Standing& standing = names_.standing();
  Inquiry& inquiry = standing.inquiry();
  Inquiry::Question question = 0;
  int eager = 0;
  while (!stop.stop_requested()) {
    const TxId applied = standing.applied();
    Result<proto::HaState> state = AskState(client, NewRequest(), entry.id);
    const bool active = state && state->role() == proto::HaState::ACTIVE;
    Record(index, question, applied, std::move(state));
    if (active && inquiry.Confirm(question)) standing.waiting().RetryAll();

    if (inquiry.Confirmed(question)) eager = 0;
    const Inquiry::Question latest =
        inquiry.AwaitQuestion(question, eager > 0 ? kEagerProbePeriod : kIdleProbePeriod, stop);
    eager = latest > question ? kEagerProbes : std::max(0, eager - 1);
    question = latest;
  }
}

void Peers::Record(std::size_t index, Inquiry::Question question, TxId applied_before,
                   Result<proto::HaState> state) {
  const std::lock_guard lock(mutex_);
  Peer& peer = peers_[index];
  peer.lead = 0;
  if (state) {
    peer.flushed = TxId(state->flushed_txid());
    const std::uint64_t theirs = state->applied_txid();
    const std::uint64_t nearest_of_ours =
        std::min(std::max(theirs, applied_before.value()), names_.standing().applied().value());
    peer.lead = static_cast<std::int64_t>(theirs - nearest_of_ours);
  } else if (peer.state || peer.state.error().code() != state.error().code()) {
    LogWarning("NameNode {} at {} is not a working peer: {}", peer.entry.id,
               peer.entry.address.ToString(), state.error().message());
  }
  peer.state = std::move(state);
  peer.answered = question;
  answered_.notify_all();
}

std::vector<Peer> Peers::LastKnown() const {
  const std::lock_guard lock(mutex_);
  return peers_;
}

std::vector<Peer> Peers::Survey(const std::function<bool(const Peer&)>& enough) {
  const Inquiry::Question question = names_.standing().inquiry().Ask();
  std::vector<Peer> fresh;
  std::unique_lock lock(mutex_);
  answered_.wait(lock, [&] {
    fresh.clear();
    std::ranges::copy_if(peers_, std::back_inserter(fresh),
                         [&](const Peer& peer) { return peer.answered >= question; });
    return fresh.size() == peers_.size() || std::ranges::any_of(fresh, enough);
  });
  return fresh;
}

Result<void> Peers::AskToHandOver(const NameNodeEntry& active, const std::string& successor) const {
  proto::HandOverRequest request;
  *request.mutable_request() = NewRequest();
  request.set_successor(successor);
  proto::HaDone done;
  return wire::IpcClient(
             OptionsFor(active, wire::kWeftHaProtocol, names_.settings(), kHandOverTimeout))
      .Call("handOver", request, done);
}

Result<void> Peers::AskToBecomeActive(const NameNodeEntry& peer) const {
  hadoop::HaTransitionRequest request;
  request.mutable_origin()->set_source(hadoop::HaTransitionRequest::BY_USER);
  hadoop::Empty done;
  return wire::IpcClient(
             OptionsFor(peer, wire::kHaServiceProtocol, names_.settings(), kTransitionTimeout))
      .Call("transitionToActive", request, done);
}

}  // namespace weft::namenode
