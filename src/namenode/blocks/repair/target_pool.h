#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "namenode/blocks/parts.h"
#include "namenode/blocks/placement.h"

namespace weft::namenode {

/// The nodes that can be a repair's targets, as of one moment.
class TargetPool {
 public:
  explicit TargetPool(const BlockParts& parts);

  const PlacementContext& all() const { return all_; }
  /// Whether they have disks of more than one type.
  bool mixed() const { return types_.count() > 1; }
  /// A few dozen, from enough racks to spread any block as well as all could. Choosing among them
  /// costs the same in a cluster of any size.
  PlacementContext SampleFor(BlockId row_id) const;
  /// Null unless it is one of them.
  NodeRef Find(const std::string& uuid) const;

 private:
  PlacementContext all_;
  TypeSet types_;
  std::vector<std::vector<std::size_t>> racks_;  // Positions in all_.nodes.
};

}  // namespace weft::namenode
