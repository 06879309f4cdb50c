#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/result.h"

namespace weft::wire {

inline constexpr std::string_view kNameNodeHttpKey = "dfs.namenode.http-address";
inline constexpr std::uint16_t kNameNodeHttpPort = 9870;

/// What an HTTP request asks for, without escapes.
struct HttpTarget {
  std::string path;
  /// Of a repeated key, the first value.
  std::map<std::string, std::string, std::less<>> query{};
  /// The later values of repeated keys, in order.
  std::vector<std::pair<std::string, std::string>> repeats{};

  /// Takes `/path?key=value&...`; in the query `+` is a space. Only `%` must come escaped.
  static Result<HttpTarget> Parse(std::string_view text);

  std::string ToString() const;
};

}  // namespace weft::wire
