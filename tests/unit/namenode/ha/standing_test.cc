// One of several NameNodes, on a journal that the test works by hand.
#include "../fake_journal.h"
#include "../namespace_fixture.h"
#include "hadoop/batched_listing.pb.h"
#include "hadoop/ha_service.pb.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;

class AmongPeers : public NamespaceFixture {
 protected:
  void SetUp() override {
    NamespaceFixture::SetUp();
    JoinPeers(journal_);
  }

  /// As a prober does that has just heard so.
  void APeerIsActive() {
    Inquiry& inquiry = names_->standing().inquiry();
    inquiry.Confirm(inquiry.Ask());
    names_->standing().RetryAll();
  }

  template <typename Response = hadoop::Empty>
  Result<Response> Committed(PendingCall call) {
    EXPECT_TRUE(Eventually([&] {
      journal_->Commit();
      return IsAnswered(call);
    }));
    return Finish<Response>(std::move(call));
  }

  hadoop::HaServiceState State() {
    return Must(Call<hadoop::HaServiceStateResponse>("getHAServiceState", hadoop::Empty())).state();
  }

  /// It has lost its term with /a in doubt, and has yet to follow.
  void BecomeObserverWithoutA() {
    journal_->Elect();
    PendingCall in_doubt = Begin("mkdirs", MkdirsOf("/a"));
    journal_->End();
    ASSERT_FALSE(Finish(std::move(in_doubt)));
    ASSERT_OK(names_->follower().SetObserving(true));
  }

  FakeJournal* journal_ = nullptr;
};

TEST_F(AmongPeers, AStandbyTurnsACallAwayOnlyOnAFreshWordFromTheActive) {
  APeerIsActive();
  PendingCall read = Begin("getFileInfo", At("/"));
  PendingCall write = Begin("mkdirs", MkdirsOf("/a"));
  EXPECT_FALSE(IsAnswered(read) || IsAnswered(write));

  APeerIsActive();
  EXPECT_FAILS(Finish(std::move(read)), Code::kStandby, "state standby");
  EXPECT_FAILS(Finish(std::move(write)), Code::kStandby, "state standby");
}

TEST_F(AmongPeers, CallsWaitOutAnElectionButNotALostQuorum) {
  journal_->reachable = false;
  PendingCall early = Begin("mkdirs", MkdirsOf("/early"));
  clock_.Advance(11s);
  EXPECT_FAILS(Finish(std::move(early)), Code::kStandby, "jn1 is down");

  PendingCall read = Begin("getFileInfo", At("/"));
  PendingCall write = Begin("mkdirs", MkdirsOf("/later"));
  journal_->reachable = true;
  journal_->Elect();
  EXPECT_OK(Finish(std::move(read)));
  EXPECT_OK(Committed(std::move(write)));
  EXPECT_EQ(List("/"), Names{"later"});
}

TEST_F(AmongPeers, ALapsedLeaseHoldsBackEveryKindOfAnswerUntilItReturns) {
  journal_->Elect();
  ASSERT_EQ(State(), hadoop::ACTIVE);
  journal_->leased = false;
  EXPECT_EQ(State(), hadoop::STANDBY);
  std::array calls = {Begin("getFileInfo", At("/")), Begin("msync", hadoop::Empty()),
                      Begin("mkdirs", MkdirsOf("/")), Begin("mkdirs", MkdirsOf("relative"))};
  EXPECT_TRUE(std::ranges::none_of(calls, IsAnswered));

  journal_->leased = true;
  EXPECT_TRUE(Eventually([&] { return std::ranges::all_of(calls, IsAnswered); }));
  EXPECT_OK(Finish(std::move(calls[2])));
}

TEST_F(AmongPeers, ACutOffActiveReleasesItsCallsOnceAPeerHasTakenOver) {
  journal_->Elect();
  PendingCall in_flight = Begin("mkdirs", MkdirsOf("/a"));
  journal_->leased = false;
  EXPECT_TRUE(Eventually([&] {
    APeerIsActive();
    return IsAnswered(in_flight);
  }));
  EXPECT_FAILS(Finish(std::move(in_flight)), Code::kStandby, "may yet take effect");
}

TEST_F(AmongPeers, APlanThatWasNeverCommittedLeavesNoTraceInTheNextTerm) {
  journal_->Elect();
  ASSERT_OK(Committed(Begin("mkdirs", MkdirsOf("/kept"))));
  const TxId kept = journal_->last();
  PendingCall lost = Begin("mkdirs", MkdirsOf("/lost"));
  journal_->End();
  EXPECT_FAILS(Finish(std::move(lost)), Code::kStandby, "may yet take effect");
  EXPECT_EQ(State(), hadoop::STANDBY);
  EXPECT_EQ(journal_->followed_from.load(), kept);

  journal_->Elect();
  ASSERT_OK(Committed(Begin("mkdirs", MkdirsOf("/next"))));
  EXPECT_EQ(List("/"), (Names{"kept", "next"}));
  EXPECT_EQ(Stat("/").children_num(), 2);
  EXPECT_EQ(Stat("/next").file_id(), Stat("/kept").file_id() + 1);
}

TEST_F(AmongPeers, ACallInDoubtThatDidCommitHappensOnce) {
  journal_->Elect();
  caller_ = {.client_id = std::string(16, 'c'), .call_id = 7};
  PendingCall first = Begin("create", CreateOf("/f"));
  journal_->End();
  EXPECT_FAILS(Finish(std::move(first)), Code::kStandby, "may yet take effect");

  ASSERT_OK(journal_->DeliverRest());
  journal_->Elect();
  caller_.retry_count = 1;
  const auto again = Committed<hadoop::FileStatusResponse>(Begin("create", CreateOf("/f")));
  ASSERT_OK(again);
  EXPECT_EQ(again->fs().file_id(), Stat("/f").file_id());
}

TEST_F(AmongPeers, AHedgedCallThatChangedNothingDoesNothingOnTheNextActive) {
  const auto hedged_delete = [&] {
    hadoop::DeleteRequest request;
    request.set_src("/a");
    request.set_recursive(true);
    caller_ = {.client_id = std::string(16, 'c'), .call_id = 7};
    PendingCall call = Begin("delete", request);
    caller_ = {};
    return call;
  };
  journal_->Elect();
  EXPECT_FALSE(Must(Committed<hadoop::BoolResponse>(hedged_delete())).result());
  ASSERT_OK(Committed(Begin("mkdirs", MkdirsOf("/a"))));

  journal_->End();
  PendingCall twin = hedged_delete();
  journal_->Elect();
  EXPECT_FALSE(Must(Committed<hadoop::BoolResponse>(std::move(twin))).result());
  EXPECT_TRUE(Exists("/a"));
}

TEST_F(AmongPeers, ASubtreeIsCheckedAgainInALaterTerm) {
  journal_->Elect();
  for (const bool first_verdict : {true, false}) {
    int checks = 0;
    const auto check = [&](View& /*view*/) -> Result<void> {
      if (++checks > 1) return {};
      journal_->End();
      journal_->Elect();
      return first_verdict ? Result<void>() : Fail(Code::kPermissionDenied, "stale");
    };
    std::optional<Result<void>> outcome;
    names_->Write({.operation = "check",
                   .caller = Caller::NameNode(),
                   .plan = [&](Edit& edit) { return edit.Check({.root = kRootId, .run = check}); },
                   .done = [&](const Result<void>& given) { outcome = given; }});
    EXPECT_EQ(checks, 2);
    EXPECT_OK(outcome.value());
  }
}

TEST_F(AmongPeers, WritersKeepTheirLeasesThroughAFailoverAndALostQuorum) {
  journal_->Elect();
  ASSERT_OK(Committed(Begin("create", CreateOf("/open"))));
  journal_->End();
  Pass(10min);
  journal_->Elect();
  const auto is_silent = [&] {
    bool silent = false;
    names_->Read(
        Caller::NameNode(),
        [&](View& view) { silent = view.leases().SilentFor(client_, kLeaseSoftLimit); },
        [](const Error& error) { ADD_FAILURE() << error.message(); });
    return silent;
  };
  EXPECT_FALSE(is_silent());
  Pass(61s);
  EXPECT_TRUE(is_silent());

  journal_->leased = false;
  Pass(30min);
  // Two more ticks, so that one lies wholly after the wait.
  const std::uint64_t round = names_->standing().waiting().round();
  ASSERT_TRUE(Eventually([&] { return names_->standing().waiting().round() > round + 1; }));
  journal_->leased = true;
  EXPECT_FALSE(is_silent());
}

TEST_F(AmongPeers, AResigningActiveFinishesItsCallsAndParksNewOnes) {
  journal_->Elect();
  PendingCall in_flight = Begin("mkdirs", MkdirsOf("/a"));
  std::jthread resigner([&] { names_->sequencer().Resign("nn2"); });
  PendingCall parked;
  EXPECT_TRUE(Eventually([&] {
    const TxId last = journal_->last();
    parked = Begin("mkdirs", MkdirsOf(fmt::format("/{}", last)));
    return journal_->last() == last;
  }));
  EXPECT_TRUE(Exists("/"));
  EXPECT_EQ(journal_->resignations, 0);

  journal_->Commit();
  resigner.join();
  EXPECT_EQ(journal_->resignations, 1);
  EXPECT_OK(Finish(std::move(in_flight)));
  EXPECT_FALSE(IsAnswered(parked));
  EXPECT_TRUE(Eventually([&] {
    APeerIsActive();
    return IsAnswered(parked);
  }));
  EXPECT_FAILS(Finish(std::move(parked)), Code::kStandby, "state standby");
}

TEST_F(AmongPeers, AStandbyAnswersOnlyWhatHadoopsDoes) {
  hadoop::GetDatanodeReportRequest report;
  report.set_type(hadoop::LIVE);
  EXPECT_OK(Call("getDatanodeReport", report));
  EXPECT_TRUE(Must(SafeMode(hadoop::SAFEMODE_ENTER)));
  EXPECT_FALSE(Must(SafeMode(hadoop::SAFEMODE_FORCE_EXIT)));

  hadoop::SetSafeModeRequest checked;
  checked.set_action(hadoop::SAFEMODE_GET);
  checked.set_checked(true);
  std::array calls = {Begin("setSafeMode", checked), Begin("getFsStats", hadoop::Empty()),
                      Begin("rollEdits", hadoop::Empty()), Begin("msync", hadoop::Empty())};
  APeerIsActive();
  for (PendingCall& call : calls) EXPECT_FAILS(Finish(std::move(call)), Code::kStandby, "standby");
}

TEST_F(AmongPeers, RollEditsNamesTheNextTxidToASuperuser) {
  journal_->Elect();
  ASSERT_OK(Committed(Begin("mkdirs", MkdirsOf("/a"))));
  EXPECT_EQ(Must(Call<hadoop::RollEditsResponse>("rollEdits", hadoop::Empty())).next_txid(),
            journal_->last().Next().value());
  user_ = "ann";
  EXPECT_FAILS(Call("rollEdits", hadoop::Empty()), Code::kPermissionDenied, "Superuser");
}

TEST_F(AmongPeers, OnlyASafeModeThatEndsByItselfIsWorthARetry) {
  ASSERT_OK(config_.Set("dfs.namenode.safemode.min.datanodes", "1"));
  Stop();
  Open();
  journal_->Elect();
  clock_.Advance(6s);
  EXPECT_FAILS(Mkdirs("/a"), Code::kRetryLater, "Name node is in safe mode");
  ASSERT_OK(SafeMode(hadoop::SAFEMODE_ENTER));
  EXPECT_FAILS(Mkdirs("/a"), Code::kSafeMode, "Name node is in safe mode");
}

TEST_F(AmongPeers, AnObserverAnswersOnceItHasWhatTheClientHasSeen) {
  BecomeObserverWithoutA();
  EXPECT_EQ(State(), hadoop::OBSERVER);
  caller_.state_id = INT64_MIN;
  EXPECT_FALSE(Exists("/a"));

  caller_.state_id = journal_->last().value();
  PendingCall waiting = Begin("getFileInfo", At("/a"));
  EXPECT_FALSE(IsAnswered(waiting));
  ASSERT_OK(journal_->DeliverRest());
  EXPECT_TRUE(Must(Finish<hadoop::FileStatusResponse>(std::move(waiting))).has_fs());
  EXPECT_EQ(names_->standing().state_id(), journal_->last());
}

TEST_F(AmongPeers, AnObserverSendsOnWhatItCannotServe) {
  BecomeObserverWithoutA();
  EXPECT_FAILS(Call("getFileInfo", At("/")), Code::kStandby, "state id");
  EXPECT_FAILS(Call("getFsStats", hadoop::Empty()), Code::kRetryOnActive, "state observer");

  caller_.state_id = 0;
  EXPECT_FAILS(Mkdirs("/b"), Code::kRetryOnActive, "state observer");
  EXPECT_FAILS(Call("msync", hadoop::Empty()), Code::kRetryOnActive, "state observer");

  caller_.state_id = INT64_MAX;
  EXPECT_FAILS(Call("getFileInfo", At("/")), Code::kRetryLater, "too far behind");
  caller_.state_id = 100;
  PendingCall waiting = Begin("getFileInfo", At("/"));
  clock_.Advance(3s);
  EXPECT_FAILS(Finish(std::move(waiting)), Code::kRetryLater, "too far behind");
}

TEST_F(AmongPeers, AnObserverShowsACopiedCheckpointOnlyUnderItsStateId) {
  ASSERT_OK(names_->follower().SetObserving(true));
  journal_->End(journal::Ending::kPurged, "purged");
  const NumberedEdit copied{.position = {.epoch = Epoch(1), .txid = TxId(500)}};
  ASSERT_OK(names_->store().Apply(std::array{&copied}));
  caller_.state_id = 0;
  EXPECT_FAILS(Call("getFileInfo", At("/")), Code::kRetryOnActive, "state observer");

  ASSERT_OK(names_->Resume(Must(names_->identity())));
  EXPECT_TRUE(Exists("/"));
  EXPECT_EQ(names_->standing().state_id(), TxId(500));
}

// HDFS-17768.
TEST_F(AmongPeers, AnObserverLeavesUnreportedBlocksAndAccessTimesToTheActive) {
  journal_->Elect();
  {
    const std::jthread committer([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) journal_->Commit();
    });
    Put("/d/f", {10});
  }
  journal_->End();
  ASSERT_OK(names_->follower().SetObserving(true));
  caller_.state_id = 0;
  EXPECT_OK(Locate("/d/f"));
  Pass(61min);
  EXPECT_FAILS(Locate("/d/f"), Code::kRetryOnActive, "access time");

  for (FakeDataNode& node : nodes_) {
    node.replicas.clear();
    node.ReportAll();
  }
  hadoop::GetListingRequest listing;
  listing.set_src("/d");
  listing.set_start_after("");
  listing.set_need_location(true);
  EXPECT_FAILS(Call("getListing", listing), Code::kRetryOnActive, "");
  hadoop::GetBatchedListingRequest batch;
  batch.add_paths("/");
  batch.add_paths("/d");
  batch.set_start_after("");
  batch.set_need_location(true);
  EXPECT_FAILS(Call("getBatchedListing", batch), Code::kRetryOnActive, "too few locations");
  EXPECT_EQ(List("/d"), Names{"f"});
}

TEST_F(AmongPeers, AnActiveWaitsForAnEditThatAnObserverAppliedFirst) {
  journal_->Elect();
  Begin("mkdirs", MkdirsOf("/a"));
  caller_.state_id = journal_->last().value();
  const auto seen = Committed<hadoop::FileStatusResponse>(Begin("getFileInfo", At("/a")));
  EXPECT_TRUE(Must(seen).has_fs());

  caller_.state_id = INT64_MAX;
  EXPECT_TRUE(Exists("/a"));
}

TEST_F(AmongPeers, AnObserverIsNeverActive) {
  journal_->Elect();
  EXPECT_FAILS(names_->follower().SetObserving(true), Code::kIo, "from 'active' to 'observer'");
  journal_->End();
  ASSERT_OK(names_->follower().SetObserving(true));
  journal_->Elect();
  EXPECT_EQ(journal_->resignations, 1);
  EXPECT_EQ(State(), hadoop::OBSERVER);
}

TEST_F(AmongPeers, AFailedRunIsTriedAgainAndAPurgedOneWaitsForACheckpoint) {
  journal_->End(journal::Ending::kFailed, "the disk is full");
  EXPECT_FAILS(names_->CheckHealth(), Code::kIo, "the disk is full");
  EXPECT_TRUE(Eventually([&] {
    clock_.Advance(1s);
    return names_->CheckHealth().ok();
  }));
  EXPECT_EQ(journal_->runs, 2);
  EXPECT_FALSE(names_->needs_checkpoint());

  journal_->End(journal::Ending::kPurged, "purged");
  EXPECT_TRUE(names_->needs_checkpoint());
  EXPECT_FAILS(names_->CheckHealth(), Code::kIo, "purged");
  ASSERT_OK(names_->Resume(Must(names_->identity())));
  EXPECT_EQ(journal_->runs, 3);
  EXPECT_OK(names_->CheckHealth());
}

}  // namespace
}  // namespace weft::namenode::test
