#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "common/clock.h"
#include "wire/socket.h"

namespace weft::client {

/// Keeps connections to DataNodes between reads. Thread-safe.
class ConnectionPool {
 public:
  ConnectionPool(const Clock& clock, std::size_t capacity, Duration expiry)
      : clock_(clock), capacity_(capacity), expiry_(expiry) {}

  /// The peer may yet turn out to have closed it.
  std::optional<wire::Socket> Take(const Address& peer);
  /// Past the capacity, closes the connection that has been idle longest.
  void Put(wire::Socket socket);

 private:
  struct Idle {
    wire::Socket socket;
    Instant expiry;
  };

  const Clock& clock_;
  const std::size_t capacity_;
  const Duration expiry_;
  std::mutex mutex_;       // Guards idle_.
  std::deque<Idle> idle_;  // Oldest first.
};

}  // namespace weft::client
