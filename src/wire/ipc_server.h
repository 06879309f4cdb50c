#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "common/address.h"
#include "common/clock.h"
#include "common/fd.h"
#include "common/result.h"
#include "wire/ipc_activity.h"
#include "wire/ipc_protocol.h"

namespace weft::wire {

Error NotAllowedToImpersonate(std::string_view real_user, std::string_view user);

/// Serves Hadoop IPC. A malformed request ends only its own connection, with the cause.
class IpcServer {
 public:
  using ProxyCheck = std::function<Result<void>(const IpcCaller&)>;

  struct Options {
    Address address;
    std::size_t handler_threads = 16;
    /// How long a slow handler may keep other calls waiting before another thread joins.
    Duration patience = std::chrono::milliseconds(1);
    /// What the requests that are still arriving may hold in all. One that passes it is refused.
    std::size_t max_arriving_bytes = 2 * kMaxIpcFrameBytes;
    /// If set, a connection ends once its peer's host has been silent, or the peer has left answers
    /// unread, for this long.
    std::optional<std::chrono::seconds> peer_timeout{};
    /// If set, takes over connections that open as HTTP/2, so that gRPC shares the port.
    std::function<void(Fd)> adopt_grpc{};
    /// If set, gives the state id for each reply as it is made. Called on any thread, by a Reply
    /// that outlives the server too.
    std::function<std::int64_t()> state_id{};
    /// Asked before any handler sees a call that has a real user. Unset, all such are refused.
    ProxyCheck authorize_proxy{};
  };

  /// Listens on return.
  static Result<std::unique_ptr<IpcServer>> Start(const Options& options,
                                                  std::vector<IpcProtocol> protocols);

  /// Closes all connections and waits for running handlers. A Reply may outlive the server; its
  /// answer then goes nowhere.
  virtual ~IpcServer() = default;

  virtual std::uint16_t port() const = 0;
  /// Waits for no handler.
  virtual IpcActivity Activity() const = 0;
};

}  // namespace weft::wire
