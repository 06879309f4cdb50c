#pragma once

#include <string>
#include <vector>

#include "hadoop/hdfs.pb.h"
#include "namenode/blocks/replica.h"

namespace weft::namenode {

/// A reported replica or internal block, on a live or a dead DataNode.
struct InspectedHolder {
  Replica replica;
  ReplicaVerdict verdict = ReplicaVerdict::kGood;
  int index = 0;
  hadoop::DatanodeInfo node;  ///< With its rack and admin state.
  std::string disk_id;
  hadoop::StorageType storage_type = hadoop::DISK;
  bool live = false;
  bool stale = false;
  /// Its disk has reported in full to this active NameNode.
  bool reported = false;
  /// It is good, and is being deleted or will be.
  bool excess = false;
};

/// Only a complete block has needs, or excess holders.
struct BlockInspection {
  std::vector<InspectedHolder> holders;  ///< In order of index.
  /// Live DataNodes hold too few good pieces to read it.
  bool missing = false;
  /// It can be read, but DataNodes in service hold fewer pieces than they should.
  bool low_redundancy = false;
  /// It is whole, and moving a piece would spread it better over nodes or racks.
  bool badly_placed = false;
  /// How many more racks it should be on; none if it is missing.
  int racks_wanted = 0;
};

}  // namespace weft::namenode
