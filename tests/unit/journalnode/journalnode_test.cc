#include "journalnode/journalnode.h"

#include <filesystem>

#include "journalnode/journals.h"
#include "unit/journalnode/journal_nodes.h"
#include "unit/quorum/batches.h"

namespace weft::test {
namespace {

TEST(JournalNode, RefusesIdsThatAreNotPlainNames) {
  const TestJournalNode node;
  const auto before = Must(LocalDisk().List(node.edits_directory()));
  for (const std::string& id :
       {std::string(), std::string(".."), std::string("../beside"), std::string("a/b"),
        std::string("a\nb"), std::string("a\0b", 3), std::string(256, 'a')}) {
    EXPECT_FAILS(node.Call(FormatRequest(), id), Code::kInvalidArgument, "no journal id");
  }
  EXPECT_FAILS(node.Call(StateRequest(), "absent"), Code::kNotFound, "not formatted");
  EXPECT_EQ(Must(LocalDisk().List(node.edits_directory())), before);
  EXPECT_FALSE(Must(LocalDisk().Exists(node.edits_directory() + "/../beside")));
}

TEST(JournalNode, AStreamOutlivesMalformedRequests) {
  const TestJournalNode node;
  const auto transport = journal::JournalNodeTransport();
  const auto link = transport->LinkTo(node.address().ToString());
  const auto call = [&](quorum::Request request) {
    request.set_version(quorum::kProtocolVersion);
    request.set_journal_id("ns");
    return journal::Call(*link, std::move(request), std::chrono::minutes(1));
  };
  ASSERT_OK(call(FormatRequest()));
  quorum::Request nameless = FormatRequest();
  nameless.mutable_format()->mutable_record()->clear_cluster_id();
  EXPECT_FAILS(call(nameless), Code::kInvalidArgument, "cluster id");
  EXPECT_FAILS(call({}), Code::kInvalidArgument, "belongs to cluster");
  EXPECT_FAILS(call(BareRequest()), Code::kInvalidArgument, "no known call");
  EXPECT_OK(call(StateRequest()));
}

TEST(JournalNode, KeepsASecondDaemonOutOfItsDirectory) {
  const TestJournalNode node;
  EXPECT_FAILS(journalnode::Start(node.config()), Code::kAlreadyExists, node.edits_directory());
}

TEST(JournalNode, PrefersTheDirectoryOfItsNameservice) {
  const TestJournalNode node;
  Config config = node.config();
  ASSERT_OK(config.Set("dfs.nameservices", "ns"));
  ASSERT_OK(config.Set("dfs.journalnode.edits.dir.ns", "/one,/two"));
  EXPECT_FAILS(journalnode::Start(config), Code::kInvalidArgument, "edits.dir.ns names several");
}

TEST(JournalNode, ListensOnTheBindHost) {
  TestJournalNode node;
  node.Stop();
  Config config = node.config();
  ASSERT_OK(config.Set("dfs.journalnode.rpc-address",
                       Address{"public.invalid", node.address().port}.ToString()));
  ASSERT_OK(config.Set("dfs.journalnode.rpc-bind-host", "127.0.0.1"));
  const std::unique_ptr<Daemon> daemon = Must(journalnode::Start(config));
  EXPECT_OK(node.Call(FormatRequest(), "ns"));
}

TEST(Journals, RefusesAnotherProtocolVersion) {
  const TempDir directory;
  journalnode::Journals journals(LocalDisk(), SystemClock(), directory.path(), 1);
  quorum::Request request = FormatRequest();
  request.set_journal_id("ns");
  request.set_version(quorum::kProtocolVersion + 1);
  EXPECT_FAILS(journals.Handle(request), Code::kUnsupported, "version 1, not 2");
}

TEST(Journals, KeepsABoundedNumber) {
  const TempDir directory;
  journalnode::Journals journals(LocalDisk(), SystemClock(), directory.path(), 4);
  const auto inspect = [&](const std::string& id) {
    quorum::Request request = quorum::NewRequest(id, kCluster);
    request.mutable_inspect();
    std::filesystem::create_directory(directory / id);
    return journals.Handle(request);
  };
  for (std::size_t i = 0; i < 4; ++i) ASSERT_OK(inspect(std::to_string(i)));
  EXPECT_FAILS(inspect("more"), Code::kInvalidArgument, "already keeps 4 journals");
  EXPECT_OK(inspect("0"));
}

}  // namespace
}  // namespace weft::test
