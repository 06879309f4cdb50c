#include "sim/model/network.h"

#include <utility>

namespace weft::sim {
namespace {

constexpr Duration kLongestDelay = 3s;

Error Broken() { return {Code::kUnreachable, "broken"}; }

void Ignore(const Result<quorum::Response>& /*response*/) {}

}  // namespace

Duration Network::Latency() {
  if (world_.OneIn(weather_.delay_odds)) return world_.Spread(kLongestDelay);
  return world_.Between(20us, weather_.latency);
}

bool Network::Loses(Duration blocked_until) {
  if (world_.now() >= blocked_until && !world_.OneIn(weather_.loss_odds)) return false;
  world_.Count(Feat::kLostMessage);
  return true;
}

void Network::Send(std::size_t from, std::size_t host, Call call) {
  const Link& link = links_.at(from).at(host);
  call.reply = [this, &link, reply = std::move(call.reply)](Result<quorum::Response> response) {
    if (Loses(link.no_responses_until)) {
      if (world_.now() < link.no_responses_until || world_.OneIn(3)) return;
      response = Broken();
    }
    world_.After(Latency(),
                 [reply, response = std::move(response)]() mutable { reply(std::move(response)); });
  };

  const bool hexed = call.request->call_case() == weather_.hexed && world_.OneIn(2);
  if (hexed && world_.OneIn(2)) return Deliver(host, world_.Spread(1s), std::move(call));
  if (hexed || Loses(link.no_requests_until)) {
    // A partition tells nobody. A broken stream does, and may yet deliver what it held.
    if (world_.now() < link.no_requests_until || world_.OneIn(3)) return;
    call.reply(Broken());
    if (world_.OneIn(2)) return;
    world_.Count(Feat::kLateRequest);
    return Deliver(host, world_.Spread(kLongestDelay), {call.request, Ignore});
  }
  if (world_.OneIn(weather_.duplicate_odds)) {
    world_.Count(Feat::kDuplicate);
    Deliver(host, world_.Spread(kLongestDelay), {call.request, Ignore});
  }
  Deliver(host, Latency(), std::move(call));
}

void Network::Deliver(std::size_t host, Duration latency, Call call) {
  JournalNode& node = hosts_[host];
  world_.After(latency, [&node, call = std::move(call)]() mutable {
    if (node.up()) {
      node.Receive(std::move(call));
    } else if (!node.silent()) {
      call.reply(Broken());
    }
  });
}

void Network::Block(std::size_t name_node, std::size_t host, Way way, Duration span) {
  Link& link = links_.at(name_node).at(host);
  if (way != Way::kResponses) link.no_requests_until = world_.now() + span;
  if (way != Way::kRequests) link.no_responses_until = world_.now() + span;
  world_.Trace("n{} {} j{} is blocked for {} ms", name_node,
               std::array{"->", "<-", "<->"}.at(static_cast<std::size_t>(way)), host, span / 1ms);
}

void Network::Heal() {
  weather_ = {};
  links_ = {};
}

}  // namespace weft::sim
