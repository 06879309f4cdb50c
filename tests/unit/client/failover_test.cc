#include <netinet/in.h>
#include <sys/socket.h>

#include <future>

#include "client/settings.h"
#include "support/eventually.h"
#include "support/results.h"
#include "unit/client/fake_name_node.h"
#include "weft/batch.h"
#include "wire/socket.h"

namespace weft::client {
namespace {

using namespace std::chrono_literals;
using test::Eventually;
using test::Must;

/// Far below the 20 s and 120 s of the timeouts that must not be waited out.
constexpr Duration kPromptly = 10s;

class Failover : public testing::Test {
 protected:
  FileSystem Client(const Settings& settings = {}) const {
    return ConnectTo({first_.address(), second_.address(), third_.address()}, settings);
  }

  /// Starts a delete that the active takes and never answers.
  std::future<Result<void>> StrandDelete(const FileSystem& fs) {
    first_.FallSilent();
    auto call = std::async(std::launch::async, [fs] { return fs.Delete("/f"); });
    EXPECT_TRUE(Eventually([&] { return !first_.CallsOf("delete").empty(); }));
    return call;
  }

  FakeNameNode first_{hadoop::ACTIVE};
  FakeNameNode second_{hadoop::STANDBY};
  FakeNameNode third_{hadoop::STANDBY};
};

TEST_F(Failover, ARetriedCallKeepsItsIdsAndCountsItsTries) {
  auto call = StrandDelete(Client());
  first_.Stop();
  ASSERT_TRUE(Eventually([&] { return third_.CallsOf("delete").size() > 2; }));
  third_.role = hadoop::ACTIVE;
  EXPECT_OK(call.get());

  const wire::IpcCaller original = first_.CallsOf("delete").at(0);
  const wire::IpcCaller last = third_.CallsOf("delete").back();
  EXPECT_EQ(last.client_id, original.client_id);
  EXPECT_EQ(last.call_id, original.call_id);
  EXPECT_EQ(original.retry_count, 0);
  EXPECT_GE(last.retry_count, 8);
}

TEST_F(Failover, ASilentActiveIsLeftOnlyOnceAnotherIsActive) {
  second_.FallSilent();
  auto call = StrandDelete(Client());
  ASSERT_TRUE(Eventually([&] { return third_.CallsOf("getHAServiceState").size() > 2; }));
  EXPECT_TRUE(third_.CallsOf("delete").empty());
  third_.role = hadoop::ACTIVE;
  ASSERT_EQ(call.wait_for(kPromptly), std::future_status::ready);
  EXPECT_OK(call.get());
  EXPECT_TRUE(second_.CallsOf("delete").empty());
}

TEST_F(Failover, ANameNodeThatTakesNoConnectionsCostsNoTimeout) {
  // With its queue of connections full, a listener ignores further attempts.
  const Fd listener(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in name{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): as the socket API demands.
  auto* const generic = reinterpret_cast<sockaddr*>(&name);
  socklen_t size = sizeof name;
  ASSERT_EQ(bind(listener.get(), generic, size), 0);
  ASSERT_EQ(listen(listener.get(), 0), 0);
  ASSERT_EQ(getsockname(listener.get(), generic, &size), 0);
  const Address hole{"127.0.0.1", ntohs(name.sin_port)};
  const wire::Socket filler = Must(wire::Socket::Connect(hole, 60s));

  const Instant start = SystemClock().Now();
  EXPECT_OK(ConnectTo({hole, first_.address()}).Delete("/f"));
  EXPECT_LT(SystemClock().Now() - start, kPromptly);
}

TEST_F(Failover, NoCallIsSentAgainOnceTheRetryCacheMayHaveForgottenIt) {
  auto call = StrandDelete(Client({{"dfs.namenode.retrycache.expirytime.millis", "1"}}));
  ASSERT_TRUE(Eventually([&] { return !second_.CallsOf("getHAServiceState").empty(); }));
  second_.role = hadoop::ACTIVE;
  EXPECT_FAILS(call.get(), Code::kTimeout, "delete may or may not have taken effect");
  EXPECT_TRUE(second_.CallsOf("delete").empty());
}

TEST_F(Failover, SafeModeEndsACallUnlessItMayHaveRun) {
  const FileSystem fs = Client();
  auto call = StrandDelete(fs);
  second_.in_safe_mode = true;
  second_.role = hadoop::ACTIVE;
  EXPECT_TRUE(Eventually([&] { return second_.CallsOf("delete").size() > 1; }));
  EXPECT_FAILS(fs.Rename("/f", "/g"), Code::kSafeMode, "in safe mode");
  second_.in_safe_mode = false;
  EXPECT_OK(call.get());
  EXPECT_EQ(second_.CallsOf("delete").back().call_id, first_.CallsOf("delete").at(0).call_id);
}

TEST_F(Failover, WithNoActiveTheWindowEndsTheCall) {
  first_.role = hadoop::STANDBY;
  const FileSystem fs = Client({{"weft.client.namenode.retry-window", "20ms"}});
  EXPECT_FAILS(fs.Stat("/f"), Code::kStandby, "not the active");
  EXPECT_FAILS(fs.Rename("/f", "/g"), Code::kStandby, "may or may not");
}

TEST_F(Failover, AnOpenWriterRenewsAndClosesOnTheNewActive) {
  const auto out = Must(Client({{"weft.client.lease.renewal-interval", "5ms"}}).Create("/f"));
  first_.FallSilent();
  second_.role = hadoop::ACTIVE;
  EXPECT_TRUE(Eventually([&] { return second_.state_id > 0; }));
  EXPECT_OK(out->Close());
  EXPECT_EQ(second_.CallsOf("complete").size(), 1);
}

TEST_F(Failover, AWholeBatchMovesEvenIfItFillsTheSocket) {
  Batch batch(Client(), Batch::kMaxInFlight);
  first_.FallSilent();
  for (std::size_t i = 0; i < Batch::kMaxInFlight; ++i) batch.Delete("/" + std::string(7000, 'x'));
  third_.role = hadoop::ACTIVE;
  EXPECT_OK(batch.Wait());
  EXPECT_EQ(third_.state_id, Batch::kMaxInFlight);
}

TEST_F(Failover, EachNameNodesAdminStaysWithIt) {
  const std::vector<NameNodeAdmin> admins = Client().AdminOfEachNameNode();
  ASSERT_EQ(admins.size(), 3);
  EXPECT_EQ(admins[1].address, second_.address().ToString());
  EXPECT_FAILS(admins[1].admin.SafeMode(SafeModeAction::kGet), Code::kStandby, "not the active");
  EXPECT_EQ(second_.CallsOf("setSafeMode").size(), 1);
  EXPECT_TRUE(first_.CallsOf("setSafeMode").empty());
}

TEST(FailoverSettings, TheWindowIsAsLongAsHadoopsSleeps) {
  const Nameservice two{.name = "main", .name_nodes = {{}, {}}};
  Config config;
  EXPECT_EQ(Must(NameNodeSettings::From(config, two)).retry_window, 165s);
  Must(config.Set("dfs.client.failover.max.attempts", "3"));
  Must(config.Set("dfs.namenode.retrycache.expirytime.millis", "1h"));
  EXPECT_EQ(Must(NameNodeSettings::From(config, two)).retry_window, 3s);
  EXPECT_LT(Must(NameNodeSettings::From(config, two)).resend_limit, 10min);
}

class Observers : public Failover {
 protected:
  Observers() { third_.role = hadoop::OBSERVER; }

  FileSystem Reader(const std::string& msync_period = "-1") const {
    FileSystem fs = Client({{"dfs.client.failover.proxy.provider.main",
                             "org.apache.hadoop.hdfs.server.namenode.ha.ObserverReadProxyProvider"},
                            {"dfs.client.failover.observer.probe.retry.period", "0"},
                            {"dfs.client.failover.observer.auto-msync-period.main", msync_period}});
    EXPECT_TRUE(Eventually([&] { return fs.Stat("/f") && !ObserverReads().empty(); }));
    return fs;
  }

  std::vector<wire::IpcCaller> ObserverReads() const { return observer_.CallsOf("getFileInfo"); }

  FakeNameNode& observer_ = third_;
};

TEST_F(Observers, AreUsedOnlyWhenTheProxyProviderSaysSo) {
  EXPECT_OK(Client().Stat("/f"));
  EXPECT_TRUE(ObserverReads().empty());
}

TEST_F(Observers, AreToldOfThisClientsWritesAndOfWhatMsyncLearns) {
  first_.state_id = 40;
  const FileSystem fs = Reader();
  EXPECT_EQ(ObserverReads().back().state_id, 40);

  Must(fs.Mkdirs("/d"));
  first_.state_id = 50;
  Must(fs.Stat("/d"));
  EXPECT_EQ(ObserverReads().back().state_id, 41);
  EXPECT_EQ(first_.CallsOf("msync").size(), 1);

  Must(fs.Msync());
  Must(fs.Stat("/d"));
  EXPECT_EQ(ObserverReads().back().state_id, 50);
}

TEST_F(Observers, APeriodOfZeroMsyncsBeforeEveryRead) {
  const FileSystem fs = Reader("0");
  first_.state_id = 7;
  Must(fs.Stat("/f"));
  EXPECT_EQ(ObserverReads().back().state_id, 7);
}

TEST_F(Observers, WhatOneCannotAnswerGoesToTheActive) {
  const FileSystem fs = Reader();
  for (const Code refusal : {Code::kRetryOnActive, Code::kRetryLater, Code::kStandby}) {
    observer_.observer_refusal = refusal;
    const std::size_t before = first_.CallsOf("getFileInfo").size();
    EXPECT_OK(fs.Stat("/f"));
    EXPECT_EQ(first_.CallsOf("getFileInfo").size(), before + 1);
  }
}

TEST_F(Observers, TheActiveIsToldWhatOneHasShown) {
  const FileSystem fs = Reader();
  observer_.state_id = 90;
  Must(fs.Stat("/f"));
  observer_.observer_refusal = Code::kRetryLater;
  for (int read = 0; read < 2; ++read) {
    Must(fs.Stat("/f"));
    EXPECT_EQ(first_.CallsOf("getFileInfo").back().state_id, 90);
  }
}

TEST_F(Observers, ASilentOneIsLeft) {
  const FileSystem fs = Reader();
  observer_.FallSilent();
  const Instant start = SystemClock().Now();
  EXPECT_OK(fs.Stat("/f"));
  EXPECT_LT(SystemClock().Now() - start, kPromptly);
}

class Batches : public Failover {};

TEST_F(Batches, KeepTheirWindowFullAndGiveEachCallItsOwnAnswer) {
  constexpr std::size_t kWidth = 100;
  first_.FallSilent();
  std::size_t right = 0;
  auto run = std::async(std::launch::async, [&] {
    Batch batch(Client(), kWidth);
    for (std::size_t size = 1; size <= 1000; ++size) {
      batch.Stat("/" + std::string(size, 'x'), [&right, size](const Result<FileStatus>& status) {
        if (status && status->length == size + 1) ++right;
      });
    }
    return batch.Wait();
  });
  EXPECT_TRUE(Eventually([&] { return first_.CallsOf("getFileInfo").size() == kWidth; }));
  first_.Resume();
  EXPECT_OK(run.get());
  EXPECT_EQ(right, 1000);
}

TEST_F(Batches, MakeEveryCallThatAnOperationNeeds) {
  Batch batch(Client());
  std::vector<FileStatus> entries;
  batch.List("/d", [&](auto listed) { entries = Must(std::move(listed)); });
  batch.CreateEmpty("/f");
  batch.Mkdirs("/d");
  batch.Rename("/a", "/b");
  EXPECT_OK(batch.Wait());
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(entries[2].path, "/d/c");
  for (const char* method : {"create", "complete", "mkdirs", "rename2"}) {
    EXPECT_EQ(first_.CallsOf(method).size(), 1) << method;
  }
}

TEST_F(Batches, WaitReportsOnceAFailureThatNobodyHeard) {
  Batch batch(Client());
  batch.Stat("/missing", [](const auto& status) { EXPECT_FALSE(status); });
  EXPECT_OK(batch.Wait());
  batch.Delete("/");
  batch.Stat("/missing", {});
  EXPECT_FAILS(batch.Wait(), Code::kInvalidArgument, "the root");
  EXPECT_OK(batch.Wait());
}

TEST_F(Batches, DoneMayAddCallsButNotWait) {
  Batch batch(Client(), 2);
  batch.Mkdirs("/d", [&](const Result<void>& /*made*/) {
    for (int i = 0; i < 50; ++i) batch.Delete("/f");
    EXPECT_FAILS(batch.Wait(), Code::kInvalidArgument, "cannot call Wait");
  });
  EXPECT_OK(batch.Wait());
  EXPECT_EQ(first_.CallsOf("delete").size(), 50);
}

TEST_F(Batches, OneThatIsDroppedLeavesTheConnectionUsable) {
  const FileSystem fs = Client();
  Batch(fs).Stat("/f", [](const auto& /*status*/) { ADD_FAILURE(); });
  EXPECT_EQ(Must(fs.Stat("/other")).length, 6);
}

}  // namespace
}  // namespace weft::client
