// Copies that lag, rot or are wiped, and JournalNodes that come and go, while a writer serves.

#include <filesystem>
#include <future>

#include "journal/segment_files.h"
#include "support/pattern.h"
#include "unit/journal/files.h"
#include "unit/journalnode/journal_nodes.h"

namespace weft::test {
namespace {

using journal::Journal;
using journal::Stance;

class RepairTest : public QuorumTest {
 protected:
  RepairTest() {
    Commit("first");
    Commit("second");
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      EXPECT_TRUE(Reaches(node, writer_->committed()));
    }
    first_identity_ = StateOf(0).voter().voter_id();
  }

  void Commit(const std::string& payload) { writer_->Commit(payloads_.emplace_back(payload)); }

  // Node 0 has a new identity, and knows of its seat.
  bool IsReplaced() const {
    return Eventually([&] {
      const quorum::VoterRecord record = StateOf(0).voter();
      return record.voter_id() != first_identity_ &&
             std::ranges::count(record.membership().seats(), record.voter_id(),
                                &quorum::Membership::Seat::voter_id) == 1;
    });
  }

  // Node 0 votes, and has every entry.
  void ExpectRepair() {
    Commit("during the repair");
    ASSERT_TRUE(IsReplaced());
    nodes_[1].Stop();
    Commit("after the repair");
    std::vector<std::string> held;
    for (Position after; after != writer_->position();) {
      quorum::Request request = StateRequest();
      *request.mutable_poll()->mutable_after() = quorum::ToProto(after);
      *request.mutable_poll()->mutable_committed() = quorum::ToProto(writer_->position());
      const quorum::Batch batch = Must(nodes_[0].Call(request, "ns")).state().batch();
      ASSERT_FALSE(batch.entries().empty());
      for (const quorum::Entry& entry : batch.entries()) {
        if (entry.kind() == quorum::Entry::PAYLOAD) held.push_back(entry.payload());
      }
      after = quorum::EndOf(batch);
    }
    EXPECT_TRUE(held == payloads_);
  }

  std::string SetAside() const {
    return journal::NumberedPath(nodes_[0].copy(), journal::kSetAsidePrefix, 1);
  }

  std::uint64_t BytesOf(std::size_t node) const {
    std::uint64_t bytes = 0;
    const std::string directory = nodes_[node].copy();
    for (const std::uint64_t number :
         Must(journal::ListNumbered(LocalDisk(), directory, journal::kSegmentPrefix))) {
      std::error_code purged_meanwhile;
      const auto size =
          std::filesystem::file_size(SegmentFile(directory, number), purged_meanwhile);
      if (!purged_meanwhile) bytes += size;
    }
    return bytes;
  }

  Result<void> Change(void (Journal::*change)(const Address&, Journal::Done), std::size_t node) {
    const auto outcome = std::make_shared<std::promise<Result<void>>>();
    (writer_->journal().*change)(nodes_[node].address(),
                                 [outcome](const Result<void>& done) { outcome->set_value(done); });
    std::future<Result<void>> done = outcome->get_future();
    if (done.wait_for(std::chrono::minutes(1)) == std::future_status::ready) return done.get();
    return Fail(Code::kTimeout, "the change was never reported");
  }

  // Formats the node's copy for another cluster.
  void Estrange(std::size_t node) {
    Config other;
    Must(other.Set("dfs.namenode.shared.edits.dir",
                   fmt::format("qjournal://{}/ns", nodes_[node].address().ToString())));
    Must(journal::Format(other, LocalDisk(), "other"));
  }

  std::optional<TestWriter> writer_{std::in_place, config_};
  std::vector<std::string> payloads_;
  std::uint64_t first_identity_ = 0;
};

TEST_F(RepairTest, AWipedCopyIsRefilled) {
  nodes_[0].Stop();
  ASSERT_OK(LocalDisk().Remove(nodes_[0].edits_directory()));
  // More than the writer keeps in memory.
  Commit(Pattern(journal::kMaxPayloadBytes));
  nodes_[0].Start();
  ExpectRepair();
  EXPECT_FALSE(Must(LocalDisk().Exists(SetAside())));
}

TEST_F(RepairTest, ACopyThatIsWipedUnderItsJournalNodeIsRefilled) {
  std::filesystem::rename(nodes_[0].copy(), nodes_[0].copy() + "-gone");
  ExpectRepair();
}

TEST_F(RepairTest, ADamagedCopyIsSetAsideAndRefilled) {
  nodes_[0].Stop();
  FlipBit(SegmentFile(nodes_[0].copy(), 1), 515);
  const std::string damaged = Contents(SegmentFile(nodes_[0].copy(), 1));
  nodes_[0].Start();
  ExpectRepair();
  EXPECT_TRUE(Contents(SegmentFile(SetAside(), 1)) == damaged);
}

TEST_F(RepairTest, ACopyWithADamagedRecordIsRefilled) {
  nodes_[0].Stop();
  FlipBit(nodes_[0].copy() + "/voter", 20);
  nodes_[0].Start();
  ExpectRepair();
}

TEST_F(RepairTest, RotThatAReadMeetsIsRepaired) {
  FlipBit(SegmentFile(nodes_[0].copy(), 1), 555);
  quorum::Request read = StateRequest();
  read.mutable_poll()->mutable_after();
  *read.mutable_poll()->mutable_committed() = quorum::ToProto(writer_->position());
  EXPECT_FALSE(Must(nodes_[0].Call(read, "ns")).state().has_batch());
  EXPECT_TRUE(TestWriter(config_, {.stance = Stance::kFollower}).Sees(payloads_));
  ExpectRepair();
}

TEST_F(RepairTest, RotThatNoReadMeetsIsFoundAndRepaired) {
  Commit(Pattern(9 * kMiB));
  Commit("in the next segment");
  ASSERT_TRUE(Reaches(0, writer_->committed()));
  nodes_[0].Stop();
  FlipBit(SegmentFile(nodes_[0].copy(), 1), kMiB);
  nodes_[0].Start();
  ExpectRepair();
}

TEST_F(RepairTest, ADamagedCopyStaysAsItIsWhileNoMajorityCanRefillIt) {
  writer_.reset();
  nodes_[0].Stop();
  nodes_[1].Stop();
  FlipBit(SegmentFile(nodes_[0].copy(), 1), 515);
  nodes_[0].Start();
  writer_.emplace(config_);
  EXPECT_TRUE(writer_->StallsOn(Code::kRetryLater, "is damaged"));
  EXPECT_FALSE(Must(LocalDisk().Exists(SetAside())));
  nodes_[1].Start();
  ExpectRepair();
}

TEST_F(RepairTest, AnotherClustersCopyIsNamedAndNeverOverwritten) {
  Estrange(0);
  const std::string record = Contents(nodes_[0].copy() + "/voter");
  Commit("without it");
  EXPECT_TRUE(Eventually([&] {
    return std::ranges::any_of(Must(writer_->journal().Members()), [](const auto& member) {
      return member.fault && FailsWith(Result<void>(*member.fault), Code::kInvalidArgument,
                                       "belongs to cluster other");
    });
  }));

  nodes_.emplace_back();
  Estrange(3);
  EXPECT_FAILS(Change(&Journal::AddMember, 3), Code::kInvalidArgument, "belongs to cluster other");
  EXPECT_OK(nodes_[3].Call(StateRequest("other"), "ns"));
  EXPECT_TRUE(Contents(nodes_[0].copy() + "/voter") == record);
}

TEST_F(RepairTest, PurgingBoundsEveryCopyAlsoOneThatWasAway) {
  const std::string segment_full = Pattern(9 * kMiB);
  Commit(segment_full);
  ASSERT_TRUE(Reaches(0, writer_->committed()));
  nodes_[0].Stop();
  Commit(segment_full);
  Commit(segment_full);
  const Position flushed = writer_->position();
  Commit("kept");
  Commit("kept too");
  writer_->journal().Purge(flushed.txid);
  ASSERT_TRUE(Eventually([&] { return BaseOf(1) == flushed.txid && BaseOf(2) == flushed.txid; }));

  nodes_[0].Start();
  ASSERT_TRUE(Reaches(0, writer_->committed()));
  Commit("last");
  // One segment, which may be a recycled one.
  EXPECT_TRUE(Eventually([&] { return BytesOf(0) < 10 * kMiB && BaseOf(0) > TxId(4); }));
  EXPECT_TRUE(TestWriter(config_, {.applied = flushed}).Sees({"kept", "kept too", "last"}));
  const TestWriter behind(config_);
  EXPECT_FALSE(behind.Ending());
  EXPECT_EQ(behind.ended_as(), journal::Ending::kPurged);
}

TEST_F(RepairTest, JournalNodesAreReplacedLiveAndFoundThroughTheOldUri) {
  const TestWriter follower(config_, {.stance = Stance::kFollower});
  for (const std::size_t old : {0, 1}) {
    nodes_.emplace_back();
    ASSERT_OK(Change(&Journal::AddMember, nodes_.size() - 1));
    Commit("four");
    ASSERT_OK(Change(&Journal::RemoveMember, old));
    nodes_[old].Stop();
    Commit("three");
  }
  EXPECT_EQ(Must(writer_->journal().Members()).size(), 3);
  EXPECT_TRUE(follower.Sees(payloads_));

  writer_.emplace(config_);
  EXPECT_EQ(writer_->Replayed(), payloads_);
  nodes_[2].Stop();
  Commit("on new JournalNodes alone");
  EXPECT_TRUE(follower.Sees(payloads_));
}

TEST_F(RepairTest, AChangeThatIsUnderWayIsReportedWhenTheJournalCloses) {
  nodes_.emplace_back().Hang();
  Result<void> outcome;
  writer_->journal().AddMember(nodes_[3].address(),
                               [&](const Result<void>& done) { outcome = done; });
  writer_.reset();
  EXPECT_FALSE(outcome);
}

}  // namespace
}  // namespace weft::test
