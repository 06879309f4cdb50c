#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "common/address.h"
#include "common/clock.h"
#include "common/result.h"
#include "wire/socket.h"

namespace weft::wire {

/// Accepts data-transfer connections. Idle ones wait on an event loop; each operation in progress
/// has a thread, so bytes go from socket to disk in one cache and a slow disk stalls nobody else.
class TransferServer {
 public:
  struct Options {
    Address address;
    /// Of a Unix domain socket to listen on as well, if any. `_PORT` stands for the port.
    std::string socket_path{};
    /// An operation past this many is answered with an error status.
    std::size_t max_operations = 4096;
    /// What the refusal gives as the reason for that number.
    std::string limit_source = "dfs.datanode.max.transfer.threads";
    Duration io_timeout = std::chrono::seconds(60);
    /// How long a connection may wait between operations.
    Duration keep_alive = std::chrono::seconds(4);
  };

  /// Serves one operation, from its first byte. Returns whether the connection can take another.
  using Handler = std::function<bool(Socket&)>;

  /// Listens on return. Makes the process ignore SIGPIPE.
  static Result<std::unique_ptr<TransferServer>> Start(const Options& options, Handler handler);

  /// Breaks all connections and waits for their handlers.
  virtual ~TransferServer() = default;

  virtual std::uint16_t port() const = 0;
  virtual std::size_t active_operations() const = 0;

  /// Takes a connection that was accepted elsewhere. `first` finishes the operation that it is in.
  virtual void Adopt(Fd connection, Handler first) = 0;

  /// Refuses operations from now on. Those in progress go on.
  virtual void StopAdmitting() = 0;
};

}  // namespace weft::wire
