#include <algorithm>

#include "unit/quorum/rig.h"

namespace weft::test {
namespace {

using namespace std::chrono_literals;
using quorum::Stance;
using testing::ElementsAre;
using testing::HasSubstr;

class MembersTest : public QuorumRig {
 protected:
  MembersTest() {
    options_.retained_bytes = 0;
    writer_ = &Elect("writer");
    Run(10ms);  // For the voter that the election did not wait for.
    Commit(*writer_, "first");
  }

  std::vector<std::string> Voting() const {
    std::vector<std::string> addresses;
    for (const quorum::Member& member : Must(writer_->core->Members())) {
      if (member.votes) addresses.push_back(member.address);
    }
    return addresses;
  }

  Result<void> Await(const Result<void>& accepted) {
    RETURN_IF_ERROR(accepted);
    RunUntil([&] { return writer_->changed.has_value(); });
    return *std::exchange(writer_->changed, std::nullopt);
  }
  Result<void> Add(const std::string& address) { return Await(writer_->core->AddMember(address)); }
  Result<void> Remove(const std::string& address) {
    return Await(writer_->core->RemoveMember(address));
  }

  void FailOver(Position applied = {}) {
    writer_->paused = true;
    writer_ = &Elect("next", applied);
  }

  // Expects "a" to come back as another voter, on which the journal can then rest.
  void ExpectRepair(std::uint64_t old_id) {
    Run(2s);
    EXPECT_NE(Node("a").storage.record().voter_id(), old_id);
    EXPECT_THAT(Node("a").storage.AllPayloads(), ElementsAre("first"));
    SetDown({"b"});
    FailOver();
    Commit(*writer_, "second");
  }

  NameNode* writer_ = nullptr;
  const std::uint64_t first_id_ = Node("a").storage.record().voter_id();
};

TEST_F(MembersTest, AWipedVoterReturnsAsAnother) {
  Wipe("a");
  ExpectRepair(first_id_);
}

TEST_F(MembersTest, ADamagedVoterReturnsAsAnother) {
  Node("a").storage.DamageRecord();
  Restart("a");
  ExpectRepair(first_id_);
}

TEST_F(MembersTest, ARottenVoterIsKeptWhileTheMajorityNeedsIt) {
  SetDown({"c"});
  Run(2s);
  Node("a").voter->NoteRot();
  Run(3s);
  EXPECT_EQ(Node("a").storage.record().voter_id(), first_id_);
  EXPECT_TRUE(writer_->HoldsLease(clock_.Now()));
  SetDown({});
  ExpectRepair(first_id_);
}

TEST_F(MembersTest, AWipedVoterMakesNoMajorityWithOneThatLags) {
  SetDown({"c"});
  Commit(*writer_, "on a and b");
  writer_->paused = true;
  Wipe("a");
  SetDown({"b"});
  NameNode& next = Start("next");
  Run(5s);
  EXPECT_FALSE(next.epoch);
  EXPECT_FAILS(next.core->CheckAvailable(), Code::kRetryLater, "a: it is not formatted");
  SetDown({});
  RunUntil([&] { return next.epoch.has_value(); });
  EXPECT_THAT(next.replayed, ElementsAre("first", "on a and b"));
}

TEST_F(MembersTest, AVoterDoesNotCountWhileItCatchesUp) {
  Wipe("a");
  RunUntil([&] { return Node("a").storage.record().voter_id() != 0; });
  SetDown({"c"});
  const TxId txid = Must(writer_->core->Append("second"));
  Run(3s);
  EXPECT_LT(writer_->applied.txid, txid);
  EXPECT_FALSE(writer_->HoldsLease(clock_.Now()));
  EXPECT_THAT(Voting(), ElementsAre("b", "c"));
  EXPECT_FAILS(writer_->core->CheckAvailable(), Code::kRetryLater, "a: it has lost its copy");
}

TEST_F(MembersTest, ARepairThatIsCutShortIsFinishedByTheNextWriter) {
  Wipe("a");
  RunUntil([&] { return Node("b").storage.record().membership().seats(0).voter_id() == 0; });
  FailOver();
  ExpectRepair(first_id_);
}

TEST_F(MembersTest, AnotherClustersJournalIsLeftAloneEvenIfDamaged) {
  Format({"a", "d"}, {}, {}, "other");
  Node("a").storage.Damage();
  Restart("a");
  EXPECT_FAILS(Add("d"), Code::kInvalidArgument, "belongs to cluster other");
  Run(3s);
  EXPECT_EQ(Node("a").storage.record().cluster_id(), "other");
  EXPECT_THAT(writer_->core->fault(0)->message(), HasSubstr("belongs to cluster other"));

  Node("d").storage.DamageRecord();
  Restart("d");
  EXPECT_FAILS(Add("d"), Code::kInvalidArgument, "damaged journal of an unknown cluster");
}

TEST_F(MembersTest, ACopyOfAVotersDirectoryNeverVotes) {
  Node("b").storage = Node("a").storage;
  Restart("b");
  SetDown({"c"});
  const TxId txid = Must(writer_->core->Append("second"));
  Run(2s);
  EXPECT_LT(writer_->applied.txid, txid);
  EXPECT_FAILS(writer_->core->CheckAvailable(), Code::kRetryLater, "b: it is a under another");
}

TEST_F(MembersTest, TheMembershipOutlastsPurgesAndElections) {
  NameNode& follower = Start("follower", Stance::kFollower);
  ASSERT_OK(Add("d"));
  ASSERT_OK(Remove("a"));
  ASSERT_OK(Add("e"));
  ASSERT_OK(Remove("b"));
  EXPECT_THAT(Voting(), ElementsAre("c", "d", "e"));
  SetDown({"a", "b"});
  Commit(*writer_, "second");
  RunUntil([&] { return follower.applied == writer_->applied; });
  writer_->core->Purge(writer_->applied.txid);
  Run(10ms);

  FailOver(writer_->applied);
  EXPECT_THAT(Voting(), ElementsAre("c", "d", "e"));
  SetDown({"a", "b", "c"});
  Commit(*writer_, "third");
  RunUntil([&] { return follower.applied == writer_->applied; });
  EXPECT_THAT(follower.replayed, ElementsAre("first", "second", "third"));
}

TEST_F(MembersTest, AnAddedVoterIsFoundThroughOneThatMissedItsAdmission) {
  ASSERT_OK(Remove("c"));
  const Result<void> accepted = writer_->core->AddMember("d");
  RunUntil([&] { return Voting().size() == 3; });
  writer_->cut_from = {"b"};
  ASSERT_OK(Await(accepted));
  SetDown({"a", "c"});
  FailOver();
  EXPECT_THAT(Voting(), ElementsAre("a", "b", "d"));
}

TEST_F(MembersTest, AChangeLeftOnAMinorityIsOverruled) {
  ASSERT_OK(Add("d"));
  ASSERT_OK(Remove("d"));
  Run(10ms);
  ASSERT_OK(writer_->core->RemoveMember("c"));
  writer_->cut_from = {"b", "c"};
  Run(10ms);
  ASSERT_EQ(Node("a").storage.record().membership().seats_size(), 2);
  NameNode& old = *writer_;
  SetDown({"a"});
  FailOver();
  SetDown({});
  Run(1s);
  EXPECT_EQ(Node("a").storage.record().membership().seats_size(), 3);

  old.paused = false;
  RunUntil([&] { return old.ended.has_value(); });
  EXPECT_FAILS(*old.changed, Code::kStandby, "may or may not take effect");
}

TEST_F(MembersTest, ABidIsNotWonWithVotersThatWereRemovedSinceThePreVote) {
  writer_->paused = true;
  Run(1100ms);
  NameNode& next = Start("next", Stance::kCandidate, writer_->applied);
  Run(1ms);
  next.paused = true;
  writer_->paused = false;
  ASSERT_OK(Add("d"));
  ASSERT_OK(Add("e"));
  ASSERT_OK(Remove("a"));
  ASSERT_OK(Remove("b"));
  Commit(*writer_, "not on a or b");
  writer_->paused = true;
  SetDown({"c"});
  Run(1100ms);

  next.paused = false;
  Run(1ms);
  for (const char* address : {"a", "b"}) {
    ASSERT_EQ(Node(address).storage.record().promised_epoch(), 2);
  }
  RunUntil([&] { return next.epoch.has_value(); });
  EXPECT_THAT(next.replayed, ElementsAre("not on a or b"));
}

TEST_F(MembersTest, AFollowerCopesWithAVoterThatAloneTellsOfItsRemoval) {
  ASSERT_OK(Add("d"));
  ASSERT_OK(Add("e"));
  NameNode& follower = Start("follower", Stance::kFollower);
  Run(50ms);
  // "d" has been removed and is being added again; the follower's other views are from before.
  writer_->paused = true;
  quorum::VoterRecord record = Node("d").storage.record();
  const quorum::VoterRecord seated = record;
  record.mutable_membership()->mutable_seats()->DeleteSubrange(3, 1);
  record.mutable_membership()->set_version(record.membership().version() + 1);
  ASSERT_OK(Node("d").storage.Save(record));
  Run(200ms);

  ASSERT_OK(Node("d").storage.Save(seated));
  writer_->paused = false;
  Commit(*writer_, "second");
  RunUntil([&] { return follower.applied == writer_->applied; });
  EXPECT_THAT(follower.replayed, ElementsAre("first", "second"));
}

TEST_F(MembersTest, RefusesChangesThatMakeNoSenseOrWouldStopTheJournal) {
  EXPECT_FAILS(Add("a"), Code::kAlreadyExists, "already a member");
  EXPECT_FAILS(Remove("d"), Code::kNotFound, "not a member");
  EXPECT_FAILS(Start("other").core->AddMember("d"), Code::kStandby, "not the journal's writer");
  SetDown({"c", "d"});
  EXPECT_FAILS(Add("d"), Code::kUnreachable, "adding d: it is down");
  const Result<void> accepted = writer_->core->RemoveMember("a");
  EXPECT_FAILS(writer_->core->AddMember("e"), Code::kRetryLater, "under way");
  EXPECT_FAILS(Await(accepted), Code::kRetryLater, "without a working majority");

  ASSERT_OK(Remove("c"));
  ASSERT_OK(Remove("b"));
  EXPECT_FAILS(Remove("a"), Code::kInvalidArgument, "last voter");
  Commit(*writer_, "second");
}

}  // namespace
}  // namespace weft::test
