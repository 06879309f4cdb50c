#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "daemon/http.h"
#include "weft/config.h"

namespace weft {

/// Where a daemon's HTTP port is to be.
struct HttpSite {
  /// `bind_key`, if there is one, may name another host to listen on.
  static Result<HttpSite> Load(const Config& config, std::string_view key,
                               std::uint16_t default_port, std::string_view bind_key = {});

  /// Opens the port and logs where it is. `options` need no address.
  Result<std::unique_ptr<HttpServer>> Bind(std::string_view daemon,
                                           HttpServer::Options options) const;

  std::string key;
  /// No key names it, so another port will do if another of Weft's daemons has this one.
  bool by_default = false;
  /// As clients are told; the host may be a wildcard.
  Address address{};
  std::string bind_host{};
};

}  // namespace weft
