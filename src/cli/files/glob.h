#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cli/files/store.h"

namespace weft::cli {

/// The most alternatives that the braces of one pattern may stand for.
inline constexpr std::size_t kMaxGlobAlternatives = 100'000;

/// A pattern, as for Glob, that one name is matched against.
class NamePattern {
 public:
  static Result<NamePattern> Parse(std::string_view pattern, bool any_case = false);

  bool Matches(const std::string& name) const;

 private:
  std::vector<std::string> alternatives_;
  bool any_case_ = false;
  bool is_ascii_ = false;
};

/// What a pattern of Hadoop's matches: `*`, `?`, `[a-c]`, `[^a]` or `[!a]`, `{a,b/c}`, and `\` to
/// take the next character literally. A relative pattern starts from the directory `base`.
///
/// Matches come in order of path, and are shown relative to `base` if the pattern is relative. A
/// pattern without wildcards yields its one entry whether or not that exists.
Result<std::vector<Entry>> Glob(const Store& store, const std::string& base,
                                std::string_view pattern);

}  // namespace weft::cli
