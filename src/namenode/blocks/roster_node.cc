#include "namenode/blocks/roster_node.h"

#include <algorithm>

namespace weft::namenode {

const RosterDisk* RosterNode::FindDisk(std::string_view disk_id) const {
  const auto found = std::ranges::find_if(
      disks, [&](const RosterDisk& disk) { return disk.usage.disk_id() == disk_id; });
  return found == disks.end() ? nullptr : &*found;
}

const RosterDisk* RosterNode::FindDisk(DiskNumber number) const {
  const auto found = std::ranges::find(disks, number, &RosterDisk::number);
  return found == disks.end() ? nullptr : &*found;
}

}  // namespace weft::namenode
