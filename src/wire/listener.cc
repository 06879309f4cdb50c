#include "wire/listener.h"

#include <sys/socket.h>

#include <cerrno>

#include "common/log.h"
#include "common/thread_pool.h"
#include "wire/socket.h"
#include "wire/socket_address.h"

namespace weft::wire {

Result<std::unique_ptr<Listener>> Listener::Bind(const Address& address) {
  ASSIGN_OR_RETURN(const SocketAddress local, Resolve(address));
  const std::string activity = "listening on " + address.ToString();
  Fd fd(socket(local.get()->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd.valid()) return SystemError(errno, activity);
  const int on = 1;
  setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  // Connections inherit these.
  TuneSocket(fd.get(), local.IsLoopback());

  sockaddr_storage storage{};
  auto* bound = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  if (bind(fd.get(), local.get(), local.size()) != 0 || listen(fd.get(), SOMAXCONN) != 0 ||
      getsockname(fd.get(), bound, &size) != 0) {
    return SystemError(errno, activity);
  }
  return Adopt(std::move(fd), SocketAddress(bound, size).Numeric().port);
}

Result<std::unique_ptr<Listener>> Listener::Adopt(Fd fd, std::uint16_t port) {
  try {
    return std::unique_ptr<Listener>(new Listener(std::move(fd), port));
  } catch (const boost::system::system_error& failure) {
    return SystemError(failure.code().value(), "watching a listening socket");
  }
}

Listener::Listener(Fd fd, std::uint16_t port) : socket_(*loop_, fd.Release()), port_(port) {}

void Listener::Start(OnConnection on_connection) {
  on_connection_ = std::move(on_connection);
  asio::post(*loop_, [this] { Accept(); });
}

void Listener::RunOnThread(const std::string& name) {
  thread_ = std::thread([this, name] {
    NameThisThread(name);
    loop_->run();
  });
}

void Listener::Accept() {
  const auto again = [this](boost::system::error_code /*cancelled*/) { Accept(); };
  while (socket_.is_open()) {
    sockaddr_storage storage{};
    auto* peer = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    Fd fd(accept4(socket_.native_handle(), peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (fd.valid()) {
      on_connection_(std::move(fd), SocketAddress(peer, size).Numeric());
    } else if (errno == EAGAIN) {
      socket_.async_wait(asio::posix::descriptor_base::wait_read, again);
      return;
    } else if (errno != ECONNABORTED && errno != EINTR) {
      // Out of descriptors or memory: trying again at once would spin.
      LogWarning("{}", SystemError(errno, "accepting a connection").message());
      pause_.expires_after(std::chrono::milliseconds(100));
      pause_.async_wait(again);
      return;
    }
  }
}

std::optional<asio::posix::stream_descriptor> Listener::Watch(int descriptor) {
  asio::posix::stream_descriptor watch(*loop_);
  boost::system::error_code error;
  if (!watch.assign(descriptor, error)) return watch;
  LogWarning("{}", SystemError(error.value(), "watching a connection").message());
  return std::nullopt;
}

void Listener::Stop(std::function<void()> cancel_waits) {
  asio::post(*loop_, [this, cancel_waits = std::move(cancel_waits)] {
    socket_.close();
    pause_.cancel();
    cancel_waits();
  });
  if (thread_.joinable()) thread_.join();
}

}  // namespace weft::wire
