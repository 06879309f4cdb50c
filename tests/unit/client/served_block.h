#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "client/block_reader.h"
#include "support/results.h"
#include "unit/client/fake_data_node.h"

namespace weft::client {

/// A block or a group on fake DataNodes, and a client of them.
class ServedBlock {
 public:
  /// Three replicas.
  explicit ServedBlock(std::size_t length);
  /// Node i holds internal block i.
  ServedBlock(std::size_t length, const EcPolicy& policy);

  /// Replaces the client with one that has these settings, in milliseconds. At first it takes no
  /// node for slow.
  void SetPatience(int slow_threshold, int socket_timeout);

  std::unique_ptr<BlockReader> Replicas(bool stream_ahead = false);
  std::unique_ptr<GroupReader> Group(bool stream_ahead = false);

  /// Whether the reader gives the right bytes for the range, in reads of `step`.
  testing::AssertionResult Gives(BlockReader& reader, std::size_t offset, std::size_t length,
                                 std::size_t step = SIZE_MAX) const;
  testing::AssertionResult GivesAll(BlockReader& reader, std::size_t step = SIZE_MAX) const {
    return Gives(reader, 0, data_.size(), step);
  }
  Result<void> ReadAll(BlockReader& reader) const;

  FakeDataNode& node(int index) { return nodes_[index]; }
  const std::string& internal_block(int index) const { return internal_blocks_[index]; }
  hadoop::LocatedBlock& located() { return located_; }
  std::uint64_t bytes_requested() const;
  /// The nodes reported to hold a corrupt block.
  const std::vector<int>& reports() const { return reports_; }

 private:
  void Locate(std::int64_t id);
  ReadOptions Options(bool stream_ahead);

  const std::string data_;
  const EcPolicy policy_;
  std::vector<std::string> internal_blocks_;
  std::deque<FakeDataNode> nodes_;
  hadoop::LocatedBlock located_;
  std::shared_ptr<TransferContext> context_;
  std::vector<int> reports_;
};

}  // namespace weft::client
