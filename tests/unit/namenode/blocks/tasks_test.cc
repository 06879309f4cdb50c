#include <future>

#include "repair_fixture.h"

namespace weft::namenode::test {
namespace {

using weft::test::Must;

class TasksTest : public RepairFixture {
 protected:
  // A second answer would throw.
  std::future<Result<proto::TaskResult>> Assign(const std::string& uuid) {
    const auto promise = std::make_shared<std::promise<Result<proto::TaskResult>>>();
    proto::Task task;
    task.mutable_fence()->set_block_id(7);
    manager_->Assign(uuid, task, [promise](auto result) { promise->set_value(std::move(result)); });
    return promise->get_future();
  }
};

TEST_F(TasksTest, AnswerReachesItsCallerOnce) {
  Begin(1);
  auto outcome = Assign("dn0");
  const Job job = OnlyJob();
  EXPECT_EQ(job.task.fence().block_id(), 7);
  Refuse(job);
  Answer(job);
  EXPECT_EQ(Must(outcome.get()).failure(), "the disk is on fire");
}

TEST_F(TasksTest, FailsWithItsNodeItsStreamOrItsTerm) {
  Begin(4);
  EXPECT_FAILS(Assign("dn9").get(), Code::kUnreachable, "dn9 is not connected");
  auto broken = Assign("dn0");
  auto replaced = Assign("dn1");
  auto silent = Assign("dn2");
  auto deposed = Assign("dn3");
  nodes_[0].Disconnect();
  EXPECT_FAILS(broken.get(), Code::kUnreachable, "has ended");
  FakeDataNode successor(1);
  successor.Join(*manager_);
  EXPECT_FAILS(replaced.get(), Code::kUnreachable, "has ended");
  nodes_[1].Disconnect();
  Wait(std::chrono::minutes(1), /*silent=*/2);
  EXPECT_FAILS(silent.get(), Code::kTimeout, "silent");
  Follow();
  EXPECT_FAILS(deposed.get(), Code::kUnreachable, "has ended");
  EXPECT_FAILS(Assign("dn3").get(), Code::kStandby, "active");
}

TEST_F(TasksTest, ResultWithAnImpossibleIndexEndsTheSession) {
  Begin(1);
  proto::FromDataNode message;
  message.mutable_task_results()->add_results()->add_damaged()->set_index(16);
  EXPECT_FAILS(nodes_[0].session->Receive(message), Code::kProtocol, "index 16");
}

TEST_F(TasksTest, AdditionalTargetIsOnAnotherNodeAndInAnotherRack) {
  SetRacks({"/a", "/a", "/a", "/b"});
  Begin(4);
  const std::vector existing = {nodes_[0].target(), nodes_[1].target()};
  PlacementRequest request{.layout = {.replication = 3}};
  EXPECT_THAT(Must(manager_->ChooseAdditional(request, existing, 1)),
              testing::ElementsAre(nodes_[3].target()));
  request.excluded_uuids = {"dn2", "dn3"};
  EXPECT_FAILS(manager_->ChooseAdditional(request, existing, 1), Code::kIo, "1 more DataNode");
}

TEST_F(TasksTest, BlockIsKnownToBeLostOnlyOnceEveryNodeHasReportedOrBeenGivenUp) {
  Begin(2);
  EXPECT_FAILS(manager_->RequireAllHeardFrom(), Code::kRetryLater, "just started");
  OutwaitDeadInterval();
  EXPECT_OK(manager_->RequireAllHeardFrom());
  nodes_[1].Register(*manager_);
  EXPECT_FAILS(manager_->RequireAllHeardFrom(), Code::kRetryLater, "127.0.1.1:9866 has yet");
  nodes_[1].Disconnect();
  EXPECT_FAILS(manager_->RequireAllHeardFrom(), Code::kRetryLater, "127.0.1.1:9866 is away");
  OutwaitDeadInterval();
  EXPECT_OK(manager_->RequireAllHeardFrom());
}

}  // namespace
}  // namespace weft::namenode::test
