#pragma once

#include <functional>
#include <mutex>
#include <set>

#include "blocks_fixture.h"

namespace weft::namenode::test {

/// Fake DataNodes that carry out tasks when the test says so.
class RepairFixture : public BlocksFixture {
 public:
  // The recorder uses members of this class.
  ~RepairFixture() override;

 protected:
  using Nodes = std::vector<int>;
  static constexpr int kNowhere = -1;

  struct Job {
    int node = 0;
    proto::Task task;

    BlockId row_id() const;
    /// Of a restore, as (index, node).
    std::vector<std::pair<int, int>> targets() const;
    Nodes sources() const;
  };

  static std::uint32_t CrcAt(int index) { return 100 + index; }

  /// Also commits the CRCs that the manager learns, and has groups scanned only if a test asks.
  void Begin(int nodes);
  void Reopen();

  /// A complete block with a replica on each node, or a group with index i on `nodes[i]`.
  BlockRow Held(const BlockLayout& layout, const Nodes& nodes, std::uint64_t length = kFullStripe);
  BlockRow RowOf(BlockId id) const { return *weft::test::Must(catalog_.FindBlock(id)); }
  /// The connected nodes that hold this index.
  Nodes HoldersOf(const BlockRow& row, int index = 0) const;

  /// The manager acts on none of these changes until all are made.
  void AtOnce(const std::function<void()>& changes);
  /// In steps short enough that no node turns stale, but for a `silent` one.
  void Wait(Duration time, int silent = kNowhere);
  void OutwaitDeadInterval() { Wait(std::chrono::minutes(11)); }
  /// It returns at its old address, under a new uuid and with an empty disk.
  void Wipe(int node);
  void Decommission(const Nodes& nodes);
  void SetRoom(int node, std::uint64_t bytes);
  void ReportDamage(const BlockRow& row, int node, int index = 0);

  /// The tasks that are neither answered nor cancelled.
  std::vector<Job> Jobs();
  Job OnlyJob();
  void Answer(const Job& job, proto::TaskResult result = {});
  void Refuse(const Job& job);
  /// Does it as a sound DataNode would.
  void Do(const Job& job);
  /// Does tasks and deletions until there are none, and counts the tasks.
  int Heal();

 private:
  std::set<std::pair<std::shared_ptr<RecordingLink>, std::uint64_t>> answered_;
  std::mutex recording_;  // Held while learnt CRCs are committed.
};

}  // namespace weft::namenode::test
