#include "daemon/http.h"

#include <map>
#include <mutex>

#include "common/host.h"
#include "common/thread_pool.h"
#include "daemon/http_router.h"
#include "wire/listener.h"
#include "wire/socket_address.h"

namespace weft {
namespace {

// Beyond those of connections, so that one past the limit is told so.
constexpr std::size_t kRefusingHttpThreads = 4;
// In place of the time since which a connection has been idle.
constexpr Instant kBusyConnection = Instant::max();

/// A connection has a thread for as long as it lasts, so handlers may block.
class ThreadedHttpServer final : public HttpServer {
 public:
  ThreadedHttpServer(Options options, bool loopback, std::unique_ptr<wire::Listener> listener)
      : options_(std::move(options)),
        router_(options_.host_names, loopback),
        listener_(std::move(listener)),
        threads_("http", options_.max_connections + kRefusingHttpThreads,
                 options_.max_connections) {}

  void Mount(HttpApi api) override { router_.set_api(std::move(api)); }

  void Serve(std::vector<HttpRoute> routes) override {
    router_.set_routes(std::move(routes));
    listener_->Start([this](Fd fd, Address peer) {
      auto socket =
          std::make_shared<wire::Socket>(std::move(fd), std::move(peer), options_.write_timeout);
      // With so many waiting to be refused, it is closed.
      static_cast<void>(threads_.TrySubmit([this, socket] { Converse(*socket); }));
    });
    listener_->RunOnThread("http-loop");
  }

  ~ThreadedHttpServer() override {
    listener_->Stop([] {});
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    for (const auto& [socket, since] : idle_since_) socket->Shutdown();
  }

  std::uint16_t port() const override { return listener_->port(); }

 private:
  void Converse(wire::Socket& socket) {
    wire::HttpReader reader(socket, options_.max_request_bytes);
    std::unique_lock lock(mutex_);
    if (stopping_) return;
    if (idle_since_.size() >= options_.max_connections && !DropLongestIdle()) {
      lock.unlock();
      return SocketExchange(socket, reader, {})
          .Refuse(503, fmt::format("the server is at its limit of {} connections",
                                   options_.max_connections));
    }
    idle_since_.emplace(&socket, SystemClock().Now());
    lock.unlock();
    while (ServeRequest(socket, reader)) {
    }
    lock.lock();
    idle_since_.erase(&socket);
  }

  /// Needs mutex_.
  bool DropLongestIdle() {
    const auto longest =
        std::ranges::min_element(idle_since_, {}, [](const auto& entry) { return entry.second; });
    if (longest->second > SystemClock().Now() - options_.idle_grace) return false;
    longest->first->Shutdown();
    idle_since_.erase(longest);
    return true;
  }

  /// False if the connection has been dropped.
  bool NoteIdleSince(const wire::Socket& socket, Instant since) {
    const std::scoped_lock lock(mutex_);
    const auto found = idle_since_.find(&socket);
    if (found == idle_since_.end()) return false;
    found->second = since;
    return true;
  }

  /// Says whether the connection can take another.
  bool ServeRequest(wire::Socket& socket, wire::HttpReader& reader) {
    SocketExchange exchange(socket, reader, options_.write_timeout);
    if (const auto read = exchange.ReadHead(SystemClock().Now() + options_.idle_timeout); !read) {
      const Code code = read.error().code();
      if (code != Code::kTimeout && code != Code::kUnreachable) {
        exchange.Refuse(code == Code::kProtocol ? 400 : 431, read.error().message());
      }
      return false;
    }
    if (!NoteIdleSince(socket, kBusyConnection) || !router_.Answer(exchange, socket.peer().host)) {
      return false;
    }
    NoteIdleSince(socket, SystemClock().Now());
    // Most clients send all of a body before they look for an answer.
    if (!exchange.read_whole()) socket.Linger(options_.idle_timeout);
    return exchange.keeps_connection();
  }

  const Options options_;
  HttpRouter router_;
  const std::unique_ptr<wire::Listener> listener_;

  std::mutex mutex_;                                   // Guards idle_since_ and stopping_.
  std::map<const wire::Socket*, Instant> idle_since_;  // Of every connection.
  bool stopping_ = false;

  ThreadPool threads_;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::Bind(Options options) {
  ASSIGN_OR_RETURN(const wire::SocketAddress local, wire::Resolve(options.address));
  ASSIGN_OR_RETURN(auto listener, wire::Listener::Bind(options.address));
  options.host_names.insert(options.host_names.end(), {"localhost", "localhost.localdomain",
                                                       HostName(), options.address.host});
  return std::make_unique<ThreadedHttpServer>(std::move(options), local.IsLoopback(),
                                              std::move(listener));
}

}  // namespace weft
