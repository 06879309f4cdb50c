#include "sim/model/name_node.h"

#include <algorithm>
#include <utility>

#include "sim/model/describe.h"

namespace weft::sim {
namespace {

constexpr std::array kLanes = {quorum::Lane::kLease, quorum::Lane::kLog};

// Shorter than the product's for what waits on a disk, so that a run has room for several.
Duration TimeoutOf(const quorum::Request& request) {
  return request.has_append() || request.has_read() || request.has_enroll() ? 2s : 1s;
}

}  // namespace

NameNode::NameNode(World& world, Network& network, Oracle& oracle, std::size_t index,
                   quorum::Options options)
    : Process(world, options.name),
      network_(network),
      oracle_(oracle),
      index_(index),
      options_(std::move(options)),
      flushed_(oracle.last_committed()) {}

void NameNode::OnStart() {
  options_.seed = world().Planted(Plant::kShareWriterId) ? 1 : world().Draw();
  participant_.emplace(options_, *this);
  participant_->SetStance(stance_);
  stored_ = flushed_;
  Follow();
  Pump();
}

void NameNode::OnCrash() {
  participant_.reset();
  slots_.clear();
  alarm_.reset();
  changing_.reset();
  epoch_ = Epoch();
  needs_checkpoint_ = false;
}

void NameNode::Pump() {
  while (!world().violation()) {
    lease_end_ = participant_->LeaseEnd();
    if (world().now() >= stalled_until_ && participant_->HasEvent()) {
      std::visit([this](const auto& event) { On(event); }, participant_->TakeEvent());
    } else if (!SendRequests()) {
      break;
    }
  }
  SetAlarm();
}

bool NameNode::SendRequests() {
  bool sent = false;
  const std::size_t peers = participant_->peers();
  slots_.resize(peers);
  for (std::size_t i = 0, first = calls_; i < peers; ++i) {
    const std::size_t peer = (first + i) % peers;
    for (const quorum::Lane lane : kLanes) {
      if (!participant_->HasRequest(peer, lane)) continue;
      Send(peer, lane);
      sent = true;
    }
  }
  return sent;
}

void NameNode::Send(std::size_t peer, quorum::Lane lane) {
  const auto outgoing = std::make_shared<quorum::Outgoing>(participant_->TakeRequest(peer, lane));
  std::shared_ptr<const quorum::Request> request(outgoing, &outgoing->request());
  if (world().Planted(Plant::kDoubleLease) && request->has_promise()) {
    const auto greedy = std::make_shared<quorum::Request>(*request);
    greedy->mutable_promise()->set_lease_ms(2 * request->promise().lease_ms());
    request = greedy;
  }
  oracle_.OnSent(*this, *request);
  const Route route = {static_cast<std::uint8_t>(peer), lane, ++calls_};
  SlotOf(route) = {route.call, Now() + TimeoutOf(*request)};
  Transmit(route, std::move(request));
}

void NameNode::Transmit(Route route, std::shared_ptr<const quorum::Request> request) {
  const std::string& address = participant_->address(route.peer);
  if (world().tracing()) {
    world().Trace("{} -> {} #{} {}", name(), address, route.call, Describe(*request));
  }
  if (world().Planted(Plant::kCommitOnMinority) && request->has_append() && route.peer > 0) {
    quorum::Response done;
    done.mutable_done();
    return After(1ms, [this, route, done] { Receive(route, done); });
  }
  const auto reply = [this, route](Result<quorum::Response> response) {
    Receive(route, std::move(response));
  };
  network_.Send(index_, HostAt(address), {std::move(request), reply});
}

void NameNode::Receive(Route route, Result<quorum::Response> response) {
  if (route.peer >= slots_.size() || SlotOf(route).call != route.call) return;
  if (!running()) return Run([this, route, response] { Receive(route, response); });
  Finish(route, std::move(response));
  Pump();
}

void NameNode::Finish(Route route, Result<quorum::Response> response) {
  if (world().tracing()) {
    world().Trace("{} <- {} #{} {}", name(), participant_->address(route.peer), route.call,
                  response ? Describe(*response) : response.error().message());
  }
  SlotOf(route).call = 0;
  participant_->OnResponse(route.peer, route.lane, std::move(response));
}

void NameNode::SetAlarm() {
  Instant next = participant_->NextTick();
  for (const auto& lanes : slots_) {
    for (const Slot& slot : lanes) {
      if (slot.call != 0) next = std::min(next, slot.deadline);
    }
  }
  Duration due = world().now() + Until(next);
  if (stalled_until_ > world().now()) due = std::min(due, stalled_until_);
  if (alarm_ && *alarm_ <= due + 10us) return;
  alarm_ = due;
  After(due - world().now(), [this, due] {
    if (alarm_ == due) Wake();
  });
}

void NameNode::Wake() {
  alarm_.reset();
  for (std::size_t peer = 0; peer < slots_.size(); ++peer) {
    for (const quorum::Lane lane : kLanes) {
      Route route = {.peer = static_cast<std::uint8_t>(peer), .lane = lane};
      route.call = SlotOf(route).call;
      if (route.call != 0 && Now() >= SlotOf(route).deadline) {
        Finish(route, Error(Code::kTimeout, "timed out"));
      }
    }
  }
  if (Now() >= participant_->NextTick()) participant_->Tick();
  Pump();
}

}  // namespace weft::sim
