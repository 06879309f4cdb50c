#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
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

/// A daemon's HTTP/1.1 server.
class HttpServer {
 public:
  struct Options {
    Address address{};
    /// On loopback, a request must name the host by one of these, its own names or an IP address.
    /// Otherwise a web page could reach the port by pointing a name of its own at it.
    std::vector<std::string> host_names{};
    /// More are answered with status 503.
    std::size_t max_connections = 256;
    /// Of the request line and headers; the longest path fits, escaped. No request may have a body.
    std::uint32_t max_request_bytes = 128 << 10;
    /// For a whole request to arrive.
    Duration idle_timeout = std::chrono::seconds(30);
    /// For a client that does not read, as behind a pager.
    Duration write_timeout = std::chrono::minutes(10);
  };

  /// Listens on return, but clients wait until Serve is called.
  static Result<std::unique_ptr<HttpServer>> Bind(Options options);
  /// Call once.
  virtual void Serve(std::vector<HttpRoute> routes) = 0;

  /// Breaks all connections and waits for their handlers.
  virtual ~HttpServer() = default;

  virtual std::uint16_t port() const = 0;
};

}  // namespace weft
