#pragma once

#include <boost/json/fwd.hpp>
#include <cstddef>
#include <functional>

#include "daemon/http.h"
#include "daemon/webhdfs/parameters.h"
#include "weft/config.h"

namespace weft::webhdfs {

/// Of a port that serves WebHDFS.
inline constexpr std::size_t kMaxConnections = 1024;
inline constexpr std::size_t kMaxRequests = 768;

inline constexpr std::string_view kJsonType = "application/json";

struct Request {
  const Parameters& parameters;
  const Identity& who;
  const std::string& peer_ip;
  HttpExchange& exchange;

  /// HEAD counts as GET.
  std::string_view method() const {
    return exchange.method() == "HEAD" ? "GET" : exchange.method();
  }

  Result<void> Answer(const boost::json::value& json) const;
  /// `{"key": json}`
  Result<void> Answer(std::string_view key, boost::json::value json) const;
  Result<void> AnswerNothing() const;
  /// For an operation that does not exist, or not under this method.
  Error NoSuchOperation() const;
};

/// The failures of `serve` become Hadoop's RemoteException.
HttpApi Api(const Config& config, std::function<Result<void>(const Request&)> serve);

}  // namespace weft::webhdfs
