#pragma once

#include <map>
#include <string>
#include <string_view>

#include "common/result.h"

namespace weft::monitor {

/// A JMX object name, `domain:key=value,...`. The domain and the values may hold `*` and `?`, and a
/// `*` in place of a key admits further keys.
class BeanPattern {
 public:
  static Result<BeanPattern> Parse(std::string_view text);

  /// `name` must be well-formed.
  bool Matches(std::string_view name) const;

 private:
  std::string domain_;
  std::map<std::string, std::string> properties_;
  bool admits_more_ = false;
};

}  // namespace weft::monitor
