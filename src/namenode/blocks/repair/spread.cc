#include "namenode/blocks/repair/spread.h"

#include <algorithm>

namespace weft::namenode {

void Spread::Add(const RosterNode& node) {
  ++pieces_;
  Raise(by_node_, node.hello.uuid());
  in_fullest_rack_ = std::max(in_fullest_rack_, Raise(by_rack_, node.rack));
}

int Spread::OnNode(std::string_view uuid) const { return CountOf(by_node_, uuid); }

int Spread::InRack(std::string_view rack) const { return CountOf(by_rack_, rack); }

bool Spread::GainsByMoveTo(std::string_view rack, const BlockLayout& layout) const {
  return (layout.policy || racks() == 1) && InRack(rack) + 1 < in_fullest_rack_;
}

int Spread::CountOf(const Counts& counts, std::string_view name) {
  const auto* const found = std::ranges::find(counts, name, &Counts::value_type::first);
  return found == counts.end() ? 0 : found->second;
}

int Spread::Raise(Counts& counts, std::string_view name) {
  auto* const found = std::ranges::find(counts, name, &Counts::value_type::first);
  return found == counts.end() ? counts.emplace_back(name, 1).second : ++found->second;
}

}  // namespace weft::namenode
