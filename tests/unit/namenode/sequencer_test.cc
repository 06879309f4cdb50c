#include "namenode/namespace/sequencer.h"

#include "blocks/fake_catalog.h"
#include "fake_journal.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/recoveries.h"
#include "namenode/namespace/resolve.h"
#include "namenode/store/keys.h"
#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;

struct FillableStore final : Store {
  const Rows& latest() const override { return real->latest(); }
  std::shared_ptr<const StoredRows> Snapshot() const override { return real->Snapshot(); }
  Result<void> Apply(std::span<const NumberedEdit* const> edits) override {
    if (full) return Fail(Code::kNoSpace, "the store's disk is full");
    return real->Apply(edits);
  }
  Result<void> SaveCheckpoint(const std::string& to) override { return real->SaveCheckpoint(to); }
  Result<void> Replace(const std::string& by) override { return real->Replace(by); }
  Position applied() const override { return real->applied(); }
  Result<TxId> Flush() override { return real->Flush(); }

  std::unique_ptr<Store> real;
  std::atomic<bool> full = false;
};

class Sequencing : public testing::Test, public StateWatcher {
 public:
  ~Sequencing() override {
    ticker_.reset();
    standing_.Close();
  }

 protected:
  using Outcome = std::future<Result<void>>;

  Sequencing() {
    Must(Store::Create(dir_ / "store", FirstEdit(settings_, clock_)));
    store_.real = Must(Store::Open(dir_ / "store", 16 * kMiB));
    standing_.SetJournal(journal_);
    sequencer_.emplace(store_, services_, standing_, *this);
    follower_.emplace(store_, clock_, standing_, *sequencer_, *this);
    follower_->Start();
    ticker_.emplace("ticker", 10ms, [this] {
      sequencer_->Tick();
      standing_.RetryAll();
    });
  }

  std::uint64_t edits_with_events() const override { return 0; }
  void OnApplied(const proto::NamespaceEdit& /*edit*/) override { ++applied_; }
  Result<void> OnPromoted(Epoch /*epoch*/) override { return {}; }
  void OnDemoted() override {}

  Outcome Submit(std::function<Result<void>(Edit&)> plan) {
    const auto promise = std::make_shared<std::promise<Result<void>>>();
    sequencer_->Submit({.caller = Caller::NameNode(),
                        .plan = std::move(plan),
                        .done = [promise](const auto& outcome) { promise->set_value(outcome); },
                        .allowed_in_safe_mode = true});
    return promise->get_future();
  }

  Outcome MakeDirectory(const std::string& path) {
    return Submit([path](Edit& edit) -> Result<void> {
      hadoop::MkdirsRequest request;
      request.set_src(path);
      RETURN_IF_ERROR(ops::Mkdirs(request, edit));
      return {};
    });
  }

  static bool Waits(const Outcome& outcome) {
    return outcome.wait_for(0s) != std::future_status::ready;
  }
  static Result<void> Get(Outcome outcome) {
    if (outcome.wait_for(60s) != std::future_status::ready) throw std::runtime_error("no answer");
    return outcome.get();
  }
  bool Stored(std::string_view name) const {
    return Must(store_.latest().Get(EntryKey(kRootId, name), Heat::kOrdinary)).has_value();
  }

  weft::test::TempDir dir_;
  ManualClock clock_;
  const Settings settings_ = Must(Settings::Load(Config()));
  const std::string pool_id_ = "BP-1";
  FakeCatalog catalog_;
  std::unique_ptr<BlockManager> blocks_ =
      Must(BlockManager::Open(Config(), dir_ / "replicas", catalog_, clock_));
  Leases leases_{clock_};
  Recoveries recoveries_{clock_};
  const Services services_{settings_, clock_, pool_id_, *blocks_, leases_, recoveries_};
  FillableStore store_;
  std::atomic<int> applied_ = 0;
  FakeJournal journal_;
  Standing standing_{false, clock_};
  std::optional<Sequencer> sequencer_;
  std::optional<Follower> follower_;
  std::optional<PeriodicTask> ticker_;
};

TEST_F(Sequencing, NothingThatRestsOnAnEditLeavesBeforeItCommits) {
  journal_.Elect();
  Outcome made = MakeDirectory("/a");
  Outcome no_op = MakeDirectory("/a");
  Outcome refused = MakeDirectory("/a/b/c");
  EXPECT_TRUE(Waits(made) && Waits(no_op) && Waits(refused));
  EXPECT_FALSE(Stored("a"));
  EXPECT_EQ(applied_, 0);

  journal_.Commit();
  EXPECT_OK(Get(std::move(made)));
  EXPECT_OK(Get(std::move(no_op)));
  EXPECT_FAILS(Get(std::move(refused)), Code::kNotFound, "/a/b");
  EXPECT_TRUE(Stored("a"));
  EXPECT_EQ(applied_, 1);
}

TEST_F(Sequencing, APartialCommitKeepsLaterChangesToTheSameRow) {
  journal_.Elect();
  Outcome first = MakeDirectory("/a");
  const TxId first_txid = journal_.last();
  Outcome second = MakeDirectory("/b");
  journal_.listener().OnCommitted(first_txid);
  EXPECT_OK(Get(std::move(first)));
  EXPECT_TRUE(Waits(second));

  Outcome third = MakeDirectory("/c");
  journal_.Commit();
  EXPECT_OK(Get(std::move(third)));
  const auto root = Must(store_.latest().Require<proto::Inode>(EntryKey(InodeId())));
  EXPECT_EQ(root.directory().children(), 3);
}

TEST_F(Sequencing, CallsWaitForRecoveryButNotForever) {
  journal_.reachable = false;
  Outcome early = MakeDirectory("/early");
  clock_.Advance(11s);
  EXPECT_FAILS(Get(std::move(early)), Code::kRetryLater, "still starting: jn1 is down");

  Outcome later = MakeDirectory("/later");
  journal_.reachable = true;
  journal_.Elect();
  EXPECT_TRUE(Eventually([&] {
    journal_.Commit();
    return Stored("later");
  }));
  EXPECT_OK(Get(std::move(later)));
  EXPECT_FALSE(Stored("early"));
}

TEST_F(Sequencing, ALostQuorumIsNamedWithinTheTimeout) {
  journal_.Elect();
  Outcome in_flight = MakeDirectory("/in-flight");
  journal_.reachable = false;
  Outcome refused = MakeDirectory("/refused");
  clock_.Advance(21s);
  EXPECT_FAILS(Get(std::move(in_flight)), Code::kIo, "jn1 is down");
  EXPECT_FAILS(Get(std::move(refused)), Code::kRetryLater, "jn1 is down");

  journal_.Commit();
  EXPECT_TRUE(Stored("in-flight"));
  EXPECT_FALSE(Stored("refused"));
}

TEST_F(Sequencing, CommittedEditsOutlastAFailingStore) {
  journal_.Elect();
  store_.full = true;
  Outcome committed = MakeDirectory("/a");
  journal_.Commit();
  EXPECT_FAILS(Get(std::move(committed)), Code::kNoSpace, "disk is full");
  EXPECT_FAILS(Get(MakeDirectory("/b")), Code::kNoSpace, "disk is full");

  store_.full = false;
  EXPECT_TRUE(Eventually([&] { return Get(MakeDirectory("/a")).ok(); }));
  EXPECT_TRUE(Stored("a"));
}

TEST_F(Sequencing, TheOnlyNameNodeDropsItsPlansWhenDeposedAndServesAgain) {
  journal_.Elect();
  Outcome in_flight = MakeDirectory("/a");
  journal_.End();
  EXPECT_FAILS(Get(std::move(in_flight)), Code::kIo, "may yet take effect");
  EXPECT_EQ(standing_.role(), Role::kStarting);

  journal_.Elect();
  journal_.leased = false;
  EXPECT_EQ(standing_.role(), Role::kActive);
  EXPECT_FAILS(Get(MakeDirectory("/a/b")), Code::kNotFound, "/a");
}

TEST_F(Sequencing, AnEditFromANewerWeftIsNotReplayed) {
  proto::NamespaceEdit edit;
  edit.set_version(kNamespaceVersion + 1);
  ASSERT_OK(journal_.Append(edit.SerializeAsString()));
  const Result<void> replayed = journal_.DeliverRest();
  EXPECT_FAILS(replayed, Code::kUnsupported, "format version");
  journal_.End(journal::Ending::kFailed, replayed.error().message());
  EXPECT_FAILS(Get(MakeDirectory("/a")), Code::kIo, "could not recover its namespace");
}

TEST_F(Sequencing, ASubtreeCheckSeesPlannedRowsAndHoldsUpOnlyItsSubtree) {
  journal_.Elect();
  MakeDirectory("/top");
  MakeDirectory("/top/child");
  Names seen;
  Outcome inside;
  const auto inspect = [&](const Path& path, View& view) {
    const TxId before = journal_.last();
    inside = MakeDirectory("/top/inside");
    EXPECT_EQ(journal_.last(), before);
    MakeDirectory("/outside");
    EXPECT_EQ(journal_.last(), before.Next());
    return WalkBelow(view.rows(), path, [&](const Path& below) -> Result<void> {
      seen.push_back(below.Text());
      return {};
    });
  };
  Outcome checked = Submit([&](Edit& edit) -> Result<void> {
    ASSIGN_OR_RETURN(const Path path, Resolve(edit, "/top"));
    return edit.Check({.root = path.last().id(), .run = std::bind_front(inspect, path)});
  });

  EXPECT_EQ(seen, Names{"/top/child"});
  EXPECT_TRUE(Eventually([&] {
    journal_.Commit();
    return !Waits(inside);
  }));
  EXPECT_OK(Get(std::move(checked)));
  EXPECT_OK(Get(std::move(inside)));
}

}  // namespace
}  // namespace weft::namenode::test
