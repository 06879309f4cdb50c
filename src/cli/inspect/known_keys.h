#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace weft::cli {

/// A key that some part of Weft reads.
struct KnownKey {
  /// What may follow the name, after a dot.
  enum class Suffix : std::uint8_t {
    kNone,
    kNameNode,  ///< A nameservice, and perhaps one of its NameNodes.
    kDisk,      ///< A storage type, a directory, or both.
    kProxy,     ///< A user's name, and then `users`, `groups` or `hosts`.
  };

  std::string_view name;
  /// Empty if it has none, or one that depends on other things.
  std::string_view fallback{};
  Suffix suffix = Suffix::kNone;
};

std::span<const KnownKey> KnownKeys();
/// Null if there is none of just that name.
const KnownKey* FindKnownKey(std::string_view name);

}  // namespace weft::cli
