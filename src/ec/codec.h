#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/result.h"
#include "weft/ec_policy.h"

namespace weft::ec {

/// Computes some units of a stripe from k others. Costly to make and cheap to apply, so keep it
/// while the indices stay the same. Thread-safe.
class Coder {
 public:
  /// From the data units to the parity units, each in index order. Byte-compatible with Hadoop.
  static Result<Coder> ForEncoding(const EcPolicy& policy);

  /// From the units at `sources`, exactly k distinct indices, to those at `targets`. Either list
  /// may mix data and parity, in any order.
  static Result<Coder> ForDecoding(const EcPolicy& policy, std::span<const int> sources,
                                   std::span<const int> targets);

  /// Fills `length` bytes of each target from as many of each source, in the order given when this
  /// was made. The caller pads short units with zeros. Targets must not overlap sources.
  void Apply(std::span<const std::uint8_t* const> sources, std::span<std::uint8_t* const> targets,
             std::size_t length) const;

 private:
  Coder(int sources, std::vector<std::uint8_t> coefficients);

  int sources_;
  int targets_;
  std::vector<std::uint8_t> tables_;
};

}  // namespace weft::ec
