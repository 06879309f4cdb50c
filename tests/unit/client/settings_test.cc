#include "client/settings.h"

#include "client/path.h"
#include "support/results.h"
#include "weft/file_system.h"

namespace weft::client {
namespace {

TEST(Settings, AUmaskIsOctalOrSymbolic) {
  EXPECT_EQ(*ParseUmask("022"), 022);
  EXPECT_EQ(*ParseUmask("0077"), 077);
  EXPECT_EQ(*ParseUmask("u=rwx,g=rx,o="), 027);
  EXPECT_EQ(*ParseUmask("a=rwx,go-w"), 022);
  for (const char* bad : {"", "088", "7777", "u=rwz", "x=r", "-1"}) {
    EXPECT_FAILS(ParseUmask(bad), Code::kInvalidArgument, "fs.permissions.umask-mode");
  }
}

TEST(Settings, ABadValueIsRefusedByItsKey) {
  const std::map<std::string, std::string> cases = {
      {"dfs.client.block.write.replace-datanode-on-failure.policy", "SOMETIMES"},
      {"dfs.checksum.type", "MD5"},
      {"dfs.checksum.combine.mode", "SHA"},
      {"dfs.bytes-per-checksum", "0"},
      {"dfs.replication", "0"},
      {"dfs.blocksize", "large"},
      {"weft.client.read.slow-threshold", "0"},
      {"dfs.client.socket-timeout", "soon"}};
  for (const auto& [key, value] : cases) {
    Config config;
    ASSERT_OK(config.Set(key, value));
    EXPECT_FAILS(FileSystem::Connect(config), Code::kInvalidArgument, key);
  }
}

ReplacementSettings ReplacementWith(std::string_view name, std::string_view value) {
  Config config;
  test::Must(config.Set(fmt::format("{}.{}", ReplacementSettings::kKeyPrefix, name), value));
  return test::Must(ReplacementSettings::From(config));
}

TEST(Settings, ALostNodeIsReplacedWheneverThatCanBeDone) {
  const ReplacementSettings usual = test::Must(ReplacementSettings::From(Config()));
  EXPECT_TRUE(usual.WantsAnother(1, 2, /*promised=*/false));
  EXPECT_FALSE(usual.WantsAnother(2, 2, /*promised=*/true));
  EXPECT_TRUE(usual.MakesDoWith(1));
}

TEST(Settings, ReplacementKeysMeanWhatTheyDoInHadoop) {
  const ReplacementSettings hadoops = ReplacementWith("policy", "default");
  EXPECT_TRUE(hadoops.WantsAnother(2, 3, /*promised=*/true));
  EXPECT_TRUE(hadoops.WantsAnother(1, 3, /*promised=*/false));
  EXPECT_FALSE(hadoops.WantsAnother(2, 3, /*promised=*/false));
  EXPECT_FALSE(hadoops.WantsAnother(1, 2, /*promised=*/true));
  EXPECT_FALSE(ReplacementWith("enable", "false").WantsAnother(1, 3, /*promised=*/true));
  EXPECT_FALSE(ReplacementWith("best-effort", "false").MakesDoWith(2));
  EXPECT_TRUE(ReplacementWith("min-replication", "2").MakesDoWith(2));
  EXPECT_FALSE(ReplacementWith("min-replication", "2").MakesDoWith(1));
}

TEST(Settings, TheUriAndUserComeFromTheOptionsOrTheConfiguration) {
  Config config;
  ASSERT_OK(config.Set("fs.defaultFS", "hdfs://localhost:1234/"));
  EXPECT_EQ(FileSystem::Connect(config)->uri(), "hdfs://localhost:1234");
  ASSERT_OK_AND_ASSIGN(const FileSystem fs,
                       FileSystem::Connect(config, {.uri = "hdfs://127.0.0.1:9/x", .user = "ann"}));
  EXPECT_EQ(fs.uri(), "hdfs://127.0.0.1:9");
  EXPECT_EQ(*fs.Resolve("notes"), "/user/ann/notes");
  EXPECT_FAILS(FileSystem::Connect(config, {.uri = "s3a://bucket"}), Code::kInvalidArgument, "s3a");
}

TEST(Path, IsMadeAbsoluteAndPlain) {
  EXPECT_EQ(*ResolvePath("/home", "a//b/./c/../d/"), "/home/a/b/d");
  EXPECT_EQ(*ResolvePath("/home", "/a b/%20*"), "/a b/%20*");
  EXPECT_EQ(*ResolvePath("/home", ".."), "/");
  EXPECT_FAILS(ResolvePath("/home", "/.."), Code::kInvalidPath, "above the root");
  EXPECT_FAILS(ResolvePath("/home", ""), Code::kInvalidPath, "empty");
}

}  // namespace
}  // namespace weft::client
