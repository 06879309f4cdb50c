// NameNodes and JournalNodes in this process, talking over loopback.
#include <filesystem>
#include <future>

#include "common/host.h"
#include "hadoop/ha_service.pb.h"
#include "hadoop/save_namespace.pb.h"
#include "journalnode/journalnode.h"
#include "namenode/checkpoint/restore.h"
#include "namenode/format.h"
#include "namenode/namenode.h"
#include "support/eventually.h"
#include "support/held_port.h"
#include "support/results.h"
#include "support/temp_dir.h"
#include "weft/ha.pb.h"
#include "wire/ha_protocols.h"
#include "wire/ipc.h"
#include "wire/ipc_client.h"

namespace weft::namenode::test {
namespace {

using google::protobuf::MessageLite;
using proto::HaState;
using weft::test::Eventually;
using weft::test::HeldPort;
using weft::test::Must;

/// nn0 is formatted; nn1 and nn2 start out blank. The one JournalNode is a quorum by itself.
class Ensembled : public testing::Test {
 protected:
  static constexpr int kNameNodes = 3;

  void SetUp() override {
    Must(config_.Set("dfs.nameservices", "ns"));
    Must(config_.Set("dfs.ha.namenodes.ns", "nn0,nn1,nn2"));
    Must(config_.Set("dfs.namenode.http-address", "127.0.0.1:0"));
    for (int i = 0; i < kNameNodes; ++i) {
      Must(config_.Set("dfs.namenode.rpc-address.ns." + Id(i), At(i).ToString()));
      Must(config_.Set("dfs.namenode.name.dir.ns." + Id(i), dir_ / Id(i)));
    }
    const std::string journal = journal_port_.address().ToString();
    Must(config_.Set("dfs.namenode.shared.edits.dir", "qjournal://" + journal + "/ns"));
    Must(config_.Set("dfs.journalnode.rpc-address", journal));
    Must(config_.Set("dfs.journalnode.http-address", "127.0.0.1:0"));
    Must(config_.Set("dfs.journalnode.edits.dir", dir_ / "journal"));
    Must(config_.Set("hadoop.user.group.static.mapping.overrides", "eve="));
    journal_node_ = Must(journalnode::Start(config_));
    Must(Format(ConfigOf(0)));
  }

  static std::string Id(int node) { return fmt::format("nn{}", node); }
  const Address& At(int node) const { return ports_.at(node).address(); }
  Config ConfigOf(int node) const {
    Config config = config_;
    Must(config.Set("dfs.ha.namenode.id", Id(node)));
    return config;
  }

  void Launch(int node) {
    const Config config = ConfigOf(node);
    nodes_.at(node) = Must(Start(config, [config] { return Result<Config>(config); }));
  }
  void LaunchAs(int node, HaState::Role role) {
    Launch(node);
    ASSERT_TRUE(Reaches(node, role));
  }
  void LaunchAll() {
    LaunchAs(0, HaState::ACTIVE);
    LaunchAs(1, HaState::STANDBY);
    LaunchAs(2, HaState::STANDBY);
  }

  template <typename Response = hadoop::Empty>
  Result<Response> Call(const Address& server, std::string_view protocol, std::string_view method,
                        const MessageLite& request) const {
    wire::IpcClient client({.server = server, .protocol = std::string(protocol), .user = user_});
    Response response;
    RETURN_IF_ERROR(client.Call(method, request, response));
    return response;
  }

  template <typename Response>
  Result<Response> AskWeft(int node, std::string_view method) const {
    proto::HaRequest request;
    request.set_version(proto::HA_VERSION_CURRENT);
    return Call<Response>(At(node), wire::kWeftHaProtocol, method, request);
  }
  HaState StateOf(int node) const { return Must(AskWeft<HaState>(node, "getState")); }
  bool Reaches(int node, HaState::Role role) const {
    return Eventually([&] {
      const HaState state = StateOf(node);
      return state.role() == role && state.fault().empty();
    });
  }
  bool AgreesWith(int node, int other) const {
    return Eventually([&] {
      const auto first = AskWeft<proto::NamespaceDigest>(node, "getDigest");
      const auto second = AskWeft<proto::NamespaceDigest>(other, "getDigest");
      return first && second && first->SerializeAsString() == second->SerializeAsString();
    });
  }

  Result<hadoop::Empty> Transition(int node, const std::string& role) const {
    hadoop::HaTransitionRequest request;
    request.mutable_origin()->set_source(hadoop::HaTransitionRequest::BY_USER);
    return Call(At(node), wire::kHaServiceProtocol, "transitionTo" + role, request);
  }
  Result<hadoop::Empty> HandOver(int node, const std::string& successor) const {
    proto::HandOverRequest request;
    request.mutable_request()->set_version(proto::HA_VERSION_CURRENT);
    request.set_successor(successor);
    return Call(At(node), wire::kWeftHaProtocol, "handOver", request);
  }
  Result<hadoop::Empty> MakeDirectory(int node, const std::string& path) const {
    hadoop::MkdirsRequest request;
    request.set_src(path);
    request.mutable_masked()->set_perm(0755);
    request.set_create_parent(false);
    return Call(At(node), wire::kClientProtocol, "mkdirs", request);
  }

  weft::test::TempDir dir_;
  Config config_;
  std::string user_ = HadoopUserName();
  HeldPort journal_port_;
  std::array<HeldPort, kNameNodes> ports_;
  std::unique_ptr<Daemon> journal_node_;
  std::array<std::unique_ptr<Daemon>, kNameNodes> nodes_;
};

TEST_F(Ensembled, ABlankNameNodeCopiesThenFollowsThenTakesOver) {
  Launch(1);
  EXPECT_EQ(StateOf(1).role(), HaState::STARTING);
  LaunchAs(0, HaState::ACTIVE);
  ASSERT_TRUE(Reaches(1, HaState::STANDBY));
  ASSERT_OK(MakeDirectory(0, "/a"));
  EXPECT_FAILS(MakeDirectory(1, "/b"), Code::kStandby, "state standby");
  EXPECT_TRUE(AgreesWith(0, 1));

  nodes_[0].reset();
  EXPECT_OK(MakeDirectory(1, "/a/b"));
  LaunchAs(0, HaState::STANDBY);
  EXPECT_TRUE(AgreesWith(0, 1));
}

TEST_F(Ensembled, TheRoleGoesRoundToWhoeverIsNamed) {
  LaunchAll();
  std::string path;
  int former = 0;
  for (const int next : {2, 1, 0, 2}) {
    ASSERT_OK(Transition(next, "Active"));
    EXPECT_EQ(StateOf(next).role(), HaState::ACTIVE);
    EXPECT_OK(MakeDirectory(next, path += "/d"));
    EXPECT_FAILS(MakeDirectory(std::exchange(former, next), "/x"), Code::kStandby, "standby");
  }
  EXPECT_OK(Transition(2, "Active"));
  EXPECT_TRUE(AgreesWith(0, 2) && AgreesWith(1, 2));
}

TEST_F(Ensembled, AnActiveGivesNothingUpWithoutAFitSuccessor) {
  LaunchAs(0, HaState::ACTIVE);
  ASSERT_OK(config_.Set("dfs.namenode.observer.enabled", "true"));
  LaunchAs(1, HaState::OBSERVER);
  const std::uint64_t epoch = StateOf(0).epoch();
  EXPECT_FAILS(Transition(0, "Standby"), Code::kIo, "nn1 cannot take over: it is not a standby");
  EXPECT_FAILS(Transition(0, "Observer"), Code::kIo, "from 'active' to 'observer'");
  EXPECT_FAILS(Transition(1, "Active"), Code::kIo, "from 'observer' to 'active'");
  EXPECT_FAILS(HandOver(0, "nn2"), Code::kIo, "nn2 cannot take over");
  EXPECT_FAILS(HandOver(0, "nn9"), Code::kInvalidArgument, "not one of nn0's peers");
  EXPECT_FAILS(HandOver(1, "nn0"), Code::kStandby, "not the active");
  EXPECT_OK(MakeDirectory(0, "/a"));
  EXPECT_EQ(StateOf(0).epoch(), epoch);

  ASSERT_OK(Transition(1, "Standby"));
  ASSERT_OK(Transition(0, "Standby"));
  EXPECT_EQ(StateOf(1).role(), HaState::ACTIVE);
  ASSERT_OK(Transition(0, "Observer"));
  EXPECT_FAILS(MakeDirectory(0, "/b"), Code::kRetryOnActive, "state observer");
}

TEST_F(Ensembled, WithAutomaticFailoverOffOnlyAnOperatorElects) {
  ASSERT_OK(config_.Set("dfs.ha.automatic-failover.enabled", "false"));
  LaunchAs(0, HaState::STANDBY);
  LaunchAs(1, HaState::STANDBY);
  ASSERT_OK(Transition(1, "Active"));
  const std::uint64_t epoch = StateOf(1).epoch();
  ASSERT_OK(MakeDirectory(1, "/a"));

  ASSERT_OK(Transition(1, "Standby"));
  EXPECT_TRUE(AgreesWith(0, 1));
  EXPECT_EQ(StateOf(0).role(), HaState::STANDBY);
  EXPECT_EQ(StateOf(1).role(), HaState::STANDBY);
  ASSERT_OK(Transition(0, "Active"));
  EXPECT_GT(StateOf(0).epoch(), epoch);
  EXPECT_OK(MakeDirectory(0, "/a/b"));
}

TEST_F(Ensembled, WithoutAQuorumNameNodesWaitAndThenResume) {
  LaunchAs(0, HaState::ACTIVE);
  journal_node_.reset();
  ASSERT_TRUE(Eventually([&] { return StateOf(0).role() == HaState::STANDBY; }));
  EXPECT_TRUE(Eventually(
      [&] { return !Call(At(0), wire::kHaServiceProtocol, "monitorHealth", hadoop::Empty()); }));

  auto parked = std::async(std::launch::async, [&] { return MakeDirectory(0, "/a"); });
  journal_node_ = Must(journalnode::Start(config_));
  EXPECT_OK(parked.get());
}

TEST_F(Ensembled, AnActiveWhoseStoreFailsMakesWayAndLosesNothing) {
  LaunchAs(0, HaState::ACTIVE);
  LaunchAs(1, HaState::STANDBY);
  ASSERT_OK(MakeDirectory(0, "/a"));
  std::filesystem::rename(dir_ / "nn0/namespace", dir_ / "away");
  ASSERT_FALSE(Call(At(0), wire::kClientProtocol, "saveNamespace", hadoop::SaveNamespaceRequest()));

  EXPECT_FAILS(MakeDirectory(0, "/a/b"), Code::kStandby, "may yet take effect");
  ASSERT_TRUE(Reaches(1, HaState::ACTIVE));
  EXPECT_OK(MakeDirectory(1, "/a/b/c"));
  EXPECT_TRUE(Eventually([&] { return !StateOf(0).fault().empty(); }));

  nodes_[0].reset();
  std::filesystem::rename(dir_ / "away", dir_ / "nn0/namespace");
  LaunchAs(0, HaState::STANDBY);
  EXPECT_TRUE(AgreesWith(0, 1));
}

TEST_F(Ensembled, ANameNodeFromBeforeAFormatWithTheSameClusterIdIsRefused) {
  LaunchAs(0, HaState::ACTIVE);
  LaunchAs(1, HaState::STANDBY);
  const HaState old = StateOf(1);
  nodes_ = {};
  ASSERT_OK(Format(ConfigOf(0), old.cluster_id(), /*force=*/true));
  LaunchAs(0, HaState::ACTIVE);
  ASSERT_OK(MakeDirectory(0, "/new"));

  Launch(1);
  EXPECT_TRUE(Eventually(
      [&] { return StateOf(1).fault().find("belongs to cluster") != std::string::npos; }));
  EXPECT_EQ(StateOf(1).applied_txid(), old.applied_txid());
}

TEST_F(Ensembled, ForceDoesNotEraseAJournalThatANameNodeOutOfSightIsWriting) {
  LaunchAs(0, HaState::ACTIVE);
  LaunchAs(1, HaState::STANDBY);
  nodes_[1].reset();
  const HeldPort silent;
  Config cut_off = ConfigOf(1);
  ASSERT_OK(cut_off.Set("dfs.namenode.rpc-address.ns.nn0", silent.address().ToString()));
  ASSERT_OK(cut_off.Set("dfs.qjournal.start-segment.timeout.ms", "2000"));
  EXPECT_FAILS(InitializeSharedEdits(cut_off, /*force=*/true), Code::kStandby, "stop it first");
  EXPECT_OK(MakeDirectory(0, "/a"));
}

TEST_F(Ensembled, ClientsSeeNoErrorButStandbyWhileTheRoleMoves) {
  LaunchAll();
  std::atomic<int> made = 0;
  const std::jthread client([&](const std::stop_token& stop) {
    // Each needs the one before it, so a lost one shows.
    std::string path = "/0";
    for (int node = 0; !stop.stop_requested();) {
      const auto outcome = MakeDirectory(node, path);
      if (outcome) {
        path += "/d";
        if (++made % 100 == 0) path = fmt::format("/{}", made.load());
        continue;
      }
      ASSERT_TRUE(weft::test::FailsWith(outcome, Code::kStandby, ""));
      node = (node + 1) % kNameNodes;
    }
  });
  for (const int next : {1, 2, 0, 2, 1}) {
    const int before = made;
    ASSERT_OK(Transition(next, "Active"));
    ASSERT_TRUE(Eventually([&] { return made > before + 20; }));
  }
}

TEST_F(Ensembled, OnlyASuperuserOfThisClusterIsObeyed) {
  const HeldPort service;
  ASSERT_OK(config_.Set("dfs.namenode.servicerpc-address.ns.nn0", service.address().ToString()));
  LaunchAs(0, HaState::ACTIVE);
  const auto members = Must(AskWeft<proto::JournalNodeList>(0, "listJournalNodes"));
  ASSERT_EQ(members.members_size(), 1);
  EXPECT_EQ(members.members(0).address(), journal_port_.address().ToString());

  proto::HaRequest request;
  EXPECT_FAILS(Call(At(0), wire::kWeftHaProtocol, "getState", request), Code::kUnsupported,
               "version 0");
  request.set_version(proto::HA_VERSION_CURRENT);
  request.set_cluster_id("CID-other");
  EXPECT_FAILS(Call(At(0), wire::kWeftHaProtocol, "getState", request), Code::kInvalidArgument,
               "the caller to CID-other");

  user_ = "eve";
  const auto status = Must(Call<hadoop::ServiceStatus>(service.address(), wire::kHaServiceProtocol,
                                                       "getServiceStatus", hadoop::Empty()));
  EXPECT_EQ(status.state(), hadoop::ACTIVE);
  EXPECT_TRUE(status.ready_to_become_active());
  for (const auto& refused :
       {Transition(0, "Standby"), HandOver(0, "nn1"), AskWeft<hadoop::Empty>(0, "getDigest"),
        AskWeft<hadoop::Empty>(0, "listJournalNodes"),
        Call(At(0), wire::kHaServiceProtocol, "monitorHealth", hadoop::Empty())}) {
    EXPECT_FAILS(refused, Code::kPermissionDenied, "Superuser privilege is required");
  }
}

}  // namespace
}  // namespace weft::namenode::test
