#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/result.h"
#include "wire/http_target.h"

// What the NameNode's and the DataNodes' halves of WebHDFS share.
namespace weft::webhdfs {

inline constexpr std::string_view kPrefix = "/webhdfs/v1";

/// On whose behalf a request runs.
struct Identity {
  std::string user;
  /// Who acts for `user`, if that is another.
  std::string real_user;

  auto operator<=>(const Identity&) const = default;
};

/// What a URL under kPrefix says. Names are matched in any case, and an empty value counts as none.
/// A bad value is kPrecondition, which is Java's IllegalArgumentException.
class Parameters {
 public:
  explicit Parameters(const wire::HttpTarget& target);

  /// Absolute.
  const std::string& path() const { return path_; }
  /// In capitals.
  const std::string& op() const { return op_; }
  /// For a path that is handed on, where `..` must not come to be resolved.
  Result<void> CheckPathIsPlain() const;

  /// The first value, or the empty string.
  std::string Text(std::string_view name) const;
  std::vector<std::string> All(std::string_view name) const;
  Result<std::string> Required(std::string_view name) const;
  Error Missing(std::string_view name) const;
  static Error Invalid(std::string_view name, std::string_view why);

  Result<bool> Flag(std::string_view name, bool otherwise = false) const;
  /// `null` counts as none too.
  Result<std::optional<std::int64_t>> Number(std::string_view name, std::int64_t least,
                                             std::int64_t most = INT64_MAX) const;
  Result<std::optional<std::uint16_t>> Mode(std::string_view name) const;
  /// The words between commas, in capitals. Each must be one of `known`.
  Result<std::vector<std::string>> Words(std::string_view name,
                                         std::initializer_list<std::string_view> known) const;

  /// By `user.name`, or else `static_user`, and `doas`. Whether that is allowed is not checked.
  Result<Identity> Who(const std::string& static_user) const;

 private:
  std::string path_;
  std::vector<std::pair<std::string, std::string>> values_;
  std::string op_;
};

/// The parameters of CREATE, which the NameNode checks and a DataNode obeys.
struct Creation {
  static Result<Creation> From(const Parameters& parameters);

  std::uint16_t mode = 0;
  /// What a default ACL works from, in place of `mode`.
  std::uint16_t unmasked_mode = 0;
  bool overwrite = false;
  bool must_exist = false;
  bool create_parents = true;
  bool replicate = false;
  std::optional<std::int64_t> replication{};
  std::optional<std::int64_t> block_bytes{};
};

/// `offset` and `length`.
struct ByteRange {
  static Result<ByteRange> From(const Parameters& parameters);

  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

}  // namespace weft::webhdfs
