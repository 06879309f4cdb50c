#include "daemon/webhdfs/parameters.h"
#include "support/results.h"

namespace weft::webhdfs {
namespace {

using test::Must;
using testing::ElementsAre;

Parameters ParametersOf(std::string_view rest) {
  return Parameters(Must(wire::HttpTarget::Parse(fmt::format("{}{}", kPrefix, rest))));
}

TEST(WebHdfsParameters, ThePathIsDecodedOnceAndKeepsItsPlus) {
  EXPECT_EQ(ParametersOf("").path(), "/");
  EXPECT_EQ(ParametersOf("/a+b%20%2541;c/é[\"]").path(), "/a+b %41;c/é[\"]");
}

TEST(WebHdfsParameters, APathToHandOnHasNothingToResolve) {
  for (const char* path : {"/", "/a/", "/..a/b..", "/.snapshot/s"}) {
    EXPECT_TRUE(ParametersOf(path).CheckPathIsPlain()) << path;
  }
  for (const char* path : {"/a/..", "/%2E%2E/a", "/./a", "/a//b", "/a:b"}) {
    EXPECT_FAILS(ParametersOf(path).CheckPathIsPlain(), Code::kInvalidPath, "Invalid path name");
  }
}

TEST(WebHdfsParameters, NamesHaveAnyCaseAndMayRepeat) {
  const Parameters given = ParametersOf("/?OP=open&startAfter=B&x=2&x=&x=1&owner=");
  EXPECT_EQ(given.op(), "OPEN");
  EXPECT_EQ(given.Text("startafter"), "B");
  EXPECT_THAT(given.All("x"), ElementsAre("2", "1"));
  EXPECT_FAILS(given.Required("owner"), Code::kPrecondition, "param owner for op: OPEN");
}

TEST(WebHdfsParameters, BadValuesAreRefusedByName) {
  for (const std::string_view query :
       {"permission=8", "permission=2000", "unmaskedpermission=-1", "overwrite=1", "replication=0",
        "replication=65537", "blocksize=9223372036854775808", "blocksize=1k", "createflag=x"}) {
    EXPECT_FAILS(Creation::From(ParametersOf(fmt::format("/?{}", query))), Code::kPrecondition,
                 fmt::format("\"{}\"", query.substr(0, query.find('='))));
  }
  EXPECT_FAILS(ByteRange::From(ParametersOf("/?offset=-1")), Code::kPrecondition, "offset");
}

TEST(WebHdfsParameters, ACreationHasHadoopsDefaults) {
  const Creation plain = Must(Creation::From(ParametersOf("/?replication=null")));
  EXPECT_EQ(plain.mode, 0644);
  EXPECT_EQ(plain.unmasked_mode, 0644);
  EXPECT_TRUE(plain.create_parents);
  EXPECT_FALSE(plain.overwrite || plain.must_exist || plain.replication || plain.block_bytes);
  const Creation flagged =
      Must(Creation::From(ParametersOf("/?createflag=overwrite,+should_replicate")));
  EXPECT_TRUE(flagged.overwrite && flagged.must_exist && flagged.replicate);
}

TEST(WebHdfsParameters, TheUserIsWhomDoasNames) {
  const auto who = [](std::string_view query) { return ParametersOf(query).Who("dr.who"); };
  EXPECT_EQ(Must(who("/")), (Identity{"dr.who", ""}));
  EXPECT_EQ(Must(who("/?user.name=ann&doas=ann")), (Identity{"ann", ""}));
  EXPECT_EQ(Must(who("/?user.name=hue&doAs=ann")), (Identity{"ann", "hue"}));
  EXPECT_FAILS(who("/?user.name=a%0Ab"), Code::kPrecondition, "user.name");
  EXPECT_FAILS(who("/?doas=" + std::string(257, 'a')), Code::kPrecondition, "256 bytes");
}

}  // namespace
}  // namespace weft::webhdfs
