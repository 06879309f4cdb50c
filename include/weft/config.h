#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/api.h"
#include "weft/result.h"

namespace weft {

/// Hadoop's settings: `core-site.xml`, then `hdfs-site.xml`, under Hadoop's key names.
///
/// Values are trimmed, and `${key}`, `${env.NAME}`, `${env.NAME:-default}`, `${user.name}` and
/// `${user.home}` in them are expanded. A getter returns its fallback for an absent or empty value,
/// and an error that names the key for a malformed one. Const methods are thread-safe.
class WEFT_API Config {
 public:
  /// Reads the site files that `directory` holds. A malformed one is named with its line.
  static Result<Config> Load(const std::string& directory);

  /// Loads `$HADOOP_CONF_DIR`, or `$HADOOP_HOME/etc/hadoop`; with neither, all is at its default.
  static Result<Config> FromEnvironment();

  /// Adds one more site file, whose values win over all but `<final>` ones.
  Result<void> AddFile(const std::string& path);

  /// Fails, and changes nothing, if the value's variables refer to each other without end.
  Result<void> Set(std::string_view key, std::string_view value);

  std::optional<std::string> Find(std::string_view key) const;
  std::string GetString(std::string_view key, std::string_view fallback) const;

  /// Splits at commas and line breaks, trims, and drops empty items.
  std::vector<std::string> GetList(std::string_view key, std::string_view fallback = {}) const;

  Result<bool> GetBool(std::string_view key, bool fallback) const;
  Result<double> GetDouble(std::string_view key, double fallback) const;

  /// Decimal or `0x` hexadecimal, within `min` and `max`.
  Result<std::int64_t> GetInt(std::string_view key, std::int64_t fallback, std::int64_t min = 0,
                              std::int64_t max = INT64_MAX) const;

  /// A count of bytes, with an optional binary suffix: k, m, g, t, p or e, in either case.
  Result<std::uint64_t> GetBytes(std::string_view key, std::uint64_t fallback) const;

  /// A time with a suffix (ns, us, ms, s, m, h, d), or a bare number of `unit`s.
  Result<std::chrono::milliseconds> GetDuration(std::string_view key,
                                                std::chrono::milliseconds fallback,
                                                std::chrono::milliseconds unit) const;

 private:
  struct Entry {
    std::string value;
    bool is_final = false;
  };

  Result<std::string> Expand(std::string_view key) const;
  Result<void> CheckExpansions() const;

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace weft
