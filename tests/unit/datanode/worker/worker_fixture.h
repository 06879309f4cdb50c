#pragma once

#include <string>
#include <vector>

#include "datanode/worker/subject.h"
#include "unit/client/served_block.h"
#include "unit/datanode/datanode_fixture.h"

namespace weft::datanode {

/// Flips a bit of byte `offset` wherever a file under `directory` holds `content`.
void RotStored(const std::string& directory, std::string_view content, std::size_t offset);

proto::PiecePlace PlaceAt(const hadoop::DatanodeInfo& node, int index);

/// A group on fake DataNodes, as a NameNode would describe it.
class TestGroup : public client::ServedBlock {
 public:
  TestGroup(std::size_t length, const EcPolicy& policy);

  /// The indices that hold any bytes.
  const std::vector<int>& stored() const { return stored_; }
  /// With the CRC of each piece; a test may change them.
  proto::BlockFacts& facts() { return facts_; }
  /// In index order.
  Places SourcesWithout(const std::vector<int>& lost);
  hadoop::ExtendedBlock Piece(int index) const;

  /// From now on the source of `index` has one wrong bit, under good checksums.
  void Falsify(int index);
  /// And its recorded CRC is wrong to match, as if its writer had erred.
  void FalsifyAtBirth(int index);

 private:
  std::vector<int> stored_;
  proto::BlockFacts facts_;
  std::map<int, client::FakeDataNode> falsified_;
};

EcPolicy WithCell(std::string_view built_in_policy, std::uint32_t cell_bytes);

/// Real DataNodes that are given tasks.
class WorkerFixture : public DataNodeFixture {
 protected:
  proto::PiecePlace PlaceOn(int node, int index = 0) const;
  std::string DirectoryOf(int node) const;

  /// Returns the task's id. Its epoch is 1 unless it has one.
  std::uint64_t Give(int node, proto::Task task);
  proto::TaskResult Await(int node, std::uint64_t id) const;
  proto::TaskResult Perform(int node, proto::Task task) {
    return Await(node, Give(node, std::move(task)));
  }

  static proto::Task RestoreOf(const proto::BlockFacts& facts, const Places& sources,
                               const Places& targets);
  /// Of a replicated block under stamp 1.
  static proto::BlockFacts FactsOf(std::int64_t id, std::string_view content);
  static std::vector<int> IndicesOf(
      const google::protobuf::RepeatedPtrField<proto::PiecePlace>& places);

 private:
  std::uint64_t last_task_id_ = 0;
};

}  // namespace weft::datanode
