#pragma once

#include <set>

#include "../namespace_fixture.h"
#include "hadoop/rewriting.pb.h"
#include "hadoop/upgrade.pb.h"

namespace weft::namenode::test {

/// Adds the calls that change a written file, and DataNodes that take part in recoveries. They do
/// so only inside Serve.
class RewritingFixture : public NamespaceFixture {
 protected:
  enum class Rounds : std::uint8_t { kFencing, kBoth };

  /// Each connected DataNode that is not frozen answers its new tasks.
  void Serve(Rounds rounds = Rounds::kBoth);
  /// Serves until `condition` holds. Meanwhile `step` passes again and again.
  [[nodiscard]] bool ServeUntil(const std::function<bool()>& condition, Duration step = {});
  template <typename Response = hadoop::BoolResponse>
  Result<Response> Served(PendingCall call, Duration step = {}) {
    EXPECT_TRUE(ServeUntil([&] { return IsAnswered(call); }, step));
    return Finish<Response>(std::move(call));
  }
  /// The tasks of one kind that a node has been given in its session.
  static std::vector<proto::Task> TasksOf(const FakeDataNode& node, proto::Task::KindCase kind);

  /// The file's one block is being written, with these lengths on dn0, dn1...
  OpenFile Writing(const std::string& path, const std::vector<std::uint64_t>& lengths);
  /// Stores an open replica, or the node's internal block, of the file's last block.
  static void Hold(FakeDataNode& node, const OpenFile& file, std::uint64_t length);
  void MakeStriped(const std::string& directory);

  hadoop::AppendRequest AppendOf(const std::string& path, std::uint32_t flags = hadoop::APPEND);
  Result<OpenFile> Append(const std::string& path, std::uint32_t flags = hadoop::APPEND);
  PendingCall BeginRecovery(const std::string& path);
  bool Recover(const std::string& path) { return Must(Served(BeginRecovery(path))).result(); }
  PendingCall BeginTruncate(const std::string& path, std::uint64_t length);
  Result<bool> Truncate(const std::string& path, std::uint64_t length);
  Result<hadoop::Empty> Concat(const std::string& target, const Names& sources);
  Result<bool> SetReplication(const std::string& path, int replication);
  void Upgrade(hadoop::RollingUpgradeRequest::Action action);

  /// The committed row of the file's last block.
  BlockRow LastRow(const std::string& path);
  /// Checks on the way that the blocks' offsets and the file's length agree with them.
  std::vector<std::uint64_t> BlockLengths(const std::string& path);

  /// By uuid. A frozen node answers once it thaws; the others fail every settlement.
  std::set<std::string> frozen_;
  std::set<std::string> unable_to_settle_;
  /// These settle only when told to keep the damage.
  std::set<std::string> rotten_;

 private:
  proto::TaskResult CarryOut(FakeDataNode& node, const proto::Task& task) const;

  std::set<std::pair<std::shared_ptr<RecordingLink>, std::uint64_t>> answered_;
};

}  // namespace weft::namenode::test
