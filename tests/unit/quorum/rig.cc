#include "unit/quorum/rig.h"

#include <algorithm>
#include <stdexcept>

namespace weft::test {
namespace {

using quorum::Lane;

constexpr std::chrono::milliseconds kStep(1);

}  // namespace

QuorumRig::QuorumRig() {
  options_.addresses = {"a", "b", "c"};
  options_.cluster_id = kCluster;
  for (const char* address : {"a", "b", "c", "d", "e"}) Restart(address);
  Format(options_.addresses);
}

void QuorumRig::Format(const std::vector<std::string>& addresses, Position base, Epoch spent,
                       const std::string& cluster_id) {
  const auto requests = Must(quorum::FormatRequests({.addresses = addresses,
                                                     .journal_id = {},
                                                     .cluster_id = cluster_id,
                                                     .base = base,
                                                     .spent = spent,
                                                     .seed = ++seeds_}));
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    Must(Node(addresses[i]).voter->Handle(requests[i]));
  }
}

void QuorumRig::Restart(const std::string& address) {
  JournalNode& node = nodes_[address];
  node.voter = std::make_unique<quorum::Voter>(node.storage, clock_, ++seeds_);
}

void QuorumRig::Wipe(const std::string& address) {
  Node(address).storage = {};
  Restart(address);
}

void QuorumRig::SetDown(const std::set<std::string>& addresses) {
  for (auto& [address, node] : nodes_) node.down = addresses.contains(address);
}

QuorumRig::NameNode& QuorumRig::Start(const std::string& name, quorum::Stance stance,
                                      Position applied) {
  options_.name = name;
  options_.seed = ++seeds_;
  NameNode& namenode = namenodes_.emplace_back();
  namenode.applied = applied;
  namenode.core = std::make_unique<quorum::Participant>(options_, clock_);
  namenode.core->SetStance(stance);
  namenode.core->Follow(applied);
  return namenode;
}

QuorumRig::NameNode& QuorumRig::Elect(const std::string& name, Position applied) {
  NameNode& namenode = Start(name, quorum::Stance::kCandidate, applied);
  RunUntil([&] { return namenode.epoch.has_value(); });
  return namenode;
}

void QuorumRig::Commit(NameNode& writer, const std::string& payload) {
  const TxId txid = Must(writer.core->Append(payload));
  RunUntil([&] { return writer.applied.txid >= txid; });
}

void QuorumRig::Run(Duration span) {
  const Instant end = clock_.Now() + span;
  while (clock_.Now() < end) Step();
}

Duration QuorumRig::RunUntil(const std::function<bool()>& condition) {
  const Instant start = clock_.Now();
  while (!condition()) {
    if (clock_.Now() - start > std::chrono::seconds(30)) throw std::runtime_error("it is stuck");
    Step();
  }
  return clock_.Now() - start;
}

void QuorumRig::Step() {
  for (NameNode& namenode : namenodes_) {
    if (!namenode.paused) Pump(namenode);
  }
  clock_.Advance(kStep);
  calls_.remove_if([&](Call& call) { return Carry(call); });
  const auto holders = std::ranges::count_if(
      namenodes_, [&](const NameNode& namenode) { return namenode.HoldsLease(clock_.Now()); });
  if (holders > 1) throw std::runtime_error("two NameNodes hold the lease");
}

void QuorumRig::Pump(NameNode& namenode) {
  quorum::Participant& core = *namenode.core;
  if (clock_.Now() >= core.NextTick()) core.Tick();
  while (core.HasEvent()) {
    const quorum::Event event = core.TakeEvent();
    if (const auto* replayed = std::get_if<quorum::Replayed>(&event)) {
      for (const std::string& payload : Payloads(replayed->batch)) {
        if (!payload.empty()) namenode.replayed.push_back(payload);
      }
      namenode.applied = quorum::EndOf(replayed->batch);
    } else if (const auto* elected = std::get_if<quorum::Elected>(&event)) {
      namenode.epoch = elected->epoch;
      namenode.applied = {elected->epoch, elected->last};
    } else if (const auto* committed = std::get_if<quorum::Committed>(&event)) {
      namenode.applied.txid = committed->txid;
    } else if (const auto* changed = std::get_if<quorum::MembersChanged>(&event)) {
      namenode.changed = changed->outcome;
    } else {
      namenode.ended = std::get<quorum::Ended>(event);
      namenode.epoch.reset();
    }
  }
  for (std::size_t peer = 0; peer < core.peers(); ++peer) {
    for (const Lane lane : {Lane::kLog, Lane::kLease}) {
      if (!core.HasRequest(peer, lane)) continue;
      calls_.push_back({&namenode, peer, core.TakeRequest(peer, lane), clock_.Now()});
      ++sent_[calls_.back().outgoing.request().call_case()];
    }
  }
}

// Whether the call is over.
bool QuorumRig::Carry(Call& call) {
  const quorum::Request& request = call.outgoing.request();
  const Lane lane = quorum::LaneOf(request);
  const std::string address = call.from->core->address(call.peer);
  const Duration age = clock_.Now() - call.sent;
  JournalNode& node = Node(address);
  if (!call.response) {
    if (node.down || call.from->cut_from.contains(address)) {
      call.response = Fail(Code::kUnreachable, "it is down");
    } else if ((lane == Lane::kLog && age < node.log_delay) ||
               (age < quorum::kWatchPatience && node.voter->ShouldHold(request))) {
      return false;
    } else {
      call.response = node.voter->Handle(request);
    }
  }
  if (call.from->paused) return false;
  if (call.from->deaf_to.contains(address)) {
    if (age < options_.lease / 5) return false;
    call.response = Fail(Code::kTimeout, "it is silent");
  }
  call.from->core->OnResponse(call.peer, lane, *std::move(call.response));
  return true;
}

}  // namespace weft::test
