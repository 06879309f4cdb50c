#include "daemon/http.h"

#include <absl/strings/match.h>
#include <poll.h>
#include <sys/socket.h>

#include <boost/asio/ip/address.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <mutex>
#include <set>
#include <sstream>

#include "common/host.h"
#include "common/text.h"
#include "common/thread_pool.h"
#include "wire/http_reader.h"
#include "wire/listener.h"
#include "wire/socket_address.h"

namespace weft {
namespace {

namespace http = boost::beast::http;
using RequestHead = http::request<http::string_body>;

// Beyond those of connections, so that one past the limit is told so.
constexpr std::size_t kRefusingHttpThreads = 4;
// For a refused client to read why.
constexpr auto kHttpLinger = std::chrono::milliseconds(200);
// Nothing that a response shows can become a script, or reach another site.
constexpr std::string_view kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

http::status HttpStatusOf(Code code) {
  switch (code) {
    case Code::kInvalidArgument:
    case Code::kInvalidPath:
    case Code::kProtocol:
    case Code::kUnsupported:
      return http::status::bad_request;
    case Code::kPermissionDenied:
      return http::status::forbidden;
    case Code::kNotFound:
      return http::status::not_found;
    case Code::kRetryLater:
    case Code::kSafeMode:
    case Code::kStandby:
      return http::status::service_unavailable;
    default:
      return http::status::internal_server_error;
  }
}

http::response<http::string_body> ResponseOf(http::status status) {
  http::response<http::string_body> response(status, 11);
  response.set(http::field::content_type, HttpRoute().content_type);
  response.set(http::field::cache_control, "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  response.set("Content-Security-Policy", kContentSecurityPolicy);
  response.set("X-Frame-Options", "DENY");
  response.set("Referrer-Policy", "no-referrer");
  response.set("Cross-Origin-Resource-Policy", "same-origin");
  return response;
}

template <typename Message>
Result<void> SendHttp(wire::Socket& socket, const Message& message) {
  std::ostringstream text;
  text << message;
  return socket.Send({AsBytes(text.view())});
}

/// The connection is of no more use afterwards.
void RefuseHttp(wire::Socket& socket, http::status status, std::string_view reason) {
  auto response = ResponseOf(status);
  if (status == http::status::method_not_allowed) response.set(http::field::allow, "GET, HEAD");
  response.keep_alive(false);
  response.body() = Printable(reason) + '\n';
  response.prepare_payload();
  socket.SetTimeout(kHttpLinger);
  if (SendHttp(socket, response)) socket.Linger(kHttpLinger);
}

class StreamedResponse final : public HttpResponse {
 public:
  StreamedResponse(wire::Socket& socket, const RequestHead& request)
      : socket_(socket),
        head_(ResponseOf(http::status::ok)),
        wants_body_(request.method() != http::verb::head) {
    // HTTP/1.0 has no chunks: its body ends with the connection.
    head_.chunked(request.version() >= 11);
    head_.keep_alive(head_.chunked() && request.keep_alive());
  }

  void SetStatus(unsigned status) override { head_.result(status); }

  Result<void> Write(std::string_view text) override {
    return text.empty() ? Result<void>() : SendChunk(text);
  }

  Result<void> CheckWanted() const override {
    pollfd hangup{.fd = socket_.descriptor(), .events = POLLRDHUP};
    if (poll(&hangup, 1, 0) <= 0) return {};
    return Fail(Code::kUnreachable, "the client has left, or the daemon is stopping");
  }

  void set_content_type(std::string_view type) { head_.set(http::field::content_type, type); }
  Result<void> Finish() { return SendChunk(""); }
  /// A body without chunks would pass for whole if its connection were closed in the usual way.
  void Abandon() const {
    const linger reset{.l_onoff = 1, .l_linger = 0};
    if (!head_.chunked())
      setsockopt(socket_.descriptor(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  }
  bool begun() const { return begun_; }
  bool keeps_connection() const { return head_.keep_alive(); }

 private:
  Result<void> SendChunk(std::string_view text) {
    if (!std::exchange(begun_, true)) RETURN_IF_ERROR(SendHttp(socket_, head_.base()));
    if (!wants_body_) return {};
    if (!head_.chunked()) return socket_.Send({AsBytes(text)});
    const std::string size = fmt::format("{:x}\r\n", text.size());
    return socket_.Send({AsBytes(size), AsBytes(text), AsBytes("\r\n")});
  }

  wire::Socket& socket_;
  http::response<http::string_body> head_;
  const bool wants_body_;
  bool begun_ = false;
};

/// A connection has a thread for as long as it lasts, so handlers may block.
class ThreadedHttpServer final : public HttpServer {
 public:
  ThreadedHttpServer(Options options, bool loopback, std::unique_ptr<wire::Listener> listener)
      : options_(std::move(options)),
        loopback_(loopback),
        listener_(std::move(listener)),
        threads_("http", options_.max_connections + kRefusingHttpThreads,
                 options_.max_connections) {}

  void Serve(std::vector<HttpRoute> routes) override {
    routes_ = std::move(routes);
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
    for (const wire::Socket* socket : connections_) socket->Shutdown();
  }

  std::uint16_t port() const override { return listener_->port(); }

 private:
  void Converse(wire::Socket& socket) {
    std::unique_lock lock(mutex_);
    if (stopping_) return;
    if (connections_.size() >= options_.max_connections) {
      lock.unlock();
      return RefuseHttp(
          socket, http::status::service_unavailable,
          fmt::format("the server is at its limit of {} connections", options_.max_connections));
    }
    connections_.insert(&socket);
    lock.unlock();
    wire::HttpReader reader(socket, options_.max_request_bytes);
    while (ServeRequest(socket, reader)) {
    }
    lock.lock();
    connections_.erase(&socket);
  }

  /// Says whether the connection can take another.
  bool ServeRequest(wire::Socket& socket, wire::HttpReader& reader) const {
    const auto refuse = [&socket](http::status status, std::string_view reason) {
      RefuseHttp(socket, status, reason);
      return false;
    };
    http::request_parser<http::string_body> parser;
    // One step reads the head alone.
    parser.body_limit(UINT64_MAX);
    if (const auto read = reader.Advance(parser, SystemClock().Now() + options_.idle_timeout);
        !read) {
      const Code code = read.error().code();
      if (code == Code::kTimeout || code == Code::kUnreachable) return false;
      return refuse(code == Code::kProtocol ? http::status::bad_request
                                            : http::status::request_header_fields_too_large,
                    read.error().message());
    }
    const RequestHead& head = parser.get();
    if (head.method() != http::verb::get && head.method() != http::verb::head) {
      return refuse(http::status::method_not_allowed, "only GET and HEAD are served");
    }
    if (!parser.is_done()) {
      return refuse(http::status::payload_too_large, "a request may have no body");
    }
    StreamedResponse response(socket, head);
    const Result<void> served = Route(head, socket.peer(), response);
    if (served) return response.Finish() && response.keeps_connection();
    if (!response.begun()) {
      return refuse(HttpStatusOf(served.error().code()), served.error().message());
    }
    response.Abandon();
    return false;
  }

  Result<void> Route(const RequestHead& head, const Address& peer,
                     StreamedResponse& response) const {
    RETURN_IF_ERROR(CheckHost(head[http::field::host]));
    HttpRequest request{.peer_ip = peer.host,
                        // Like a page's request, it must change nothing.
                        .from_browser = head.method() == http::verb::head ||
                                        head[http::field::user_agent].starts_with("Mozilla") ||
                                        head.count(http::field::origin) > 0 ||
                                        head.count("Sec-Fetch-Site") > 0};
    ASSIGN_OR_RETURN(request.target, wire::HttpTarget::Parse(head.target()));
    const auto route = std::ranges::find(routes_, request.target.path, &HttpRoute::path);
    if (route == routes_.end()) {
      return Fail(Code::kNotFound, "nothing is served at {}", request.target.path);
    }
    response.set_content_type(route->content_type);
    return route->serve(request, response);
  }

  Result<void> CheckHost(std::string_view header) const {
    if (!loopback_ || header.empty()) return {};
    ASSIGN_OR_RETURN(const Address named, Address::Parse(header, 0));
    boost::system::error_code not_numeric;
    boost::asio::ip::make_address(named.host, not_numeric);
    const auto is_named = [&](const std::string& name) {
      return absl::EqualsIgnoreCase(name, named.host);
    };
    if (!not_numeric || std::ranges::any_of(options_.host_names, is_named)) return {};
    return Fail(Code::kPermissionDenied, "this port is on loopback, and {} is not a name for that",
                named.host);
  }

  const Options options_;
  const bool loopback_;
  std::vector<HttpRoute> routes_;
  const std::unique_ptr<wire::Listener> listener_;

  std::mutex mutex_;  // Guards connections_ and stopping_.
  std::set<const wire::Socket*> connections_;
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
