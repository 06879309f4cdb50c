#include "common/site.h"

#include <cstdlib>

#include "common/nameservice.h"
#include "support/results.h"

namespace weft {
namespace {

using test::Must;
using testing::ElementsAre;

Config ConfigOf(std::initializer_list<std::pair<std::string_view, std::string_view>> settings) {
  Config config;
  for (const auto& [key, value] : settings) Must(config.Set(key, value));
  return config;
}

TEST(Addresses, AreLoopbackUntilAuthenticationIsChosen) {
  EXPECT_EQ(Must(ListenAddress({}, "key", 9866)).ToString(), "127.0.0.1:9866");
  EXPECT_THAT(Must(LocalNameservice({})).Addresses(), ElementsAre(Address{"127.0.0.1", 8020}));
  const Config trusted = ConfigOf({{"hadoop.security.authentication", "simple"}});
  EXPECT_EQ(Must(ListenAddress(trusted, "key", 9866)).ToString(), "0.0.0.0:9866");
}

TEST(Addresses, AMalformedOneNamesItsKey) {
  for (const std::string_view text : {"host:port", "host:65536", ":1", "a b:1", "::1"}) {
    EXPECT_FAILS(ListenAddress(ConfigOf({{"key", text}}), "key", 1), Code::kInvalidArgument,
                 "key: ");
  }
  EXPECT_EQ(Must(Address::Parse("[::1]:5", 1)).ToString(), "[::1]:5");
  EXPECT_FAILS(FindNameservice(ConfigOf({{"fs.defaultFS", "file:///"}}), ""),
               Code::kInvalidArgument, "fs.defaultFS");
}

TEST(Addresses, ANameserviceStandsForItsNameNodes) {
  const Config config = ConfigOf({{"fs.defaultFS", "HDFS://prod/"},
                                  {"dfs.ha.namenodes.prod", "a, b"},
                                  {"dfs.namenode.rpc-address.prod.a", "one:1"},
                                  {"dfs.namenode.rpc-address.prod.b", "two"}});
  EXPECT_THAT(Must(FindNameservice(config, "")).Addresses(),
              ElementsAre(Address{"one", 1}, Address{"two", 8020}));
  EXPECT_THAT(Must(FindNameservice(config, "other:2")).Addresses(),
              ElementsAre(Address{"other", 2}));
  EXPECT_EQ(Must(FindNameservice(config, "prod:8020")).name_nodes.size(), 2);
  EXPECT_THAT(Must(FindNameservice(config, "other:8020")).Addresses(),
              ElementsAre(Address{"other", 8020}));
}

TEST(Addresses, ANameNodeKnowsItselfByItsIdOrItsAddress) {
  // The first is reserved for documentation, so no host has it.
  Config config = ConfigOf({{"dfs.nameservices", "prod"},
                            {"dfs.ha.namenodes.prod", "a,b"},
                            {"dfs.namenode.rpc-address.prod.a", "192.0.2.1:1"},
                            {"dfs.namenode.rpc-address.prod.b", "127.0.0.1:2"}});
  const auto which = [&] { return ThisNameNode(config, Must(LocalNameservice(config))); };
  EXPECT_EQ(Must(which()), 1);
  Must(config.Set("dfs.namenode.rpc-address.prod.a", "127.0.0.1:1"));
  EXPECT_FAILS(which(), Code::kInvalidArgument, "set dfs.ha.namenode.id");
  Must(config.Set("dfs.ha.namenode.id", "a"));
  EXPECT_EQ(Must(which()), 0);
  Must(config.Set("dfs.ha.namenode.id", "c"));
  EXPECT_FAILS(which(), Code::kInvalidArgument, "does not list");
  Must(config.Set("dfs.ha.namenodes.prod", "a,a"));
  EXPECT_FAILS(LocalNameservice(config), Code::kInvalidArgument, "names a twice");
}

TEST(Directories, AreTakenAsPathsOrUris) {
  const auto directories = Must(
      StorageDirectories(ConfigOf({{"key", "/a/, [ssd] file:///b%20c ,file:/d"}}), "key", "data"));
  ASSERT_EQ(directories.size(), 3);
  EXPECT_EQ(directories[0].path, "/a");
  EXPECT_EQ(directories[1].path, "/b c");
  EXPECT_EQ(directories[1].type, "SSD");
  EXPECT_EQ(directories[2].path, "/d");
  EXPECT_EQ(Must(StorageDirectories(ConfigOf({{"hadoop.tmp.dir", "/t"}}), "key", "data"))[0].path,
            "/t/dfs/data");
}

TEST(Directories, ByDefaultOutlastABoot) {
  setenv("HOME", "/home/ada", 1);
  EXPECT_EQ(Must(StorageDirectories({}, "key", "data"))[0].path,
            "/home/ada/.local/share/weft/dfs/data");
}

TEST(Directories, ThatMakeNoSenseAreRefused) {
  for (const std::string_view text :
       {"[TAPE]/a", "hdfs://host/a", "file://a/b", "/a,/a/", "file:/%z", "${misspelt}/a"}) {
    EXPECT_FAILS(StorageDirectories(ConfigOf({{"key", text}}), "key", "data"),
                 Code::kInvalidArgument, "key")
        << text;
  }
}

}  // namespace
}  // namespace weft
