#pragma once

#include <fmt/format.h>

#include <compare>
#include <cstdint>
#include <functional>

namespace weft {

/// An integer that does not mix with those of another Tag.
template <typename Tag, typename Integer>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(Integer value) : value_(value) {}

  constexpr Integer value() const { return value_; }
  constexpr Id Next() const { return Id(value_ + 1); }
  constexpr auto operator<=>(const Id&) const = default;

 private:
  Integer value_ = 0;
};

/// Positive for a replicated block; negative for a block group and its internal blocks.
using BlockId = Id<struct BlockIdTag, std::int64_t>;
using GenerationStamp = Id<struct GenerationStampTag, std::uint64_t>;
using InodeId = Id<struct InodeIdTag, std::uint64_t>;
/// The position of an entry in the journal, from 1.
using TxId = Id<struct TxIdTag, std::uint64_t>;
/// One NameNode's term as the journal's writer, from 1.
using Epoch = Id<struct EpochTag, std::uint64_t>;

/// Names one entry of the journal. Two logs that share a position share all before it.
struct Position {
  Epoch epoch;
  TxId txid;

  auto operator<=>(const Position&) const = default;
};

}  // namespace weft

template <typename Tag, typename Integer>
struct std::hash<weft::Id<Tag, Integer>> {
  std::size_t operator()(weft::Id<Tag, Integer> id) const noexcept {
    return std::hash<Integer>()(id.value());
  }
};

template <typename Tag, typename Integer>
struct fmt::formatter<weft::Id<Tag, Integer>> : fmt::formatter<Integer> {
  auto format(weft::Id<Tag, Integer> id, format_context& context) const {
    return fmt::formatter<Integer>::format(id.value(), context);
  }
};
