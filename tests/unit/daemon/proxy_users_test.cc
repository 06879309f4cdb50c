#include "daemon/proxy_users.h"

#include "hadoop/hdfs.pb.h"
#include "support/results.h"
#include "wire/ipc_client.h"

namespace weft {
namespace {

using test::Must;

class Proxies : public testing::Test {
 protected:
  Proxies() {
    Must(config_.Set("hadoop.user.group.static.mapping.overrides", "ann=staff,ops;bob=;oozie=ops"));
    proxies_.emplace(config_, Must(Groups::Open(config_, SystemClock())));
  }

  void Let(const std::string& users, const std::string& groups, const std::string& hosts) {
    Must(config_.Set("hadoop.proxyuser.oozie.users", users));
    Must(config_.Set("hadoop.proxyuser.oozie.groups", groups));
    Must(config_.Set("hadoop.proxyuser.oozie.hosts", hosts));
    proxies_->Reload(config_);
  }

  Result<void> ActAs(const std::string& user, const std::string& ip = "10.1.2.3") {
    return proxies_->Authorize("oozie", user, ip);
  }

  Config config_;
  std::optional<ProxyUsers> proxies_;
};

TEST_F(Proxies, TheOneActedForMustBeListedOrInAListedGroup) {
  EXPECT_FAILS(ActAs("ann"), Code::kNotAuthorized, "User: oozie is not allowed to impersonate ann");
  Let("bob", "", "*");
  EXPECT_OK(ActAs("bob"));
  EXPECT_FALSE(ActAs("ann"));
  EXPECT_FALSE(proxies_->Authorize("ann", "bob", "10.1.2.3"));
  Let("", "x, ops", "*");
  EXPECT_OK(ActAs("ann"));
  EXPECT_FALSE(ActAs("bob"));
  Let("", "*", "*");
  EXPECT_OK(ActAs("bob"));
  Let("ann,*", "", "*");
  EXPECT_FALSE(ActAs("bob"));
}

TEST_F(Proxies, TheCallMustComeFromAListedHostOrRange) {
  Let("*", "", "");
  EXPECT_FAILS(ActAs("ann"), Code::kNotAuthorized, "super-user: oozie from IP /10.1.2.3");
  Let("*", "", "10.1.2.77/24, 192.168.0.1, localhost, fd00::/8");
  for (const char* ip :
       {"10.1.2.0", "10.1.2.255", "::ffff:10.1.2.3", "192.168.0.1", "127.0.0.1", "fd12::1"}) {
    EXPECT_OK(ActAs("ann", ip)) << ip;
  }
  for (const char* ip : {"10.1.3.0", "10.1.1.255", "192.168.0.10", "fe00::1", "", "localhost"}) {
    EXPECT_FALSE(ActAs("ann", ip)) << ip;
  }
  Let("*", "", "0.0.0.0/0");
  EXPECT_OK(ActAs("ann"));
  EXPECT_FALSE(ActAs("ann", "fd12::1"));
}

TEST_F(Proxies, AMalformedRangeAdmitsNobodyAndIsNamed) {
  for (const char* range : {"10.1.2.3/33", "10.1.2.3/", "10.1/16", "10.1.2.3/-1"}) {
    Let("*", "", fmt::format("10.1.2.3,{}", range));
    EXPECT_FAILS(ActAs("ann"), Code::kNotAuthorized, fmt::format("oozie.hosts holds '{}'", range));
  }
}

TEST_F(Proxies, AServerAsksBeforeEachCallSoAReloadReachesOpenConnections) {
  std::atomic<int> served = 0;
  wire::IpcProtocol protocol(wire::kClientProtocol);
  protocol.Serve<hadoop::Empty, hadoop::PathRequest>(
      "who", [&](const wire::IpcCaller& caller, const hadoop::Empty& /*request*/) {
        ++served;
        hadoop::PathRequest response;
        response.set_src(caller.user + " via " + caller.real_user);
        return response;
      });
  const auto server = Must(wire::IpcServer::Start(
      {.address = {"127.0.0.1", 0}, .authorize_proxy = proxies_->AsCheck()}, {protocol}));
  wire::IpcClient client({.server = {"127.0.0.1", server->port()},
                          .protocol = std::string(wire::kClientProtocol),
                          .user = "ann",
                          .real_user = "oozie"});
  hadoop::PathRequest who;
  Let("ann", "", "127.0.0.0/8");
  ASSERT_OK(client.Call("who", hadoop::Empty(), who));
  EXPECT_EQ(who.src(), "ann via oozie");

  Let("bob", "", "127.0.0.0/8");
  EXPECT_FAILS(client.Call("who", hadoop::Empty(), who), Code::kNotAuthorized, "impersonate ann");
  EXPECT_EQ(served, 1);
}

class GroupCache : public testing::Test {
 protected:
  int LookupsFor(std::initializer_list<std::string> users) {
    lookups_ = 0;
    for (const std::string& user : users) groups_->Of(user);
    return lookups_;
  }

  ManualClock clock_;
  int lookups_ = 0;
  std::shared_ptr<Groups> groups_ =
      Must(Groups::Open(Config(), clock_, [this](const std::string& user) {
        ++lookups_;
        return std::vector<std::string>(user == "stranger" ? 0 : 1, "staff");
      }));
};

TEST_F(GroupCache, AnAnswerIsKeptForItsTimeOrUntilARefresh) {
  EXPECT_EQ(LookupsFor({"ann", "stranger", "ann", "stranger"}), 2);
  clock_.Advance(std::chrono::seconds(30));
  EXPECT_EQ(LookupsFor({"ann"}), 0);
  EXPECT_EQ(LookupsFor({"stranger"}), 1);
  clock_.Advance(std::chrono::seconds(270));
  EXPECT_EQ(LookupsFor({"ann", "ann"}), 1);
  groups_->Forget();
  EXPECT_EQ(LookupsFor({"ann"}), 1);
}

TEST_F(GroupCache, ThoseWhoCameOnceDoNotCrowdOutThoseWhoStay) {
  for (int i = 0; i < 10'000; ++i) groups_->Of(std::to_string(i));
  EXPECT_EQ(LookupsFor({"ann", "bob", "ann", "bob"}), 2);
  EXPECT_EQ(LookupsFor({"0"}), 1);
}

TEST(GroupMapping, OverridesWinAndTheNullMappingGivesNoOthers) {
  Config config;
  EXPECT_THAT(Must(Groups::Open(config, SystemClock()))->Of("root"), testing::Contains("root"));
  Must(config.Set("hadoop.user.group.static.mapping.overrides", "ann=staff"));
  Must(config.Set("hadoop.security.group.mapping", "org.apache.hadoop.security.NullGroupsMapping"));
  const auto groups = Must(Groups::Open(config, SystemClock()));
  EXPECT_THAT(groups->Of("root"), testing::IsEmpty());
  EXPECT_THAT(groups->Of("ann"), testing::ElementsAre("staff"));
}

}  // namespace
}  // namespace weft
