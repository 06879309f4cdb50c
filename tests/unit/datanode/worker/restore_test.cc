#include "unit/datanode/worker/worker_fixture.h"

namespace weft::datanode {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class GroupRestores : public WorkerFixture {
 protected:
  static constexpr std::uint32_t kCell = 64 * kKiB;

  GroupRestores() { Configure("dfs.datanode.ec.reconstruction.stripedread.timeout.millis", "50s"); }

  // Piece i of `lost` goes to node i, and node 0 does the work.
  proto::Task TaskFor(TestGroup& group, const std::vector<int>& lost) {
    Places targets;
    for (const int index : lost) {
      const int node = static_cast<int>(targets.size());
      if (node == started_) StartNode(started_++);
      targets.push_back(PlaceOn(node, index));
    }
    return RestoreOf(group.facts(), group.SourcesWithout(lost), targets);
  }

  proto::TaskResult ExpectMakes(const TestGroup& group, const proto::Task& task) {
    proto::TaskResult result = Perform(0, task);
    EXPECT_EQ(result.failure(), "");
    EXPECT_EQ(result.crcs_size(), task.restore().targets_size());
    for (int node = 0; node < task.restore().targets_size() && result.failure().empty(); ++node) {
      const int index = IndexOf(task.restore().targets(node));
      ExpectHolds(node, group.Piece(index), group.internal_block(index));
      EXPECT_EQ(result.crcs().at(index), ec::Crc32c(AsBytes(group.internal_block(index))));
    }
    return result;
  }

  proto::TaskResult ExpectRestores(const std::vector<int>& lost) {
    return ExpectMakes(group_, TaskFor(group_, lost));
  }

  proto::TaskResult ExpectRefuses(const std::vector<int>& lost, const std::string& cause) {
    proto::TaskResult result = Perform(0, TaskFor(group_, lost));
    EXPECT_THAT(result.failure(), HasSubstr(cause));
    EXPECT_THAT(result.crcs(), IsEmpty());
    for (int node = 0; node < std::ssize(lost); ++node) {
      EXPECT_FAILS(VisibleLength(node, group_.Piece(lost[node])), Code::kReplicaNotFound, "");
    }
    return result;
  }

  // Each piece takes several windows.
  TestGroup group_{(60 * kCell) + kCell + 77, WithCell("RS-6-3-1024k", kCell)};
  int started_ = 0;
};

// HADOOP-19180: the parity index comes first.
TEST_F(GroupRestores, MakeAllLostBlocksInOnePassOverKSources) {
  ExpectRestores({7, 1, 4});
  for (const int index : {0, 2, 3, 5, 6, 8}) {
    EXPECT_EQ(group_.node(index).bytes_requested(), group_.internal_block(index).size());
  }
  EXPECT_TRUE(Heard(0).replicas_at_result.contains(group_.facts().block_id() + 7));
}

TEST_F(GroupRestores, TakeTheSourcesInTheOrderGivenAndNoMoreThanNeeded) {
  proto::Task task = TaskFor(group_, {3});
  std::ranges::reverse(*task.mutable_restore()->mutable_sources());
  ExpectMakes(group_, task);
  EXPECT_EQ(group_.node(0).requests() + group_.node(1).requests(), 0);

  TestGroup tiny(100, WithCell("RS-6-3-1024k", kCell));
  ExpectMakes(tiny, TaskFor(tiny, {0}));
  EXPECT_EQ(tiny.bytes_requested(), 100);
}

TEST_F(GroupRestores, CopyABlockThatHasASourceUnlessToldToSpareIt) {
  proto::Task task = TaskFor(group_, {2});
  *task.mutable_restore()->add_sources() = PlaceAt(group_.node(2).info(), 2);
  ExpectMakes(group_, task);
  EXPECT_EQ(group_.bytes_requested(), group_.internal_block(2).size());

  const std::uint64_t requests = group_.node(2).requests();
  task.mutable_restore()->set_decode(true);
  ExpectMakes(group_, task);
  EXPECT_EQ(group_.node(2).requests(), requests);

  for (const int index : {0, 6, 7}) group_.node(index).Kill();
  ExpectMakes(group_, task);
}

TEST_F(GroupRestores, SwitchInMidBlockFromSourcesThatDieOrRot) {
  group_.node(1).Behave({.dies_at = 5 * kCell});
  group_.node(2).Behave({.corrupt_at = 9 * kCell});
  const proto::TaskResult result = ExpectRestores({0});
  EXPECT_THAT(IndicesOf(result.damaged()), ElementsAre(2));
  EXPECT_THAT(IndicesOf(result.unreachable()), ElementsAre(1));
  EXPECT_LE(group_.node(8).bytes_requested(), 3 * kCell);
}

// HDFS-15240.
TEST_F(GroupRestores, NeverUseWhatASourceSendsAfterItWasGivenUp) {
  Configure("dfs.datanode.ec.reconstruction.stripedread.timeout.millis", "200");
  group_.node(1).Behave({.stalls_at = 5 * kCell});
  // Had the late bytes spoilt the first try, the search for the culprit would name their source.
  const proto::TaskResult result = ExpectRestores({0});
  EXPECT_THAT(result.damaged(), IsEmpty());
  EXPECT_THAT(result.unreachable(), IsEmpty());
  EXPECT_GT(group_.node(1).requests(), 0);
  EXPECT_GT(group_.node(7).requests(), 0);
}

// No one window of its 256 KiB takes as long as the timeout.
TEST_F(GroupRestores, ReplaceASourceThatTricklesWhileTheOthersAreFast) {
  Configure("dfs.datanode.ec.reconstruction.stripedread.timeout.millis", "2s");
  TestGroup group(3 * (4 * kMiB), WithCell("RS-3-2-1024k", kCell));
  group.node(1).Behave({.packet_delay = std::chrono::milliseconds(300)});
  const proto::TaskResult result = ExpectMakes(group, TaskFor(group, {0}));
  EXPECT_THAT(result.unreachable(), IsEmpty());
  EXPECT_GT(group.node(4).requests(), 0);
}

// HDFS-16566, HDFS-14768 and HDFS-15186: an index that is missing from the sources, because its
// holder is busy, is not thereby wanted.
TEST_F(GroupRestores, MakeTheNamedIndicesWhicheverSourcesAreLeftOut) {
  proto::Task lost = TaskFor(group_, {6});
  lost.mutable_restore()->mutable_sources()->DeleteSubrange(0, 1);
  ExpectMakes(group_, lost);

  proto::Task leaving = TaskFor(group_, {8, 3});
  leaving.mutable_restore()->mutable_sources()->DeleteSubrange(0, 1);
  for (const int index : {3, 8}) {
    *leaving.mutable_restore()->add_sources() = PlaceAt(group_.node(index).info(), index);
  }
  leaving.mutable_restore()->set_decode(true);
  ExpectMakes(group_, leaving);
  EXPECT_EQ(group_.node(0).requests(), 0);
  EXPECT_FAILS(VisibleLength(0, group_.Piece(0)), Code::kReplicaNotFound, "");
}

TEST_F(GroupRestores, FindAndNameASourceThatIsWrongUnderGoodChecksums) {
  group_.Falsify(4);
  EXPECT_THAT(IndicesOf(ExpectRestores({0, 8}).damaged()), ElementsAre(4));
  group_.facts().mutable_crcs()->erase(1);
  EXPECT_THAT(IndicesOf(ExpectRestores({1}).damaged()), ElementsAre(4));
}

TEST_F(GroupRestores, MakeNothingFromTooFewSoundSources) {
  group_.Falsify(4);
  EXPECT_THAT(IndicesOf(ExpectRefuses({0, 1, 2}, "too few").damaged()), ElementsAre(4));
  group_.facts().mutable_crcs()->erase(0);
  EXPECT_THAT(IndicesOf(ExpectRefuses({0, 1, 2}, "too few").damaged()), ElementsAre(4));
  group_.node(5).Kill();
  EXPECT_THAT(IndicesOf(ExpectRefuses({0, 1, 2}, "cannot be read").unreachable()), ElementsAre(5));
}

// HDFS-15759: another codec stands for a decoder that is wrong.
TEST_F(GroupRestores, FinalizeNothingThatTheDecoderGotWrong) {
  group_.facts().mutable_policy()->set_codec("rs-legacy");
  EXPECT_THAT(ExpectRefuses({2, 7}, "is recorded").damaged(), IsEmpty());
  group_.facts().mutable_crcs()->erase(0);
  EXPECT_THAT(ExpectRefuses({0}, "no other parity block agrees").damaged(), IsEmpty());
}

TEST_F(GroupRestores, PreferParityFromSoundDataToTheRecordedCrc) {
  group_.FalsifyAtBirth(6);
  ExpectRestores({6});
}

TEST_F(GroupRestores, DecodeAroundParityThatItsWriterGotWrong) {
  group_.FalsifyAtBirth(6);
  EXPECT_THAT(IndicesOf(ExpectRestores({0, 1}).damaged()), ElementsAre(6));
  group_.facts().mutable_crcs()->erase(2);
  EXPECT_THAT(IndicesOf(ExpectRestores({2}).damaged()), ElementsAre(6));
}

TEST_F(GroupRestores, GoOnWithoutATargetThatFails) {
  const proto::Task task = TaskFor(group_, {0, 1, 2});
  disk(0).SetFull(true);
  StopNode(1);
  const proto::TaskResult result = Perform(0, task);
  EXPECT_THAT(result.failure(), HasSubstr("restoring blk_-32_5"));
  EXPECT_THAT(IndicesOf(result.unreachable()), ElementsAre(0, 1));
  EXPECT_EQ(result.crcs_size(), 1);
  ExpectHolds(2, group_.Piece(2), group_.internal_block(2));
}

TEST_F(GroupRestores, FitTheSmallestMemoryBudget) {
  Configure("weft.memory.budget", "64m");
  TestGroup wide(50 * kCell, WithCell("RS-10-4-1024k", kCell));
  wide.facts().mutable_crcs()->erase(0);
  ExpectMakes(wide, TaskFor(wide, {0}));
}

TEST_F(GroupRestores, RefuseTasksThatMakeNoSense) {
  const proto::Task sound = TaskFor(group_, {0});
  const auto failure_if = [&](const std::function<void(proto::RestoreTask&)>& spoil) {
    proto::Task task = sound;
    spoil(*task.mutable_restore());
    return Perform(0, task).failure();
  };
  EXPECT_THAT(failure_if([](auto& task) { task.mutable_sources(0)->set_index(UINT32_MAX); }),
              HasSubstr("stores nothing at index 4294967295"));
  EXPECT_THAT(failure_if([](auto& task) { task.mutable_block()->set_length(1); }),
              HasSubstr("stores nothing at index 1"));
  EXPECT_THAT(failure_if([](auto& task) { task.clear_targets(); }), HasSubstr("targets"));
  EXPECT_THAT(failure_if([](auto& task) { task.mutable_block()->set_block_id(-31); }),
              HasSubstr("not the id of a group"));
  EXPECT_THAT(failure_if([](auto& task) { task.mutable_block()->clear_crcs(); }),
              HasSubstr("too few CRCs"));
  EXPECT_NE(failure_if([](auto& task) { task.mutable_block()->mutable_policy()->Clear(); }), "");
  EXPECT_THAT(Perform(0, {}).failure(), HasSubstr("does not know"));
}

class GroupVerifications : public GroupRestores {
 protected:
  GroupVerifications() { StartNode(0); }

  proto::TaskResult Verify(TestGroup& group) {
    proto::Task task;
    *task.mutable_verify_group()->mutable_block() = group.facts();
    for (const auto& place : group.SourcesWithout({})) {
      *task.mutable_verify_group()->add_sources() = place;
    }
    proto::TaskResult result = Perform(0, task);
    EXPECT_EQ(result.failure(), "");
    return result;
  }
};

TEST_F(GroupVerifications, CheckParityAgainstData) {
  TestGroup tiny(100, WithCell("RS-6-3-1024k", kCell));
  for (TestGroup* group : {&group_, &tiny}) {
    EXPECT_THAT(Verify(*group).damaged(), IsEmpty());
    group->FalsifyAtBirth(7);
    const proto::TaskResult result = Verify(*group);
    EXPECT_THAT(IndicesOf(result.damaged()), ElementsAre(7));
    ASSERT_EQ(result.crcs_size(), 3);
    EXPECT_EQ(result.crcs().at(7), ec::Crc32c(AsBytes(group->internal_block(7))));
  }
}

TEST_F(GroupVerifications, BlameNoParityForDataThatIsWrong) {
  group_.Falsify(0);
  proto::TaskResult result = Verify(group_);
  EXPECT_THAT(IndicesOf(result.damaged()), ElementsAre(0));
  EXPECT_THAT(result.crcs(), IsEmpty());

  group_.node(3).Behave({.corrupt_at = 7 * kCell});
  group_.node(4).Kill();
  result = Verify(group_);
  EXPECT_THAT(IndicesOf(result.damaged()), ElementsAre(0, 3));
  EXPECT_THAT(IndicesOf(result.unreachable()), ElementsAre(4));
}

class ReplicaCopies : public WorkerFixture {
 protected:
  ReplicaCopies() { Configure("dfs.datanode.scan.period.hours", "-1"); }
};

TEST_F(ReplicaCopies, KeepTheChecksumTypeAndChunkSizeOnEveryTarget) {
  const Nodes nodes = StartNodes(3);
  std::int64_t id = 0;
  for (const ec::ChecksumSpec spec : {ec::ChecksumSpec{ChecksumType::kCrc32, 1000},
                                      {ChecksumType::kCrc32c, 600 * kKiB},
                                      {ChecksumType::kNull, 512}}) {
    for (const std::size_t length : {1UL, kMiB + 3}) {
      const std::string data = test::Pattern(length, ++id);
      RawWriter writer({nodes[2]}, CreateRequest(TestBlock(id), spec));
      writer.Put({}, data);
      writer.Put({.offset = length, .last = true});
      EXPECT_EQ(Perform(0, RestoreOf(FactsOf(id, data), {PlaceOn(2)}, {PlaceOn(0), PlaceOn(1)}))
                    .failure(),
                "");
      for (const int node : {0, 1}) {
        ExpectHolds(node, TestBlock(id), data);
        wire::Socket socket = Dial(nodes[node]);
        const RawRead read = ReadOn(socket, ReadRequest(TestBlock(id), 0, 1));
        const hadoop::Checksum& stored = read.response.read_op_checksum_info().checksum();
        EXPECT_EQ(test::Must(ec::ChecksumSpec::Make(stored.type(), stored.bytes_per_checksum())),
                  spec);
      }
    }
  }
}

TEST_F(ReplicaCopies, OfAFileWithoutChecksumsSpreadNoRotAndReplaceTheRottenReplica) {
  const Nodes nodes = StartNodes(3);
  const std::string data = test::Pattern(kMiB);
  RawWriter({nodes[1], nodes[2]}, CreateRequest(TestBlock(1), {ChecksumType::kNull})).PutRest(data);
  RotStored(DirectoryOf(1), data, 1000);

  proto::TaskResult result = Perform(0, RestoreOf(FactsOf(1, data), {PlaceOn(1)}, {PlaceOn(0)}));
  EXPECT_THAT(result.failure(), HasSubstr("is recorded"));
  EXPECT_FAILS(VisibleLength(0, TestBlock(1)), Code::kReplicaNotFound, "");

  result = Perform(0, RestoreOf(FactsOf(1, data), {PlaceOn(1), PlaceOn(2)}, {PlaceOn(0)}));
  ASSERT_EQ(result.damaged_size(), 1);
  EXPECT_EQ(result.damaged(0).uuid(), PlaceOn(1).uuid());
  ExpectHolds(0, TestBlock(1), data);

  EXPECT_EQ(Perform(1, RestoreOf(FactsOf(1, data), {PlaceOn(0)}, {PlaceOn(1)})).failure(), "");
  ExpectHolds(1, TestBlock(1), data);
}

TEST_F(ReplicaCopies, PieceABlockTogetherFromReplicasThatAreAllRottenSomewhere) {
  const Nodes nodes = StartNodes(3);
  const std::string data = test::Pattern(kMiB);
  RawWriter({nodes[1], nodes[2]}, CreateRequest(TestBlock(1))).PutRest(data);
  RotStored(DirectoryOf(1), data, 0);
  RotStored(DirectoryOf(2), data, kMiB - 1);
  const proto::TaskResult result =
      Perform(0, RestoreOf(FactsOf(1, data), {PlaceOn(1), PlaceOn(2)}, {PlaceOn(0)}));
  EXPECT_EQ(result.damaged_size(), 2);
  ExpectHolds(0, TestBlock(1), data);
}

}  // namespace
}  // namespace weft::datanode
