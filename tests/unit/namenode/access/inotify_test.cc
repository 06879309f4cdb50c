#include "../fake_journal.h"
#include "access_fixture.h"
#include "common/bytes.h"
#include "hadoop/rewriting.pb.h"
#include "namenode/checkpoint/skip_forward.h"
#include "namenode/namespace/inotify/event_rows.h"
#include "namenode/store/digest.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;

class Inotify : public AccessFixture {
 protected:
  void SetUp() override {
    AccessFixture::SetUp();
    seen_ = Must(Call<hadoop::Txid>("getCurrentEditLogTxid", hadoop::Empty())).txid();
  }

  Result<hadoop::EventsList> From(std::int64_t txid) {
    hadoop::Txid request;
    request.set_txid(txid);
    ASSIGN_OR_RETURN(const auto response,
                     Call<hadoop::GetEditsFromTxidResponse>("getEditsFromTxid", request));
    return response.events();
  }

  /// Reads on as Java's stream does. Each event is its type and its path.
  Names Poll() {
    Names events;
    for (auto list = Must(From(seen_ + 1)); list.last_txid() != -1; list = Must(From(seen_ + 1))) {
      if (list.first_txid() != seen_ + 1) events.emplace_back("missed");
      seen_ = list.last_txid();
      for (const auto& batch : list.batches()) {
        for (const auto& event : batch.events()) events.push_back(EventText(event));
      }
    }
    return events;
  }

  static std::string EventText(const hadoop::Event& event) {
    hadoop::CreateEvent created;
    hadoop::PathRequest other;
    const bool creates = event.type() == hadoop::Event::CREATE;
    Must(creates ? wire::ParseMessage(event.contents(), created)
                 : wire::ParseMessage(event.contents(), other));
    return hadoop::Event::Type_Name(event.type()) + ' ' + (creates ? created.path() : other.src());
  }

  std::int64_t seen_ = 0;
};

TEST_F(Inotify, ChangesAreToldInOrderAndWhatFailsOrChangesNothingIsNot) {
  Put("/a/b/f", {5});
  EXPECT_EQ(Poll(), (Names{"CREATE /a", "CREATE /a/b", "CREATE /a/b/f", "CLOSE /a/b/f"}));
  caller_ = {.client_id = "a client", .call_id = 1, .retry_count = 1};
  EXPECT_FALSE(Mkdirs("/x/" + std::string(300, 'n')));
  caller_ = {};
  ASSERT_OK(Mkdirs("/a"));
  ASSERT_OK(Chmod("/a", 0755));
  ASSERT_OK(Chown("/a", "boss"));
  EXPECT_FALSE(Must(Delete("/none")));
  EXPECT_EQ(Poll(), Names{});

  ASSERT_OK(Chmod("/a", 0700));
  ASSERT_OK(Rename("/a/b", "/"));
  ASSERT_OK(Delete("/b"));
  EXPECT_EQ(Poll(), (Names{"METADATA /a", "RENAME /a/b", "UNLINK /b"}));
}

TEST_F(Inotify, AFileThatTheNameNodeClosesOrFindsReadIsToldUnderItsPresentPath) {
  ASSERT_OK(Create("/f"));
  ASSERT_OK(Rename2("/f", "/g"));
  hadoop::RecoverLeaseRequest request;
  request.set_src("/g");
  request.set_client_name("another");
  ASSERT_TRUE(Must(Ask("recoverLease", request)));
  EXPECT_EQ(Poll(), (Names{"CREATE /f", "RENAME /f", "CLOSE /g"}));
  Pass(61min);
  ASSERT_OK(Locate("/g"));
  EXPECT_TRUE(Eventually([&] { return Poll() == Names{"METADATA /g"}; }));
}

TEST_F(Inotify, AReaderMissesNothingAcrossRestartsCrashesAndPages) {
  ASSERT_OK(Mkdirs("/a/b/c"));
  RestartWith("dfs.namenode.inotify.max.events.per.rpc", "2");
  for (const char* path : {"/d", "/e", "/f"}) ASSERT_OK(Mkdirs(path));
  const std::string digest = Must(Digest(names_->store().latest()));
  // The replay stores these three edits together.
  Crash();
  EXPECT_EQ(Must(Digest(names_->store().latest())), digest);
  ASSERT_OK(Mkdirs("/g"));

  const hadoop::EventsList first = Must(From(seen_ + 1));
  ASSERT_EQ(first.batches_size(), 1);
  EXPECT_EQ(first.batches(0).events_size(), 3);
  EXPECT_EQ(Must(From(first.last_txid() + 1)).batches_size(), 2);
  EXPECT_EQ(Poll(), (Names{"CREATE /a", "CREATE /a/b", "CREATE /a/b/c", "CREATE /d", "CREATE /e",
                           "CREATE /f", "CREATE /g"}));
  EXPECT_EQ(first.sync_txid(), seen_);
  EXPECT_EQ(Must(From(seen_ + 100)).last_txid(), -1);
}

TEST_F(Inotify, LargeEventsEndAReplyEvenIfTheyWereStoredTogether) {
  Stop();
  const auto store = Must(Store::Open(store_path(), kOfflineStoreBytes));
  const TxId first = store->applied().txid.Next();
  std::array<NumberedEdit, 6> numbered;
  std::vector<const NumberedEdit*> edits;
  for (NumberedEdit& one : numbered) {
    one.position = {.epoch = Epoch(1), .txid = TxId(first.value() + edits.size())};
    one.edit.add_events(std::string(kMiB, hadoop::Event::UNLINK));
    edits.push_back(&one);
  }
  const NumberedEdit row = Must(EventRowOf(edits, *store, 100));
  ASSERT_OK(store->Apply(std::array{&row}));

  const hadoop::EventsList page = Must(ReadEvents(*store->Snapshot(), first, 1000));
  EXPECT_EQ(page.batches_size(), 4);
  const TxId next(page.last_txid() + 1);
  EXPECT_EQ(Must(ReadEvents(*store->Snapshot(), next, 1000)).batches_size(), 2);
}

TEST_F(Inotify, AnEditIsToldOnlyOnceItHasCommittedAndAlsoByTheNextActive) {
  FakeJournal* journal = nullptr;
  JoinPeers(journal);
  journal->Elect();
  PendingCall in_doubt = Begin("mkdirs", MkdirsOf("/a"));
  EXPECT_EQ(Poll(), Names{});
  journal->End();
  ASSERT_FALSE(Finish(std::move(in_doubt)));
  ASSERT_OK(journal->DeliverRest());
  journal->Elect();
  EXPECT_EQ(Poll(), Names{"CREATE /a"});
  Stop();
}

TEST_F(Inotify, AReaderIsToldOfARestoreWhetherItIsBehindOrAhead) {
  ASSERT_OK(Mkdirs("/a"));
  Store& store = names_->store();
  const TxId before = store.applied().txid;
  ASSERT_OK(SkipForward(store, clock_, LaterReplicas::kAreGarbage));
  EXPECT_EQ(Poll(), (Names{"CREATE /a", "missed"}));
  seen_ += 50;
  EXPECT_EQ(Poll(), Names{"missed"});
  EXPECT_EQ(seen_, before.Next().value());
}

TEST_F(Inotify, OnlyTheSuperuserMayRead) {
  user_ = "ann";
  EXPECT_FAILS(From(1), Code::kPermissionDenied, "Superuser");
  EXPECT_FAILS(Call("getCurrentEditLogTxid", hadoop::Empty()), Code::kPermissionDenied,
               "Superuser");
}

TEST_F(Inotify, EventsAreKeptForTheRetainedEditsAndAReaderBehindThoseIsToldSo) {
  constexpr std::int64_t kStep = 100'000;
  constexpr std::int64_t kRetained = 1'000'000;
  Stop();
  const auto store = Must(Store::Open(store_path(), kOfflineStoreBytes));
  const auto read = [&](std::int64_t txid) {
    return Must(ReadEvents(*store->Snapshot(), TxId(txid), 1));
  };
  for (std::int64_t txid = kStep; txid <= 3 * kRetained; txid += kStep) {
    NumberedEdit numbered{.position = {.epoch = Epoch(1), .txid = TxId(txid)}};
    numbered.edit.add_events(std::string(1, hadoop::Event::UNLINK));
    const std::array<const NumberedEdit*, 1> edits{&numbered};
    const NumberedEdit row = Must(EventRowOf(edits, *store, kRetained));
    ASSERT_OK(store->Apply(std::array{edits[0], &row}));
    const std::int64_t oldest = std::max<std::int64_t>(txid - kRetained, 0) + 1;
    ASSERT_EQ(read(oldest).first_txid(), oldest);
    ASSERT_EQ(read(oldest).batches_size(), 1);
  }
  const hadoop::EventsList missed = read(1);
  EXPECT_GE(missed.first_txid(), 1'400'000);
  EXPECT_TRUE(missed.batches().empty());
  EXPECT_EQ(read(missed.last_txid() + 1).first_txid(), missed.first_txid());
  EXPECT_EQ(read(missed.last_txid() + 1).batches(0).txid(), missed.last_txid() + kStep);
}

}  // namespace
}  // namespace weft::namenode::test
