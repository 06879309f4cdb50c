#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/address.h"
#include "common/clock.h"
#include "common/result.h"
#include "wire/http_target.h"

namespace weft {

struct HttpRequest {
  wire::HttpTarget target;
  std::string peer_ip;
  /// Any page that a browser shows can have it send a GET, so such a request must change nothing.
  bool from_browser = false;
};

/// A response, by default with status 200. It lasts as long as the handler's call.
class HttpResponse {
 public:
  virtual ~HttpResponse() = default;

  /// Call before Write.
  virtual void SetStatus(unsigned status) = 0;
  /// Sends the text now, and waits while the client does not read.
  virtual Result<void> Write(std::string_view text) = 0;
  /// Fails once the client has left or the server is stopping. A slow handler must ask often.
  virtual Result<void> CheckWanted() const = 0;
};

/// Serves GET of one path.
struct HttpRoute {
  std::string path;
  std::string content_type = "text/plain; charset=utf-8";
  /// Has a thread to itself. A failure before the first Write becomes an error status with its
  /// message; a later one cuts the response short, so that it cannot pass for a whole one.
  std::function<Result<void>(const HttpRequest&, HttpResponse&)> serve;
};

/// A response that also gives the request's body, and has the say over its own head.
class HttpExchange : public HttpResponse {
 public:
  /// In capitals. To HEAD, what is written is not sent.
  virtual std::string_view method() const = 0;
  /// Nothing if the body comes in chunks.
  virtual std::optional<std::uint64_t> body_bytes() const = 0;
  /// Hands `take` the body as it arrives, and succeeds only if it is whole. Call it once at most,
  /// before Write. A client that expects `100 Continue` gets it here.
  virtual Result<void> ReadBody(const std::function<Result<void>(std::string_view)>& take) = 0;

  /// Call these before Write. Control characters in a value are escaped.
  virtual void SetHeader(std::string_view name, std::string_view value) = 0;
  /// Exactly so much must then be written. Otherwise the response goes in chunks.
  virtual void SetLength(std::uint64_t bytes) = 0;
};

/// Serves every method at a path and below it. No web page may use it, but to follow a link.
struct HttpApi {
  std::string prefix;
  /// More fail with kRetryLater, so that connections are left for the routes.
  std::size_t max_requests = 0;
  /// As a route's.
  std::function<Result<void>(const HttpRequest&, HttpExchange&)> serve;
  /// Answers, afresh, a request that failed before anything was sent.
  std::function<Result<void>(const Error&, HttpExchange&)> explain;
};

/// A daemon's HTTP/1.1 server.
class HttpServer {
 public:
  struct Options {
    Address address{};
    /// On loopback, a request must name the host by one of these, its own names or an IP address.
    /// Otherwise a web page could reach the port by pointing a name of its own at it.
    std::vector<std::string> host_names{};
    /// One more takes the place of the longest idle, or else is answered with status 503.
    std::size_t max_connections = 256;
    /// For how long a connection must have been idle to lose its place.
    Duration idle_grace = std::chrono::seconds(1);
    /// Of the request line and headers; the longest path fits, escaped.
    std::uint32_t max_request_bytes = 128 << 10;
    /// For a request's head to arrive.
    Duration idle_timeout = std::chrono::seconds(30);
    /// For a client that does not read, as behind a pager, or that pauses in a body.
    Duration write_timeout = std::chrono::minutes(10);
  };

  /// Listens on return, but clients wait until Serve is called.
  static Result<std::unique_ptr<HttpServer>> Bind(Options options);
  /// Call once at most, before Serve.
  virtual void Mount(HttpApi api) = 0;
  /// Call once.
  virtual void Serve(std::vector<HttpRoute> routes) = 0;

  /// Breaks all connections and waits for their handlers.
  virtual ~HttpServer() = default;

  virtual std::uint16_t port() const = 0;
};

}  // namespace weft
