#include "datanode/transfer/timeouts.h"

#include <algorithm>
#include <chrono>

namespace weft::datanode {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// What stock clients add to their own timeout for each node of a pipeline.
constexpr Duration kTimeoutStepPerNode = seconds(5);
constexpr milliseconds kLongestTimeout = std::chrono::hours(24 * 7);

// Zero turns a Hadoop timeout off.
Result<Duration> SocketTimeout(const Config& config, std::string_view key, seconds fallback) {
  ASSIGN_OR_RETURN(const milliseconds timeout, config.GetDuration(key, fallback, milliseconds(1)));
  return timeout <= milliseconds(0) ? kLongestTimeout : std::min(timeout, kLongestTimeout);
}

}  // namespace

Result<TransferTimeouts> TransferTimeouts::From(const Config& config) {
  TransferTimeouts timeouts;
  ASSIGN_OR_RETURN(timeouts.socket_timeout,
                   SocketTimeout(config, "dfs.client.socket-timeout", seconds(60)));
  ASSIGN_OR_RETURN(timeouts.slow_reader_timeout,
                   SocketTimeout(config, "dfs.datanode.socket.write.timeout", seconds(480)));
  ASSIGN_OR_RETURN(timeouts.checksum_peer_timeout,
                   SocketTimeout(config, "dfs.checksum.ec.socket-timeout", seconds(3)));
  return timeouts;
}

Duration TransferTimeouts::MirrorTimeout(std::size_t nodes) const {
  const Duration step = std::min(kTimeoutStepPerNode, socket_timeout);
  return socket_timeout + (step * static_cast<Duration::rep>(nodes));
}

}  // namespace weft::datanode
