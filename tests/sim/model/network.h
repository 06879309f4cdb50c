#pragma once

#include <array>
#include <cstddef>

#include "sim/model/journal_node.h"
#include "sim/model/world.h"

namespace weft::sim {

inline constexpr std::size_t kMaxNameNodes = 5;
inline constexpr std::size_t kMaxHosts = 7;

/// Carries calls from NameNodes to JournalNodes. A request may arrive twice, or long after its
/// caller gave up and sent others, even in the JournalNode's next life.
class Network {
 public:
  /// The odds are "one in", for each message.
  struct Weather {
    Duration latency = 1ms;
    std::size_t loss_odds = 0;
    std::size_t duplicate_odds = 0;
    std::size_t delay_odds = 0;
    /// Half the requests of this kind are lost or late, so that they often reach a minority.
    quorum::Request::CallCase hexed = quorum::Request::CALL_NOT_SET;
  };
  enum class Way : std::uint8_t { kRequests, kResponses, kBoth };

  Network(World& world, JournalNodes& hosts) : world_(world), hosts_(hosts) {}

  void Send(std::size_t from, std::size_t host, Call call);

  void SetWeather(const Weather& weather) { weather_ = weather; }
  /// Drops what goes that way between the two, for `span`.
  void Block(std::size_t name_node, std::size_t host, Way way, Duration span);
  Way AnyWay() { return world_.OneOf({Way::kRequests, Way::kResponses, Way::kBoth}); }
  void Heal();

 private:
  struct Link {
    Duration no_requests_until{};
    Duration no_responses_until{};
  };

  Duration Latency();
  bool Loses(Duration blocked_until);
  void Deliver(std::size_t host, Duration latency, Call call);

  World& world_;
  JournalNodes& hosts_;
  Weather weather_;
  std::array<std::array<Link, kMaxHosts>, kMaxNameNodes> links_{};
};

}  // namespace weft::sim
