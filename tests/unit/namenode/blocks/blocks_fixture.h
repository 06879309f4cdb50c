#pragma once

#include <deque>
#include <fstream>
#include <string>
#include <vector>

#include "common/bytes.h"
#include "fake_catalog.h"
#include "fake_data_node.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::namenode::test {

using Uuids = std::vector<std::string>;

inline Uuids UuidsIn(const hadoop::LocatedBlock& located) {
  Uuids uuids;
  for (const auto& location : located.locs()) uuids.push_back(location.id().datanode_uuid());
  return uuids;
}

inline std::vector<int> IndicesIn(const hadoop::LocatedBlock& located) {
  return {located.block_indices().begin(), located.block_indices().end()};
}

/// A block manager over a fake catalog, fake DataNodes and a clock that stands still.
class BlocksFixture : public testing::Test {
 protected:
  static constexpr std::uint64_t kFullStripe = 3 * kMiB;

  static BlockLayout Rs32() { return {.policy = *ec::FindBuiltInPolicy("RS-3-2-1024k")}; }

  void Set(std::string_view key, std::string_view value) {
    weft::test::Must(config_.Set(key, value));
  }

  /// Node i goes in `racks[i]`.
  void SetRacks(const std::vector<std::string>& racks) {
    std::ofstream table(dir_ / "racks");
    for (std::size_t i = 0; i < racks.size(); ++i) table << "host" << i << " " << racks[i] << "\n";
    Set("net.topology.node.switch.mapping.impl", "org.apache.hadoop.net.TableMapping");
    Set("net.topology.table.file.name", dir_ / "racks");
  }

  /// Stops the manager if it runs, and opens it on the same rows.
  void Open() {
    for (FakeDataNode& node : nodes_) node.Disconnect();
    manager_.reset();
    manager_ = weft::test::Must(BlockManager::Open(config_, dir_ / "replicas", catalog_, clock_));
  }

  void Activate(const std::string& pool_id = "BP-1") {
    epoch_ = epoch_.Next();
    weft::test::Must(
        manager_->Activate({.cluster_id = "CID-1", .pool_id = pool_id, .epoch = epoch_}));
  }

  void Follow() { weft::test::Must(manager_->Follow("CID-1", "BP-1")); }

  /// Leaves the DataNodes disconnected.
  void Restart() {
    Open();
    Activate();
  }

  void Start(int nodes) {
    Restart();
    for (int i = 0; i < nodes; ++i) nodes_.emplace_back(i).Join(*manager_);
  }

  /// Time passes, and connected nodes keep up their heartbeats.
  void Pass(Duration time) {
    clock_.Advance(time);
    for (const FakeDataNode& node : nodes_) {
      if (node.session) node.Beat();
    }
    manager_->CatchUp();
  }

  /// Commits a block whose targets are the first nodes; none holds it yet.
  BlockRow NewBlock(const BlockLayout& layout, std::uint64_t length = kFullStripe,
                    BlockState state = BlockState::kComplete) {
    ++blocks_;
    BlockRow row{.id = layout.policy
                           ? BlockId(ec::kFirstGroupId.value() + (blocks_ * ec::kMaxWidth))
                           : BlockId(blocks_),
                 .stamp = GenerationStamp(1000 + blocks_),
                 .length = length,
                 .layout = layout,
                 .state = state};
    const int width = layout.policy ? layout.policy->width() : layout.replication;
    for (int i = 0; i < width && i < std::ssize(nodes_); ++i) {
      row.targets.push_back(nodes_[i].target());
    }
    catalog_.Put(row);
    return row;
  }

  /// A complete block that all its targets hold.
  BlockRow StoredBlock(const BlockLayout& layout) {
    // Repair would otherwise meet it half stored.
    BlockRow row = NewBlock(layout, kFullStripe, BlockState::kUnderConstruction);
    for (int i = 0; i < std::ssize(row.targets); ++i) nodes_[i].Store(row, layout.policy ? i : 0);
    row.state = BlockState::kComplete;
    catalog_.Put(row);
    return row;
  }

  void Commit(const BlockRow& row) {
    catalog_.Put(row);
    manager_->BlocksChanged({&row.id, 1});
    manager_->CatchUp();
  }

  void Delete(const BlockRow& row) {
    catalog_.Remove(row.id);
    manager_->BlocksChanged({&row.id, 1});
    manager_->CatchUp();
  }

  hadoop::LocatedBlock Locate(const BlockRow& row, const std::string& client = "") const {
    return weft::test::Must(manager_->LocateForReader(row, 0, client));
  }

  /// As Java's readers do: by the replica's own id.
  void Accuse(const BlockRow& row, int node, int index = 0) {
    hadoop::LocatedBlock report;
    *report.mutable_b() = Locate(row).b();
    report.mutable_b()->set_block_id(row.id.value() + index);
    report.add_locs()->mutable_id()->set_datanode_uuid(nodes_[node].uuid());
    weft::test::Must(manager_->ReportBadBlock(report));
  }

  ClusterStats Stats() const { return weft::test::Must(manager_->Stats()); }

  bool InSafeMode() const {
    manager_->CatchUp();
    return manager_->InSafeMode();
  }

  std::vector<BlockId> DoomedOn(int node) const {
    manager_->CatchUp();
    return nodes_[node].Doomed();
  }

  weft::test::TempDir dir_;
  Config config_;
  ManualClock clock_;
  FakeCatalog catalog_;
  Epoch epoch_;
  std::int64_t blocks_ = 0;
  std::unique_ptr<BlockManager> manager_;
  std::deque<FakeDataNode> nodes_;
};

}  // namespace weft::namenode::test
