#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "common/bytes.h"
#include "ec/codec.h"
#include "ec/policy.h"

namespace weft::datanode {

/// Computes pieces of a group from k others, and shows that it did so correctly.
class Derivation {
 public:
  /// By index. Those in use are equally long, padded with zeros.
  using Units = std::array<MutableBytes, ec::kMaxWidth>;

  static Result<Derivation> Make(const EcPolicy& policy, std::vector<int> witnesses,
                                 std::vector<int> derived);

  /// Fills the derived units from the witnesses.
  void Apply(const Units& units) const;

  /// Whether each derived unit, in the first witness's place, gives that witness back. Any wrong
  /// byte in it shows, since no coefficient of a decoding is zero.
  bool DecodesBack(const Units& units);

 private:
  Derivation(std::vector<int> witnesses, std::vector<int> derived, ec::Coder forward)
      : witnesses_(std::move(witnesses)),
        derived_(std::move(derived)),
        forward_(std::move(forward)) {}

  std::vector<int> witnesses_;
  std::vector<int> derived_;
  ec::Coder forward_;
  std::vector<ec::Coder> backward_;  // For each derived unit.
  AlignedBuffer decoded_;
};

}  // namespace weft::datanode
