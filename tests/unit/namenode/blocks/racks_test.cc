#include "namenode/blocks/racks.h"

#include <filesystem>
#include <fstream>

#include "namenode/blocks/rack_script.h"
#include "support/eventually.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::namenode::test {
namespace {

using weft::test::Must;

class RackMapTest : public testing::Test {
 protected:
  Result<std::unique_ptr<RackMap>> WithTable(std::string_view text) {
    std::ofstream(dir_ / "table") << text;
    Must(
        config_.Set("net.topology.node.switch.mapping.impl", "org.apache.hadoop.net.TableMapping"));
    Must(config_.Set("net.topology.table.file.name", dir_ / "table"));
    return RackMap::From(config_);
  }

  std::string Script(std::string_view body) {
    std::string path = dir_ / "rack script; $x";
    std::ofstream(path) << "#!/bin/sh\n" << body << "\n";
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    Must(config_.Set("net.topology.script.file.name", path));
    return path;
  }

  Result<std::string> RunScript(std::string_view body,
                                std::chrono::milliseconds timeout = std::chrono::seconds(60)) {
    return RunRackScript(Script(body), "127.0.1.1", timeout);
  }

  weft::test::TempDir dir_;
  Config config_;
};

TEST_F(RackMapTest, TableMayComeFromWindows) {
  const auto racks =
      Must(WithTable("\xEF\xBB\xBF"
                     "127.0.1.1 /a\r\n\r\n# spare\r\n  host2\tb  # new\r\n"));
  EXPECT_EQ(Must(racks->RackOfDataNode("127.0.1.1", "host1")), "/a");
  EXPECT_EQ(Must(racks->RackOfDataNode("127.0.1.2", "host2")), "/b");
  EXPECT_EQ(Must(racks->RackOfDataNode("127.0.1.3", "host3")), "/default-rack");
  EXPECT_EQ(racks->RackOfClient("127.0.1.1"), "/a");
}

TEST_F(RackMapTest, SlashesMakeNoOtherRack) {
  const auto racks = Must(WithTable("host1 /dc//a/\nHOST1 dc/a\n::1 /b\n"));
  EXPECT_EQ(Must(racks->RackOfDataNode("127.0.1.1", "host1")), "/dc/a");
  EXPECT_EQ(racks->RackOfClient("::1"), "/b");
}

TEST_F(RackMapTest, ALineThatWouldQuietlyMisplaceItsHostIsRefused) {
  for (const char* line : {"host2, /a", "/a host2", "host2:9866 /a", "\"host2\" /a", "host1 /b"}) {
    EXPECT_FAILS(WithTable(fmt::format("host1 /a\n{}\n", line)), Code::kInvalidArgument,
                 "line 2 of");
  }
}

TEST_F(RackMapTest, BadSettingsAreNamed) {
  Must(config_.Set("net.topology.script.file.name", dir_ / "absent"));
  EXPECT_FAILS(RackMap::From(config_), Code::kNotFound, "net.topology.script.file.name");
  EXPECT_FAILS(WithTable("a /r\nb\n"), Code::kInvalidArgument, "line 2 of");
  Must(config_.Set("net.topology.node.switch.mapping.impl", "com.example.Mapping"));
  EXPECT_FAILS(RackMap::From(config_), Code::kInvalidArgument, "com.example.Mapping");
}

TEST_F(RackMapTest, ScriptIsAskedAboutNodesAndInTheBackgroundAboutClients) {
  Script(R"(printf '/rack-%s \r\n' "$1")");
  const auto racks = Must(RackMap::From(config_));
  EXPECT_EQ(Must(racks->RackOfDataNode("127.0.1.1", "host1")), "/rack-127.0.1.1");
  EXPECT_EQ(racks->RackOfClient("127.0.1.2"), "");
  EXPECT_TRUE(weft::test::Eventually(
      [&] { return racks->RackOfClient("127.0.1.2") == "/rack-127.0.1.2"; }));
}

TEST_F(RackMapTest, FailingScriptGivesTheDefaultRack) {
  EXPECT_FAILS(RunScript("true"), Code::kIo, "no rack");
  EXPECT_FAILS(RunScript("yes"), Code::kIo, "more than 4096 bytes");
  EXPECT_FAILS(RunScript("echo /a; exit 3"), Code::kIo, "exited with 3");
  EXPECT_EQ(Must(Must(RackMap::From(config_))->RackOfDataNode("127.0.1.1", "host1")),
            "/default-rack");
}

TEST_F(RackMapTest, FailingScriptMovesNoKnownNodeAndMayRefuseANewOne) {
  Script("exit 3");
  Must(config_.Set("dfs.namenode.reject-unresolved-dn-topology-mapping", "true"));
  const auto racks = Must(RackMap::From(config_));
  EXPECT_EQ(Must(racks->RackOfDataNode("127.0.1.1", "host1", "/a")), "/a");
  EXPECT_FAILS(racks->RackOfDataNode("127.0.1.1", "host1"), Code::kIo, "no rack for 127.0.1.1");
}

TEST_F(RackMapTest, HungScriptIsKilled) {
  const std::chrono::milliseconds timeout(50);
  EXPECT_FAILS(RunScript("sleep 600", timeout), Code::kTimeout, "in time");
  EXPECT_FAILS(RunScript("exec >&-; sleep 600", timeout), Code::kTimeout, "in time");
}

}  // namespace
}  // namespace weft::namenode::test
