// The decisions that need no running NameNode.
#include "namenode/ha/steward.h"
#include "support/results.h"

namespace weft::namenode::test {
namespace {

using weft::test::Must;

Config NameservicesOf(int name_nodes) {
  Config config;
  Must(config.Set("dfs.nameservices", "ns"));
  std::vector<std::string> ids;
  for (int i = 0; i < name_nodes; ++i) {
    ids.push_back(fmt::format("nn{}", i));
    Must(config.Set("dfs.namenode.rpc-address.ns." + ids.back(),
                    fmt::format("127.0.0.1:{}", 8000 + i)));
  }
  Must(config.Set("dfs.ha.namenodes.ns", fmt::format("{}", fmt::join(ids, ","))));
  Must(config.Set("dfs.ha.namenode.id", "nn1"));
  return config;
}

TEST(Ensembles, AreTwoToFiveNameNodesOnASharedJournal) {
  Config config = NameservicesOf(5);
  EXPECT_FAILS(Ensemble::Load(config), Code::kInvalidArgument, "shared.edits.dir to qjournal://");
  EXPECT_FAILS(Ensemble::Load(NameservicesOf(6)), Code::kUnsupported, "the most is 5");

  ASSERT_OK(config.Set("dfs.namenode.shared.edits.dir", "qjournal://127.0.0.1:8485/ns"));
  ASSERT_OK(config.Set("dfs.namenode.servicerpc-address.ns.nn1", "127.0.0.1:9001"));
  const Ensemble ensemble = Must(Ensemble::Load(config));
  EXPECT_EQ(ensemble.name, "nn1");
  EXPECT_EQ(ensemble.peers.size(), 4);
  EXPECT_EQ(ensemble.listen_addresses,
            (std::vector<Address>{{"127.0.0.1", 8001}, {"127.0.0.1", 9001}}));
  EXPECT_EQ(ensemble.StanceAtRest(false), journal::Stance::kCandidate);

  ASSERT_OK(config.Set("dfs.ha.automatic-failover.enabled.ns", "false"));
  EXPECT_EQ(Must(Ensemble::Load(config)).StanceAtRest(false), journal::Stance::kFollower);

  ASSERT_OK(config.Set("dfs.namenode.servicerpc-address.ns.nn1", "host:port"));
  EXPECT_FAILS(Ensemble::Load(config), Code::kInvalidArgument, "servicerpc-address.ns.nn1: ");
}

TEST(Purging, WaitsForAPeerThatFollowsAndOnlySoLongForOneThatIsAway) {
  const auto point = [](const Peer& peer, std::uint64_t retained) {
    return PurgePoint(TxId(1000), std::array{peer}, retained).value();
  };
  proto::HaState stuck;
  stuck.set_fault("the disk is full");
  EXPECT_EQ(PurgePoint(TxId(1000), {}, 100), TxId(1000));
  EXPECT_EQ(point({.state = proto::HaState(), .flushed = TxId(10)}, 100), 10);
  EXPECT_EQ(point({.state = proto::HaState(), .flushed = TxId(2000)}, 100), 1000);
  EXPECT_EQ(point({.state = stuck, .flushed = TxId(10)}, 100), 900);
  EXPECT_EQ(point({.flushed = TxId(10)}, 100), 900);
  EXPECT_EQ(point({.flushed = TxId(950)}, 100), 950);
  EXPECT_EQ(point({}, 5000), 0);
}

TEST(Successors, AreHealthyStandbysThatAreCloseBehind) {
  proto::HaState active;
  active.set_applied_txid(50'000);
  proto::HaState successor;
  successor.set_name("nn2");
  successor.set_role(proto::HaState::STANDBY);
  EXPECT_FAILS(CheckSuccessor(successor, active), Code::kIo, "nn2 cannot take over: it is 50000");
  successor.set_applied_txid(49'000);
  EXPECT_OK(CheckSuccessor(successor, active));

  successor.set_in_safe_mode(true);
  EXPECT_OK(CheckSuccessor(successor, active));
  active.set_live_data_nodes(1);
  EXPECT_FAILS(CheckSuccessor(successor, active), Code::kIo, "safe mode");
  active.set_in_safe_mode(true);
  EXPECT_OK(CheckSuccessor(successor, active));

  successor.set_role(proto::HaState::OBSERVER);
  EXPECT_FAILS(CheckSuccessor(successor, active), Code::kIo, "not a standby");
  successor.set_fault("jn1 is down");
  EXPECT_FAILS(CheckSuccessor(successor, active), Code::kIo, "jn1 is down");
}

}  // namespace
}  // namespace weft::namenode::test
