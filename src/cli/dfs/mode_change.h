#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace weft::cli {

/// A mode as -chmod takes it: `750`, `1777` or `u+rw,go=rX`. As in Hadoop, of several clauses for
/// one class of users only the last counts.
class ModeChange {
 public:
  static std::optional<ModeChange> Parse(std::string_view text);

  std::uint16_t Apply(std::uint16_t mode, bool is_directory) const;

 private:
  struct Field {
    char operation = '+';
    unsigned bits = 0;
    bool only_if_executable = false;  // Of the x bit.
  };

  bool ReadOctal(std::string_view text);
  bool ReadClause(std::string_view clause);

  // Three bits each, from the lowest: others, group, user, and the sticky bit.
  std::array<Field, 4> fields_;
};

}  // namespace weft::cli
