#include "datanode/server/task_runner.h"

#include <atomic>
#include <future>

#include "unit/datanode/worker/worker_fixture.h"

namespace weft::datanode {
namespace {

using testing::HasSubstr;

// A restore is under way on node 0, and its only source will never send the rest.
class AStuckRestore : public WorkerFixture {
 protected:
  AStuckRestore() {
    Configure("dfs.datanode.ec.reconstruction.threads", "1");
    Configure("dfs.datanode.ec.reconstruction.stripedread.timeout.millis", "1h");
    Configure("dfs.client.socket-timeout", "1h");
    StartNode(0);
    stuck_.Behave({.stalls_at = kMiB / 2});
    running_ = Give(0, CopyFrom(stuck_, 1));
    EXPECT_TRUE(test::Eventually([this] { return stuck_.requests() > 0; }));
  }

  proto::Task CopyFrom(const client::FakeDataNode& source, std::int64_t id,
                       std::uint64_t epoch = 1) const {
    proto::Task task = RestoreOf(FactsOf(id, data_), {PlaceAt(source.info(), 0)}, {PlaceOn(0)});
    task.set_epoch(epoch);
    return task;
  }

  void Cancel(std::uint64_t id) {
    proto::FromNameNode command;
    command.mutable_tasks()->add_cancelled_ids(id);
    Command(0, command);
  }

  // Its one thread is free again, and the restore has left nothing.
  void ExpectItEnded(std::uint64_t epoch) {
    EXPECT_EQ(Perform(0, CopyFrom(sound_, 2, epoch)).failure(), "");
    EXPECT_FAILS(VisibleLength(0, TestBlock(1)), Code::kReplicaNotFound, "");
  }

  const std::string data_ = test::Pattern(kMiB);
  client::FakeDataNode stuck_{data_};
  client::FakeDataNode sound_{data_};
  std::uint64_t running_ = 0;
};

TEST_F(AStuckRestore, CanBeCancelledAndSoCanOneThatWaitsBehindIt) {
  const std::uint64_t waiting = Give(0, CopyFrom(sound_, 3));
  Cancel(waiting);
  EXPECT_THAT(Await(0, waiting).failure(), HasSubstr("cancelled"));
  Cancel(running_);
  const proto::TaskResult result = Await(0, running_);
  EXPECT_THAT(result.failure(), HasSubstr("cancelled"));
  EXPECT_EQ(result.unreachable_size(), 0);
  ExpectItEnded(1);
  EXPECT_EQ(sound_.requests(), 1);
}

TEST_F(AStuckRestore, EndsWithItsEpoch) {
  proto::FromNameNode command;
  command.mutable_promotion()->set_epoch(2);
  Command(0, command);
  EXPECT_THAT(Await(0, running_).failure(), HasSubstr("epoch is over"));
  EXPECT_THAT(Perform(0, CopyFrom(sound_, 1)).failure(), HasSubstr("epoch 1 is over"));
  ExpectItEnded(2);
}

TEST_F(AStuckRestore, EndsWithItsStreamAndIsNotAnsweredOnTheNext) {
  RestartNameNode({});
  ASSERT_TRUE(test::Eventually([this] { return Heard(0).full_reports > 0; }));
  ExpectItEnded(1);
  EXPECT_FALSE(Heard(0).results.contains(running_));
}

TEST_F(AStuckRestore, EndsWithItsDataNodeWhichRemembersTheEpoch) {
  StopNode(0);
  RestartNameNode({.epoch = 3});
  StartNode(0);
  StopNode(0);
  RestartNameNode({.epoch = 2});
  StartNode(0);
  EXPECT_THAT(Perform(0, CopyFrom(sound_, 1, 2)).failure(), HasSubstr("has seen epoch 3"));
  ExpectItEnded(3);
}

TEST_F(AStuckRestore, HoldsUpNeitherRecoveryNorSmallRestores) {
  proto::Task fence;
  fence.mutable_fence()->set_block_id(7);
  fence.mutable_fence()->set_recovery_stamp(2);
  EXPECT_EQ(Perform(0, fence).failure(), "");
  const client::FakeDataNode source("small");
  EXPECT_EQ(Perform(0, RestoreOf(FactsOf(8, "small"), {PlaceAt(source.info(), 0)}, {PlaceOn(0)}))
                .failure(),
            "");
  EXPECT_FALSE(Heard(0).results.contains(running_));
}

TEST_F(AStuckRestore, LetsOnlySoManyWait) {
  std::uint64_t last = 0;
  const proto::Task task = CopyFrom(sound_, 2);
  for (std::size_t i = 0; i <= TaskRunner::kMaxWaitingTasks; ++i) last = Give(0, task);
  EXPECT_THAT(Await(0, last).failure(), HasSubstr("4096 tasks of this kind are already waiting"));
  EXPECT_EQ(Heard(0).results.size(), 1);
}

// Task 1 hangs as if in a disk, where no stop reaches it.
class HangingWorker final : public Worker {
 public:
  proto::TaskResult Perform(const std::string& /*pool*/, const proto::Task& task,
                            const std::stop_token& /*stop*/) override {
    if (task.id() == 1) {
      hangs = true;
      hangs.wait(true);
    }
    return {};
  }

  std::atomic<bool> hangs = false;
};

TEST(TaskRunners, VouchForNoFenceThatEndsAfterTheyHaveBegunToStop) {
  HangingWorker worker;
  TaskRunner runner(worker, /*restore_threads=*/1);
  std::promise<std::string> failure;
  TaskRunner::Stream stream(runner, "BP-1", [&](const proto::TaskResult& result) {
    failure.set_value(result.failure());
  });
  proto::Task task;
  task.set_id(1);
  task.set_epoch(1);
  task.mutable_fence()->set_block_id(7);
  stream.Submit(task);
  ASSERT_TRUE(test::Eventually([&] { return worker.hangs.load(); }));
  runner.StopAll();
  worker.hangs = false;
  worker.hangs.notify_all();
  EXPECT_THAT(failure.get_future().get(), HasSubstr("stopping"));
}

TEST(TaskRunners, GiveThePlaceOfACancelledTaskThatHangsToTheNext) {
  HangingWorker worker;
  TaskRunner runner(worker, /*restore_threads=*/1);
  std::atomic<std::uint64_t> answered = 0;
  TaskRunner::Stream stream(runner, "BP-1",
                            [&](const proto::TaskResult& result) { answered = result.id(); });
  proto::Task task;
  task.set_epoch(1);
  task.mutable_restore()->mutable_block()->set_length(kMiB);
  for (const int id : {1, 2}) {
    task.set_id(id);
    stream.Submit(task);
  }
  ASSERT_TRUE(test::Eventually([&] { return worker.hangs.load(); }));
  EXPECT_EQ(answered, 0);
  stream.Cancel(1);
  EXPECT_TRUE(test::Eventually([&] { return answered == 2; }));
  worker.hangs = false;
  worker.hangs.notify_all();
  EXPECT_TRUE(test::Eventually([&] { return answered == 1; }));
}

TEST(TaskRunners, AnswerAndReplaceOnlyTasksThatMayHangInADiskThatLeaves) {
  for (const bool restores : {true, false}) {
    HangingWorker worker;
    TaskRunner runner(worker, /*restore_threads=*/1);
    std::atomic<int> failed = 0;
    std::atomic<int> done = 0;
    TaskRunner::Stream stream(runner, "BP-1", [&](const proto::TaskResult& result) {
      ++(result.failure().empty() ? done : failed);
    });
    proto::Task task;
    task.set_epoch(1);
    task.set_id(1);
    task.mutable_restore()->mutable_block()->set_length(kMiB);
    task.mutable_restore()->add_targets()->set_disk_id("DS-a");
    if (!restores) task.mutable_verify_replica();
    stream.Submit(task);
    ASSERT_TRUE(test::Eventually([&] { return worker.hangs.load(); }));
    runner.NoteDisk({.kind = DiskChange::Kind::kJoined, .disk_id = "DS-a"});
    if (restores) {
      task.set_id(2);
      stream.Submit(task);
      runner.NoteDisk({.kind = DiskChange::Kind::kFailed, .disk_id = "DS-b"});
    }
    EXPECT_EQ(failed + done, 0);
    runner.NoteDisk({.kind = DiskChange::Kind::kFailed, .disk_id = "DS-a"});
    EXPECT_EQ(failed, 1);
    EXPECT_TRUE(!restores || test::Eventually([&] { return done == 1; }));
    worker.hangs = false;
    worker.hangs.notify_all();
  }
}

using AHungDisk = WorkerFixture;

// The smallest budget has room for one such restore at a time.
TEST_F(AHungDisk, KeepsNoRepairMemoryFromOthersOnceItsRestoreIsCancelled) {
  Configure("weft.memory.budget", "64m");
  StartNodes(2);
  TestGroup group(6 * (250 * kKiB), WithCell("RS-6-3-1024k", 250 * kKiB));
  disk(0).SetSyncsStall(true);
  const std::uint64_t hung =
      Give(0, RestoreOf(group.facts(), group.SourcesWithout({0}), {PlaceOn(0, 0), PlaceOn(1, 1)}));
  // The further target is told to finalize just before the own disk is.
  EXPECT_TRUE(ReportsFinalized(1, group.Piece(1), group.internal_block(1)));
  proto::FromNameNode command;
  command.mutable_tasks()->add_cancelled_ids(hung);
  Command(0, command);
  Give(0, RestoreOf(group.facts(), group.SourcesWithout({2}), {PlaceOn(1, 2)}));
  EXPECT_TRUE(ReportsFinalized(1, group.Piece(2), group.internal_block(2)));
  disk(0).SetSyncsStall(false);
}

TEST_F(AHungDisk, FailsItsRestoreOnLeavingService) {
  Configure("dfs.datanode.disk.check.timeout", "4s");
  StartNode(0);
  const std::string data = test::Pattern(kMiB);
  const client::FakeDataNode source(data);
  proto::PiecePlace target = PlaceOn(0);
  target.set_disk_id(Heard(0).heartbeat.disks(0).disk_id());
  disk(0).SetSyncsStall(true);
  const std::uint64_t id =
      Give(0, RestoreOf(FactsOf(1, data), {PlaceAt(source.info(), 0)}, {target}));
  EXPECT_TRUE(test::Eventually([&] { return Heard(0).results.contains(id); }));
  disk(0).SetSyncsStall(false);
  const proto::TaskResult result = Await(0, id);
  EXPECT_THAT(result.failure(), HasSubstr("has left service"));
  EXPECT_EQ(result.unreachable_size(), 1);
  // A disk that hung closes after its DataNode has gone.
  StopNode(0);
  EXPECT_TRUE(test::Eventually([&] { return LockDirectory(LocalDisk(), DirectoryOf(0)).ok(); }));
}

TEST_F(AHungDisk, KeepsItsDataNodeFromVouchingForAReplicaThatItHasYetToDelete) {
  const Nodes nodes = StartNodes(1);
  for (const int id : {1, 2, 3}) {
    RawWriter(nodes, CreateRequest(TestBlock(id))).PutRest(test::Pattern(kMiB, id));
  }
  const auto verify = [this](int id) {
    proto::Task task;
    task.mutable_verify_replica()->set_block_id(id);
    task.mutable_verify_replica()->set_generation_stamp(1);
    return Perform(0, task).failure();
  };
  disk(0).SetSyncsStall(true);
  for (const int id : {1, 2}) Command(0, Deletion(1, id, 1));
  EXPECT_THAT(verify(2), HasSubstr("waiting to be deleted"));
  disk(0).SetSyncsStall(false);
  EXPECT_EQ(verify(3), "");
}

using Bandwidth = WorkerFixture;

TEST_F(Bandwidth, EachLimitHoldsBackItsOwnKindOfRestore) {
  TestGroup group(3000, WithCell("RS-3-2-1024k", 1024));
  int node = 0;
  for (const std::string_view key : RepairLimits::kKeys) {
    Configure(key, "1");
    StartNode(node);
    EXPECT_EQ(Heard(node).heartbeat.repair_limit(), 1) << key;
    Configure(key, "0");
    const Places target = {PlaceOn(node, 0)};
    proto::Task held = RestoreOf(group.facts(), group.SourcesWithout({0}), target);
    proto::Task free = RestoreOf(group.facts(), group.SourcesWithout({}), {PlaceOn(node, 1)});
    if (key == RepairLimits::kKeys[0]) std::swap(held, free);
    const std::uint64_t requests = group.bytes_requested();
    const std::uint64_t id = Give(node, held);
    ASSERT_TRUE(test::Eventually([&] { return group.bytes_requested() > requests; }));
    EXPECT_EQ(Perform(node, free).failure(), "") << key;
    EXPECT_FALSE(Heard(node++).results.contains(id)) << key;
  }
  Configure(RepairLimits::kKeys[1], "fast");
  EXPECT_FAILS(Launch(node), Code::kInvalidArgument, RepairLimits::kKeys[1]);
}

}  // namespace
}  // namespace weft::datanode
