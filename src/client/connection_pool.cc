#include "client/connection_pool.h"

#include <algorithm>
#include <ranges>

namespace weft::client {

std::optional<wire::Socket> ConnectionPool::Take(const Address& peer) {
  const Instant now = clock_.Now();
  const std::scoped_lock lock(mutex_);
  while (!idle_.empty() && idle_.front().expiry <= now) idle_.pop_front();
  const auto newest = std::ranges::find_if(
      idle_ | std::views::reverse, [&](const Idle& idle) { return idle.socket.peer() == peer; });
  if (newest == idle_.rend()) return std::nullopt;
  wire::Socket socket = std::move(newest->socket);
  idle_.erase(std::next(newest).base());
  return socket;
}

void ConnectionPool::Put(wire::Socket socket) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back({std::move(socket), clock_.Now() + expiry_});
  if (idle_.size() > capacity_) idle_.pop_front();
}

}  // namespace weft::client
