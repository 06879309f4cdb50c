#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "common/address.h"
#include "common/fd.h"
#include "common/result.h"

namespace weft::wire {

namespace asio = boost::asio;

/// Of one server; more are closed at once.
inline constexpr std::size_t kMaxConnections = 65536;

/// A listening port, and the event loop on which its connections wait. One thread at a time runs
/// the loop, so what only the loop touches needs no lock.
class Listener {
 public:
  /// Gets each new connection, not blocking, on the loop.
  using OnConnection = std::function<void(Fd, Address peer)>;

  static Result<std::unique_ptr<Listener>> Bind(const Address& address);
  /// For a socket that listens already, and does not block. That of a domain socket has no port.
  static Result<std::unique_ptr<Listener>> Adopt(Fd fd, std::uint16_t port = 0);

  /// Accepts connections whenever the loop runs.
  void Start(OnConnection on_connection);
  /// For an owner that does not run the loop itself.
  void RunOnThread(const std::string& name);

  /// Closes the port and runs `cancel_waits` on the loop, which must leave it nothing to wait for.
  /// If the loop has a thread of its own, this returns when that has ended.
  void Stop(std::function<void()> cancel_waits);

  /// Puts a descriptor on the loop; the result closes it unless released. Nothing, with the cause
  /// logged, if the kernel can watch no more.
  std::optional<asio::posix::stream_descriptor> Watch(int descriptor);

  /// Shared, as an I/O object must not outlive its loop.
  const std::shared_ptr<asio::io_context>& loop() const { return loop_; }
  std::uint16_t port() const { return port_; }

 private:
  Listener(Fd fd, std::uint16_t port);
  void Accept();

  const std::shared_ptr<asio::io_context> loop_ = std::make_shared<asio::io_context>(1);
  asio::posix::stream_descriptor socket_;
  asio::steady_timer pause_{*loop_};
  const std::uint16_t port_;
  OnConnection on_connection_;
  std::thread thread_;
};

}  // namespace weft::wire
