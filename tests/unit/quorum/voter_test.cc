#include "quorum/voter.h"

#include "support/results.h"
#include "unit/quorum/memory_storage.h"

namespace weft::test {
namespace {

using quorum::Request;
using quorum::Vote;
using testing::ElementsAre;

class VoterTest : public testing::Test {
 protected:
  VoterTest() {
    Must(Vote(storage_, PromiseRequest(2)));
    Must(Vote(storage_, AppendRequest(2, MakeBatch({}, 2, {"a", "b", "c"}))));
  }

  MemoryStorage storage_{"voter"};
};

TEST_F(VoterTest, PromisesAnEpochToOneWriterOnly) {
  EXPECT_EQ(Must(Vote(storage_, PromiseRequest(3, 7))).state().voter().promised_writer_id(), 7);
  EXPECT_EQ(Must(Vote(storage_, PromiseRequest(3, 8))).state().voter().promised_writer_id(), 7);
  EXPECT_EQ(Must(Vote(storage_, PromiseRequest(1, 9))).state().voter().promised_epoch(), 3);
}

TEST_F(VoterTest, MakesNoPromiseThatItCannotStore) {
  storage_.SetFull(true);
  EXPECT_FAILS(Vote(storage_, PromiseRequest(3)), Code::kNoSpace, "full");
  EXPECT_EQ(storage_.record().promised_epoch(), 2);
}

TEST_F(VoterTest, TurnsAwayAnOutbidWriter) {
  ASSERT_OK(Vote(storage_, PromiseRequest(3)));
  EXPECT_EQ(Must(Vote(storage_, AppendRequest(2, MakeBatch(At(2, 3), 2, {"d"})))).outbid_by(), 3);
  EXPECT_EQ(Must(Vote(storage_, ReadRequest(2, 1, 1))).outbid_by(), 3);
  EXPECT_THAT(storage_.AllPayloads(), ElementsAre("a", "b", "c"));
}

TEST_F(VoterTest, ALateCopyOfARequestCutsNothing) {
  ASSERT_OK(Vote(storage_, AppendRequest(2, MakeBatch({}, 2, {"a"}))));
  ASSERT_OK(Vote(storage_, AppendRequest(2, MakeBatch(At(2, 2), 2, {"c", "d"}))));
  EXPECT_THAT(storage_.AllPayloads(), ElementsAre("a", "b", "c", "d"));
}

TEST_F(VoterTest, ANewWriterReplacesADivergentTail) {
  ASSERT_OK(Vote(storage_, PromiseRequest(3)));
  ASSERT_OK(Vote(storage_, AppendRequest(3, MakeBatch(At(2, 1), 3, {"x"}))));
  EXPECT_THAT(storage_.AllPayloads(), ElementsAre("a", "x"));
}

TEST_F(VoterTest, SkipsAheadOnlyWhenToldThatTheGapIsPurged) {
  Request request = AppendRequest(2, MakeBatch(At(2, 50), 2, {"z"}));
  EXPECT_FAILS(Vote(storage_, request), Code::kInvalidArgument, "lacks txid 50");
  request.mutable_append()->set_restart(true);
  ASSERT_OK(Vote(storage_, request));
  EXPECT_THAT(storage_.AllPayloads(), ElementsAre("z"));
  EXPECT_TRUE(Must(Vote(storage_, ReadRequest(2, 50, 51))).batch().entries().empty());
}

TEST_F(VoterTest, RefusesMalformedRequestsAndChangesNothing) {
  Request foreign = PromiseRequest(9);
  foreign.set_cluster_id("other");
  Request empty = PromiseRequest(9);
  empty.clear_call();
  const std::vector<std::pair<Request, std::string>> cases = {
      {foreign, "belongs to cluster cluster, not other"},
      {empty, "no known call"},
      {PromiseRequest(UINT64_MAX), "out of range"},
      {AppendRequest(0, {}), "never promised"},
      {AppendRequest(3, MakeBatch(At(2, 3), 3, {"d"})), "never promised"},
      {AppendRequest(2, MakeBatch(At(2, 3), 1, {"d"})), "has epoch 1"},
      {AppendRequest(2, MakeBatch(At(2, 3), 3, {"d"})), "has epoch 3"},
      {AppendRequest(2, MakeBatch(At(0, 3), 2, {"d"})), "no entry has"},
      {AppendRequest(2, MakeBatch(At(2, UINT64_MAX), 2, {"d"})), "no entry has"},
      {AppendRequest(2, MakeBatch(At(1, 3), 2, {"d"})), "lacks txid 3 of epoch 1"},
      {ReadRequest(2, 3, 2), "cannot read"},
      {ReadRequest(2, 1, 4), "cannot read"},
  };
  for (const auto& [request, cause] : cases) {
    EXPECT_FAILS(Vote(storage_, request), Code::kInvalidArgument, cause);
  }
  quorum::Batch novel = MakeBatch(At(2, 3), 2, {"d"});
  novel.mutable_entries(0)->set_kind(static_cast<quorum::Entry::Kind>(99));
  EXPECT_FAILS(Vote(storage_, AppendRequest(2, novel)), Code::kUnsupported, "unknown kind 99");

  EXPECT_EQ(storage_.record().promised_epoch(), 2);
  EXPECT_THAT(storage_.AllPayloads(), ElementsAre("a", "b", "c"));
}

}  // namespace
}  // namespace weft::test
