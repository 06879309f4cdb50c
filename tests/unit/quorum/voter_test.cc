#include "quorum/voter.h"

#include <memory>

#include "support/results.h"
#include "unit/quorum/memory_storage.h"

namespace weft::test {
namespace {

using namespace std::chrono_literals;
using quorum::Request;
using testing::ElementsAre;

class VoterTest : public testing::Test {
 protected:
  VoterTest() {
    Restart();
    Must(Ask(FormatRequest()));
    Must(Ask(PromiseRequest(2)));
    Must(Ask(AppendRequest(2, MakeBatch({}, 2, {"a", "b", "c"}))));
  }

  void Restart() { voter_ = std::make_unique<quorum::Voter>(storage_, clock_, ++starts_); }
  Result<quorum::Response> Ask(const Request& request) { return voter_->Handle(request); }

  bool Grants(std::uint64_t epoch, std::uint64_t writer_id,
              Request::Promise::Kind kind = Request::Promise::BID) {
    Request request = PromiseRequest(epoch);
    request.mutable_promise()->set_writer_id(writer_id);
    request.mutable_promise()->set_kind(kind);
    request.mutable_promise()->set_lease_ms(1000);
    const quorum::VoterRecord record = Must(Ask(request)).state().voter();
    return record.promised_epoch() == epoch && record.promised_writer_id() == writer_id;
  }

  bool Renews(std::uint64_t writer_id) {
    Request request = BareRequest();
    request.mutable_renew()->set_writer_id(writer_id);
    request.mutable_renew()->set_extend(true);
    return Must(Ask(request)).lease().held();
  }

  void Release(std::uint64_t writer_id) {
    Request request = BareRequest();
    request.mutable_release()->set_writer_id(writer_id);
    Must(Ask(request));
  }

  ManualClock clock_;
  MemoryStorage storage_;
  std::uint64_t starts_ = 0;
  std::unique_ptr<quorum::Voter> voter_;
};

TEST_F(VoterTest, GrantsAnEpochToOneBidderButYieldsToItsWinner) {
  EXPECT_TRUE(Grants(3, 7));
  clock_.Advance(1s);
  EXPECT_FALSE(Grants(3, 8));
  EXPECT_FALSE(Grants(2, 8, Request::Promise::CLAIM));
  EXPECT_TRUE(Grants(3, 8, Request::Promise::CLAIM));
  EXPECT_FALSE(Grants(4, 7, Request::Promise::RAISE));
  EXPECT_TRUE(Grants(4, 8, Request::Promise::RAISE));
}

TEST_F(VoterTest, RefusesBidsDuringALeaseAndForOneAfterARestart) {
  ASSERT_TRUE(Grants(3, 7));
  clock_.Advance(900ms);
  ASSERT_TRUE(Renews(7));
  clock_.Advance(999ms);
  EXPECT_FALSE(Grants(4, 8));
  clock_.Advance(1h);
  Restart();
  EXPECT_FALSE(Grants(4, 8));
  clock_.Advance(1s);
  EXPECT_TRUE(Grants(4, 8));
  EXPECT_FALSE(Renews(7));
}

TEST_F(VoterTest, RenewsNoLeaseWhileItStoresARivalsPromise) {
  ASSERT_TRUE(Grants(3, 7));
  clock_.Advance(1s);
  storage_.SetFull(true);
  bool renewed = true;
  storage_.DuringSave([&] { renewed = Renews(7); });
  EXPECT_FAILS(Ask(PromiseRequest(4)), Code::kNoSpace, "full");
  EXPECT_FALSE(renewed);
  EXPECT_EQ(storage_.record().promised_epoch(), 3);
  EXPECT_TRUE(Renews(7));
}

TEST_F(VoterTest, AReleaseHoldsAgainstRequestsThatItOvertook) {
  Release(6);
  EXPECT_FALSE(Grants(3, 6));
  ASSERT_TRUE(Grants(3, 7));
  Release(7);
  EXPECT_FALSE(Renews(7));
  EXPECT_TRUE(Grants(4, 8));
  Release(7);
  EXPECT_FALSE(Grants(5, 9));
}

TEST_F(VoterTest, TurnsAwayAnOutbidWriter) {
  ASSERT_OK(Ask(PromiseRequest(3)));
  EXPECT_FAILS(Ask(AppendRequest(2, MakeBatch(At(2, 3), 2, {"d"}))), Code::kStandby, "epoch 3");
  EXPECT_FAILS(Ask(ReadRequest(2, 1, 1)), Code::kStandby, "epoch 3");
  EXPECT_THAT(storage_.AllPayloads(), ElementsAre("a", "b", "c"));
}

TEST_F(VoterTest, ALateCopyOfARequestCutsNothing) {
  ASSERT_OK(Ask(AppendRequest(2, MakeBatch({}, 2, {"a"}))));
  ASSERT_OK(Ask(AppendRequest(2, MakeBatch(At(2, 2), 2, {"c", "d"}))));
  EXPECT_THAT(storage_.AllPayloads(), ElementsAre("a", "b", "c", "d"));
}

TEST_F(VoterTest, ALateCopyOfARequestMendsNoCut) {
  Request early = AppendRequest(2, MakeBatch(At(2, 3), 2, {}));
  early.mutable_append()->set_reaches_end(true);
  early.mutable_append()->set_load_id(Must(Ask(PromiseRequest(2))).state().load_id());
  ASSERT_OK(Ask(AppendRequest(2, MakeBatch(At(2, 3), 2, {"d"}))));
  storage_.CutLastBatch(true);
  Restart();
  EXPECT_FAILS(Ask(early), Code::kStandby, "restarted");
  EXPECT_TRUE(storage_.record().has_cut());
}

TEST_F(VoterTest, ACutStaysUntilTheLogReachesTheWritersEnd) {
  storage_.CutLastBatch(true);
  Restart();
  Request append = AppendRequest(2, MakeBatch({}, 2, {"a"}));
  append.mutable_append()->set_load_id(Must(Ask(PromiseRequest(2))).state().load_id());
  ASSERT_OK(Ask(append));
  EXPECT_EQ(quorum::FromProto(storage_.record().cut()), At(2, 3));

  *append.mutable_append()->mutable_batch() = MakeBatch(At(2, 1), 2, {"b", "c"});
  append.mutable_append()->set_reaches_end(true);
  ASSERT_OK(Ask(append));
  EXPECT_FALSE(storage_.record().has_cut());
}

TEST_F(VoterTest, ALateCopyOfAnEnrollmentErasesNothingAndRevivesNobody) {
  Request enroll = BareRequest();
  *enroll.mutable_enroll()->mutable_membership() = storage_.record().membership();
  EXPECT_FAILS(Ask(enroll), Code::kStandby, "sound");
  const auto enroll_after_a_wipe = [&] {
    storage_ = {};
    Restart();
    Must(Ask(enroll));
    return storage_.record().voter_id();
  };
  EXPECT_NE(enroll_after_a_wipe(), enroll_after_a_wipe());
  EXPECT_FAILS(Ask(AppendRequest(2, MakeBatch({}, 2, {"a"}))), Code::kStandby, "started anew");
}

TEST_F(VoterTest, ANewWriterReplacesADivergentTail) {
  ASSERT_OK(Ask(PromiseRequest(3)));
  ASSERT_OK(Ask(AppendRequest(3, MakeBatch(At(2, 1), 3, {"x"}))));
  EXPECT_THAT(storage_.AllPayloads(), ElementsAre("a", "x"));
}

TEST_F(VoterTest, GivesAFollowerOnlyWhatTheCommitPointCovers) {
  const auto fetch = [&](Position committed) {
    Request request = BareRequest();
    request.mutable_poll()->mutable_after();
    *request.mutable_poll()->mutable_committed() = quorum::ToProto(committed);
    return Payloads(Must(Ask(request)).state().batch());
  };
  EXPECT_THAT(fetch(At(2, 2)), ElementsAre("a", "b"));
  EXPECT_THAT(fetch(At(2, 9)), ElementsAre("a", "b", "c"));
  // A later writer may have replaced any of them.
  EXPECT_THAT(fetch(At(3, 9)), ElementsAre());
}

TEST_F(VoterTest, SkipsAheadOnlyWhenToldThatTheGapIsPurged) {
  Request request = AppendRequest(2, MakeBatch(At(2, 50), 2, {"z"}));
  EXPECT_FAILS(Ask(request), Code::kInvalidArgument, "lacks txid 50");
  request.mutable_append()->set_restart(true);
  ASSERT_OK(Ask(request));
  EXPECT_THAT(storage_.AllPayloads(), ElementsAre("z"));
  EXPECT_FAILS(Ask(ReadRequest(2, 50, 51)), Code::kInvalidArgument, "holds 51 to 51");
}

TEST_F(VoterTest, RefusesMalformedRequestsAndChangesNothing) {
  Request foreign = PromiseRequest(9);
  foreign.set_cluster_id("other");
  Request endless = PromiseRequest(9);
  endless.mutable_promise()->set_lease_ms(UINT32_MAX);
  Request nameless = FormatRequest();
  nameless.mutable_format()->mutable_record()->clear_cluster_id();
  Request voterless = AppendRequest(2, {});
  voterless.mutable_append()->mutable_membership()->set_epoch(2);
  const std::vector<std::pair<Request, std::string>> cases = {
      {foreign, "belongs to cluster cluster, not other"},
      {BareRequest(), "no known call"},
      {PromiseRequest(UINT64_MAX), "out of range"},
      {endless, "past the limit"},
      {nameless, "a cluster id takes"},
      {voterless, "takes 1 to 15 JournalNodes"},
      {AppendRequest(2, MakeBatch(At(2, 3), 1, {"d"})), "has epoch 1"},
      {AppendRequest(2, MakeBatch(At(2, 3), 3, {"d"})), "has epoch 3"},
      {AppendRequest(2, MakeBatch(At(0, 3), 2, {"d"})), "no entry has"},
      {AppendRequest(2, MakeBatch(At(2, UINT64_MAX), 2, {"d"})), "no entry has"},
      {AppendRequest(2, MakeBatch(At(1, 3), 2, {"d"})), "lacks txid 3 of epoch 1"},
      {ReadRequest(2, 3, 2), "cannot read"},
      {ReadRequest(2, 1, 4), "cannot read"},
  };
  for (const auto& [request, cause] : cases) {
    EXPECT_FAILS(Ask(request), Code::kInvalidArgument, cause);
  }
  quorum::Batch novel = MakeBatch(At(2, 3), 2, {"d"});
  novel.mutable_entries(0)->set_kind(static_cast<quorum::Entry::Kind>(99));
  EXPECT_FAILS(Ask(AppendRequest(2, novel)), Code::kUnsupported, "unknown kind 99");

  EXPECT_EQ(storage_.record().promised_epoch(), 2);
  EXPECT_THAT(storage_.AllPayloads(), ElementsAre("a", "b", "c"));
}

}  // namespace
}  // namespace weft::test
