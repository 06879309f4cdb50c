// Tasks, deletions, reports, failovers and operators' changes in any order.

#include <random>

#include "namenode/blocks/replica.h"
#include "repair_fixture.h"

namespace weft::namenode::test {
namespace {

class RepairShuffle : public RepairFixture, public testing::WithParamInterface<int> {
 protected:
  static constexpr int kNodes = 8;

  int Roll(std::size_t sides) { return static_cast<int>(dice_() % sides); }

  void Step() {
    const int number = Roll(kNodes);
    FakeDataNode& node = nodes_[number];
    BlockRow& row = rows_[Roll(rows_.size())];
    const int dice = Roll(100);
    if (dice < 30) {
      if (const std::vector<Job> jobs = Jobs(); !jobs.empty()) Work(jobs[Roll(jobs.size())], 5);
    } else if (dice < 45) {
      Obey(number);
    } else if (dice < 50) {
      node.Disconnect();
    } else if (dice < 70) {
      Report(number);
    } else if (dice < 78) {
      Wait(std::chrono::seconds(Roll(4) == 0 ? 700 : 40), Roll(2) == 0 ? number : kNowhere);
    } else if (dice < 86) {
      if (!row.layout.policy) row.layout.replication = 1 + Roll(4);
      Commit(row);
    } else if (dice < 89) {
      OfferRoom(node, Roll(3) * kGiB);
    } else if (dice < 92) {
      leavers_ = Roll(3) == 0 ? Nodes{} : Nodes{number, Roll(kNodes)};
      Decommission(leavers_);
    } else if (dice < 94) {
      Follow();
      Activate();
    } else if (node.session) {
      Spoil(row, number);
    }
    manager_->CatchUp();
  }

  static void OfferRoom(FakeDataNode& node, std::uint64_t bytes) {
    node.heartbeat.mutable_disks(0)->set_remaining_bytes(bytes);
  }

  /// One in `failures` fails, and none if that is 0.
  void Work(const Job& job, int failures = 0) {
    if (failures > 0 && Roll(failures) == 0) {
      Refuse(job);
    } else if (job.task.has_restore()) {
      for (const auto& [index, node] : job.targets()) {
        spoilt_.erase({node, BlockId(job.row_id().value() + index)});
      }
      Do(job);
    } else {
      proto::TaskResult result;
      const BlockId id(job.task.verify_replica().block_id());
      // A DataNode does not vouch for a replica that it has yet to delete.
      Obey(job.node);
      if (!nodes_[job.node].replicas.contains(id)) return Refuse(job);
      if (spoilt_.contains({job.node, id})) result.add_damaged();
      Answer(job, result);
    }
  }

  void Obey(int number) {
    FakeDataNode& node = nodes_[number];
    node.Obey();
    std::erase_if(spoilt_, [&](const auto& piece) {
      return piece.first == number && !node.replicas.contains(piece.second);
    });
  }

  /// As a DataNode does: after its earlier deletions, and followed by the damage that it knows.
  void Report(int number) {
    Obey(number);
    if (!nodes_[number].session) nodes_[number].Register(*manager_);
    AtOnce([&] {
      nodes_[number].ReportAll();
      for (const auto& [holder, id] : spoilt_) {
        if (holder == number) ReportDamage(RowOf(RowIdOf(id)), number, ReplicaIndexOf(id));
      }
    });
  }

  /// Only as much as the block can bear, and not behind a deletion's back.
  void Spoil(const BlockRow& row, int number) {
    const auto piece = nodes_[number].replicas.lower_bound(row.id);
    if (piece == nodes_[number].replicas.end() || RowIdOf(piece->first) != row.id) return;
    const BlockId id = piece->first;
    AtOnce([&] {
      for (int each = 0; each < kNodes; ++each) Obey(each);
      Nodes without = leavers_;
      without.push_back(number);
      if (!nodes_[number].replicas.contains(id) || !Survives(row, without)) return;
      spoilt_.emplace(number, id);
      ReportDamage(row, number, ReplicaIndexOf(id));
    });
  }

  /// By index, on all disks but those of `without`.
  std::map<int, int> SoundCopies(const BlockRow& row, const Nodes& without = {}) const {
    std::map<int, int> copies;
    for (int number = 0; number < kNodes; ++number) {
      if (std::ranges::count(without, number) > 0) continue;
      for (const auto& [id, replica] : nodes_[number].replicas) {
        if (RowIdOf(id) == row.id && !spoilt_.contains({number, id})) ++copies[ReplicaIndexOf(id)];
      }
    }
    return copies;
  }

  bool Survives(const BlockRow& row, const Nodes& without) const {
    return std::ssize(SoundCopies(row, without)) >= PiecesToRead(row);
  }

  Nodes Released() const {
    Nodes released;
    const hadoop::DatanodeInfos report = manager_->DataNodeReport(hadoop::ALL);
    for (const hadoop::DatanodeInfo& info : report.datanodes()) {
      if (info.admin_state() != hadoop::DatanodeInfo::DECOMMISSIONED) continue;
      released.push_back(std::stoi(info.id().datanode_uuid().substr(2)));
    }
    return released;
  }

  void Calm() {
    Decommission({});
    for (int number = 0; number < kNodes; ++number) {
      OfferRoom(nodes_[number], kGiB);
      Report(number);
    }
    for (int round = 0; round < 12; ++round) {
      Wait(std::chrono::minutes(1));
      for (const Job& job : Jobs()) Work(job);
      manager_->CatchUp();
      for (int number = 0; number < kNodes; ++number) Obey(number);
    }
  }

  std::mt19937 dice_{static_cast<unsigned>(GetParam())};
  std::vector<BlockRow> rows_;
  Nodes leavers_;
  std::set<std::pair<int, BlockId>> spoilt_;
};

TEST_P(RepairShuffle, NoBlockIsLostAndEachEndsExactlyWhole) {
  SetRacks({"/a", "/a", "/a", "/a", "/b", "/b", "/b", "/c"});
  Begin(kNodes);
  for (const int first : {0, 3}) {
    rows_.push_back(Held({.replication = 1}, {first}));
    rows_.push_back(Held({.replication = 3}, {first, first + 1, first + 2}));
    rows_.push_back(Held(Rs32(), {first, first + 1, first + 2, first + 3, first + 4}));
  }
  for (int step = 0; step < 400; ++step) {
    Step();
    const Nodes released = Released();
    for (const BlockRow& row : rows_) {
      ASSERT_TRUE(Survives(row, released)) << "blk_" << row.id.value() << " at step " << step;
    }
  }
  Calm();
  EXPECT_THAT(spoilt_, testing::IsEmpty());
  EXPECT_THAT(Jobs(), testing::IsEmpty());
  for (const BlockRow& row : rows_) {
    const std::map<int, int> whole =
        row.layout.policy ? std::map<int, int>{{0, 1}, {1, 1}, {2, 1}, {3, 1}, {4, 1}}
                          : std::map<int, int>{{0, row.layout.replication}};
    EXPECT_EQ(SoundCopies(row), whole) << "blk_" << row.id.value();
    EXPECT_FALSE(weft::test::Must(manager_->Inspect(row)).badly_placed);
  }
}

INSTANTIATE_TEST_SUITE_P(BySeed, RepairShuffle, testing::Range(1, 21));

}  // namespace
}  // namespace weft::namenode::test
