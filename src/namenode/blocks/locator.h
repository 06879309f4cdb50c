#pragma once

#include <cstdint>
#include <string>

#include "hadoop/hdfs.pb.h"
#include "namenode/blocks/holders.h"
#include "namenode/blocks/roster.h"

namespace weft::namenode {

/// The uuid that Java clients give to an index without a node.
inline constexpr const char* kNoNodeUuid = "null";

hadoop::DatanodeInfo DescribeDataNode(const RosterNode& node);

/// Tells clients where blocks are; see BlockManager for each method. Thread-safe.
class Locator {
 public:
  Locator(const Roster& roster, const Holders& holders, const Clock& clock)
      : roster_(roster), holders_(holders), clock_(clock) {}

  hadoop::LocatedBlock ForWriter(const BlockRow& row, std::uint64_t offset) const;
  hadoop::LocatedBlock ForPipelineUpdate(const BlockRow& row) const;
  Result<hadoop::LocatedBlock> ForReader(const BlockRow& row, std::uint64_t offset,
                                         const std::string& client_ip,
                                         const std::string& client_rack) const;

  /// An open, replicated block whose targets this NameNode has never met, at an address that
  /// answers no reader.
  hadoop::LocatedBlock AtUnknownTarget(const BlockRow& row, std::uint64_t offset) const;

 private:
  struct Location {
    NodeRef node;  ///< Null at an index without one.
    std::string disk_id;
    int index = 0;
    bool accused = false;
  };

  std::vector<Location> Targets(const BlockRow& row) const;
  std::vector<Location> OfUnfinished(const BlockRow& row,
                                     std::span<const ReplicaHolder> holders) const;
  hadoop::LocatedBlock Describe(const BlockRow& row, std::uint64_t offset,
                                std::span<const Location> locations) const;
  static Location At(const ReplicaHolder& holder);

  const Roster& roster_;
  const Holders& holders_;
  const Clock& clock_;
};

}  // namespace weft::namenode
