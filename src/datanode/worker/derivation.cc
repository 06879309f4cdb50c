#include "datanode/worker/derivation.h"

#include <algorithm>

namespace weft::datanode {
namespace {

std::vector<std::uint8_t*> StartsOf(const Derivation::Units& units,
                                    const std::vector<int>& indices) {
  std::vector<std::uint8_t*> starts;
  starts.reserve(indices.size());
  for (const int index : indices) starts.push_back(units[index].data());
  return starts;
}

}  // namespace

Result<Derivation> Derivation::Make(const EcPolicy& policy, std::vector<int> witnesses,
                                    std::vector<int> derived) {
  ASSIGN_OR_RETURN(ec::Coder forward, ec::Coder::ForDecoding(policy, witnesses, derived));
  Derivation derivation(witnesses, std::move(derived), std::move(forward));
  const std::array first = {witnesses.front()};
  for (const int index : derivation.derived_) {
    witnesses.front() = index;
    ASSIGN_OR_RETURN(ec::Coder backward, ec::Coder::ForDecoding(policy, witnesses, first));
    derivation.backward_.push_back(std::move(backward));
  }
  return derivation;
}

void Derivation::Apply(const Units& units) const {
  forward_.Apply(StartsOf(units, witnesses_), StartsOf(units, derived_),
                 units[witnesses_.front()].size());
}

bool Derivation::DecodesBack(const Units& units) {
  const ByteView expected = units[witnesses_.front()];
  const MutableBytes decoded = decoded_.Fit(expected.size());
  const std::array target = {decoded.data()};
  std::vector<std::uint8_t*> sources = StartsOf(units, witnesses_);
  for (std::size_t i = 0; i < derived_.size(); ++i) {
    sources.front() = units[derived_[i]].data();
    backward_[i].Apply(sources, target, decoded.size());
    if (AsText(decoded) != AsText(expected)) return false;
  }
  return true;
}

}  // namespace weft::datanode
