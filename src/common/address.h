#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/result.h"

namespace weft {

/// A host name or IP address, and a TCP port.
struct Address {
  std::string host;
  std::uint16_t port = 0;

  /// Takes `host`, `host:port` or `[v6]:port`.
  static Result<Address> Parse(std::string_view text, std::uint16_t default_port);

  std::string ToString() const;
  auto operator<=>(const Address&) const = default;
};

/// `scheme://authority/path`, split as Hadoop's Path splits it: no escapes, no query.
struct Uri {
  std::string scheme;  ///< Lower case; empty for a bare path.
  std::string authority;
  std::string path;

  static Uri Parse(std::string_view text);
};

}  // namespace weft
