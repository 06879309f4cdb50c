#include <csignal>

#include "cluster/client_write_fixture.h"

namespace weft::test {
namespace {

using testing::Contains;
using testing::Not;
using testing::SizeIs;

class ClientReplacement : public ClientWrite {
 protected:
  using ClientWrite::ClientWrite;

  /// For each place in the pipeline: `begin` opens a file, the node there is killed, and `go_on`
  /// uses the stream. The file must then be whole on the replacement alone.
  void KillAtEachPosition(const std::function<void(const std::string&)>& begin,
                          const std::function<Result<void>()>& go_on) {
    for (const int position : {0, 1, 2}) {
      const std::string path = fmt::format("/f{}", position);
      SCOPED_TRACE(path);
      begin(path);
      const MiniCluster::Names original = Writing();
      ASSERT_THAT(original, SizeIs(3));
      cluster.Kill({original[position]});
      ASSERT_OK(go_on());
      ASSERT_OK(out->Close());
      ExpectWholeWithout(original, path);
    }
  }

  void ExpectWholeWithout(const MiniCluster::Names& original, const std::string& path) {
    cluster.Kill(original);
    EXPECT_TRUE(HoldsWritten(path));
    Revive(original);
  }

  void BeginFlushed(const std::string& path, const CreateOptions& options = {}) {
    Begin(path, 0, options);
    Must(FlushUpTo(300'001));
  }

  /// Flushes a little more, and expects so many nodes to have it.
  Result<void> FlushTo(std::size_t nodes) {
    RETURN_IF_ERROR(FlushUpTo(written + 1000));
    EXPECT_THAT(Writing(), SizeIs(nodes));
    return {};
  }

  /// Begins a file as a client with these `replace-datanode-on-failure` settings.
  void BeginWith(const MiniCluster::Settings& replacement, int replication) {
    MiniCluster::Settings settings;
    for (const auto& [name, value] : replacement) {
      settings["dfs.client.block.write.replace-datanode-on-failure." + name] = value;
    }
    out = Must(
        cluster.Connect(settings).Create("/f", {.overwrite = true, .replication = replication}));
    written = 0;
    Must(FlushTo(replication));
  }
};

class ImpatientClientReplacement : public ClientReplacement {
 protected:
  ImpatientClientReplacement() : ClientReplacement({{"dfs.client.socket-timeout", "2s"}}) {}
};

TEST_F(ClientReplacement, WhileStreaming) {
  KillAtEachPosition([&](const std::string& path) { Begin(path, kMiB / 2); },
                     [&] { return WriteUpTo(kBlock - 1); });
}

TEST_F(ClientReplacement, AtAFlush) {
  KillAtEachPosition([&](const std::string& path) { BeginFlushed(path); },
                     [&] { return FlushTo(3); });
}

TEST_F(ClientReplacement, AtASyncWithNothingNew) {
  KillAtEachPosition([&](const std::string& path) { BeginFlushed(path); },
                     [&] { return out->Sync(); });
}

TEST_F(ClientReplacement, AtTheClose) {
  KillAtEachPosition([&](const std::string& path) { BeginFlushed(path); },
                     [&] { return out->Close(); });
}

TEST_F(ClientReplacement, AsAnAppendBegins) {
  KillAtEachPosition([&](const std::string& path) { BeginAppend(path, 300'001); },
                     [&] { return FlushTo(3); });
}

TEST_F(ClientReplacement, InTheFirstChunkOfAnAppend) {
  const auto begin = [&](const std::string& path) {
    BeginAppend(path, 100);
    Must(FlushUpTo(110));
  };
  KillAtEachPosition(begin, [&] { return FlushTo(3); });
}

TEST_F(ClientReplacement, WhenTheSourceOfTheCopyIsDeadToo) {
  for (const int survivor : {0, 1, 2}) {
    BeginFlushed("/f", {.overwrite = true});
    const MiniCluster::Names original = Writing();
    cluster.Kill({original[(survivor + 1) % 3], original[(survivor + 2) % 3]});
    ASSERT_OK(FlushTo(3));
    ExpectWholeWithout(original, "/f");
  }
}

TEST_F(ClientReplacement, ANodeThatDiesAsABlockBeginsIsLeftOut) {
  cluster.Signal("dn2", SIGSTOP);
  Begin("/f", 1000, {.replication = 5});
  ASSERT_OK(CloseDespite([&] { cluster.Kill({"dn2"}); }));
  EXPECT_TRUE(HoldsWritten("/f"));
}

TEST_F(ClientReplacement, AWriterOutlivesARollingRestartWithNoNodeToSpare) {
  BeginFlushed("/f", {.replication = 5});
  for (const std::string& node : Writing()) {
    cluster.Kill({node});
    ASSERT_OK(FlushTo(4));
    EXPECT_THAT(Writing(), Not(Contains(node)));
    Revive({node});
  }
  ASSERT_OK(Finish());
  EXPECT_TRUE(Holds("/f", data));
}

TEST_F(ClientReplacement, AWriterOutlivesARestartOfItsOnlyNode) {
  BeginFlushed("/f", {.replication = 1});
  for (int round = 0; round < 2; ++round) {
    cluster.Kill(Writing());
    Revive(Writing());
    ASSERT_OK(FlushTo(1));
  }
  ASSERT_OK(Finish());
  EXPECT_TRUE(Holds("/f", data));
}

TEST_F(ClientReplacement, HadoopsKeysCanRefuseToGoOn) {
  for (const MiniCluster::Settings& strict :
       {MiniCluster::Settings{{"best-effort", "false"}}, {{"min-replication", "5"}}}) {
    BeginWith(strict, 5);
    cluster.Kill({"dn0"});
    EXPECT_FAILS(FlushTo(5), Code::kIo, "has 4 of 5 DataNodes, and dfs.client.block.write.replace");
    EXPECT_GE(Must(fs().Open("/f"))->length(), 1000);
    Revive({"dn0"});
  }
}

TEST_F(ClientReplacement, HadoopsKeysCanTurnItOff) {
  BeginWith({{"policy", "never"}}, 3);
  cluster.Kill({Writing().at(0)});
  ASSERT_OK(FlushTo(2));
  EXPECT_TRUE(HoldsWritten("/f"));
}

TEST_F(ImpatientClientReplacement, AHungNodeIsReplacedAndItsPredecessorKept) {
  BeginFlushed("/f", {.replication = 2});
  const MiniCluster::Names original = Writing();
  cluster.Signal(original[1], SIGSTOP);
  ASSERT_OK(FlushTo(2));
  EXPECT_EQ(Writing().at(0), original[0]);
  ExpectWholeWithout(original, "/f");
}

}  // namespace
}  // namespace weft::test
