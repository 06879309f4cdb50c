#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "daemon/http_exchange.h"

namespace weft {

/// Decides whether a request may be served, and by what. Once filled in, it is thread-safe.
class HttpRouter {
 public:
  HttpRouter(std::vector<std::string> host_names, bool loopback)
      : host_names_(std::move(host_names)), loopback_(loopback) {}

  void set_routes(std::vector<HttpRoute> routes) { routes_ = std::move(routes); }
  void set_api(HttpApi api) { api_ = std::move(api); }

  /// Answers a request whose head has been read. False if the connection must end at once.
  bool Answer(SocketExchange& exchange, const std::string& peer_ip);

 private:
  bool IsForApi(std::string_view path) const;
  Result<void> CallApi(const HttpRequest& request, SocketExchange& exchange);
  Result<void> CallRoute(const HttpRequest& request, SocketExchange& exchange) const;
  Result<void> CheckHost(std::string_view header, std::string_view why) const;

  const std::vector<std::string> host_names_;
  const bool loopback_;
  std::vector<HttpRoute> routes_;
  std::optional<HttpApi> api_;
  std::atomic<std::size_t> api_requests_ = 0;
};

}  // namespace weft
