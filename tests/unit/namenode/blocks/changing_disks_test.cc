#include <future>

#include "repair_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using weft::test::Must;

/// Node 0 has a second disk, and its disk balancer moves a replica between the two.
class ChangingDisks : public RepairFixture {
 protected:
  static constexpr const char* kOld = "DS-0";
  static constexpr const char* kNew = "DS-new";

  ChangingDisks() {
    Begin(2);
    FakeDataNode& node = nodes_[0];
    *node.heartbeat.add_disks() = node.heartbeat.disks(0);
    node.heartbeat.mutable_disks(1)->set_disk_id(kNew);
    node.Beat();
    Report(kNew, {});
  }

  void Report(const char* disk_id, const std::vector<BlockRow>& rows) {
    proto::ReportSlice slice;
    slice.set_disk_id(disk_id);
    slice.set_last(true);
    slice.set_epoch(epoch_.value());
    for (const BlockRow& row : rows) {
      *slice.add_replicas() = Finalized(row.id, row.stamp, row.length, CrcAt(0));
    }
    Must(nodes_[0].Say(slice));
  }

  /// In one message. Either disk may be empty.
  void Tell(const BlockRow& row, std::string_view arrived_on, std::string_view left) {
    proto::FromDataNode message;
    for (const std::string_view disk_id : {arrived_on, left}) {
      if (disk_id.empty()) continue;
      auto& change = *message.mutable_changes()->add_changes();
      change.set_disk_id(std::string(disk_id));
      *change.mutable_replica() = Finalized(row.id, row.stamp, row.length, CrcAt(0));
      if (disk_id == left) change.mutable_replica()->set_state(proto::ReportedReplica::DELETED);
    }
    Must(nodes_[0].session->Receive(message));
  }

  std::vector<std::string> DisksToDeleteFrom() {
    manager_->CatchUp();
    std::vector<std::string> disk_ids;
    for (const proto::FromNameNode& command : nodes_[0].link->TakeSent()) {
      for (const auto& replica : command.delete_replicas().replicas()) {
        disk_ids.push_back(replica.disk_id());
      }
    }
    return disk_ids;
  }
};

TEST_F(ChangingDisks, AReplicaOnBothIsOfferedOnceAndIsNoExcess) {
  const BlockRow row = Held({.replication = 2}, {0, 1});
  Tell(row, kNew, "");
  EXPECT_THAT(UuidsIn(Locate(row)), testing::UnorderedElementsAre("dn0", "dn1"));
  EXPECT_THAT(DisksToDeleteFrom(), IsEmpty());
  EXPECT_THAT(DoomedOn(1), IsEmpty());
}

TEST_F(ChangingDisks, AReaderAlwaysFindsTheOnlyReplica) {
  const BlockRow row = Held({.replication = 1}, {0});
  const auto moves = std::async(std::launch::async, [&] {
    for (int round = 0; round < 2000; ++round) {
      Tell(row, kNew, kOld);
      Tell(row, kOld, kNew);
    }
  });
  do {
    ASSERT_THAT(UuidsIn(Locate(row)), ElementsAre("dn0"));
  } while (moves.wait_for(Duration::zero()) != std::future_status::ready);
  EXPECT_THAT(DisksToDeleteFrom(), IsEmpty());
}

TEST_F(ChangingDisks, AMoveThatWasMissedIsNoCertainLoss) {
  const BlockRow row = Held({.replication = 1}, {0});
  OutwaitDeadInterval();
  ASSERT_OK(manager_->RequireAllHeardFrom());
  nodes_[0].Disconnect();
  nodes_[0].Register(*manager_);
  Report(kOld, {});
  EXPECT_FAILS(manager_->RequireAllHeardFrom(), Code::kRetryLater, "has yet to report");
  EXPECT_FAILS(manager_->LocateForReader(row, 0, ""), Code::kRetryLater, "still reporting");

  Report(kNew, {row});
  EXPECT_OK(manager_->RequireAllHeardFrom());
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn0"));
  EXPECT_THAT(DisksToDeleteFrom(), IsEmpty());
}

TEST_F(ChangingDisks, ADeletionThatMissedItFollowsItToTheNewDisk) {
  const BlockRow row = Held({.replication = 1}, {0});
  Delete(row);
  EXPECT_THAT(DisksToDeleteFrom(), ElementsAre(kOld));
  Tell(row, kNew, kOld);
  EXPECT_THAT(DisksToDeleteFrom(), ElementsAre(kNew));
}

}  // namespace
}  // namespace weft::namenode::test
