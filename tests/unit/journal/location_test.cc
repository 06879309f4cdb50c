#include "journal/location.h"

#include "support/results.h"

namespace weft::test {
namespace {

using journal::Location;

constexpr const char* kShared = "dfs.namenode.shared.edits.dir";
constexpr const char* kEdits = "dfs.namenode.edits.dir";

Result<Location> Locate(const std::map<std::string, std::string>& settings) {
  Config config;
  for (const auto& [key, value] : settings) Must(config.Set(key, value));
  return Location::From(config);
}

TEST(Location, ReadsAQuorumUri) {
  const Location location = Must(Locate({{kShared, "qjournal://a:1;b; [::1]:3/my-ns/"}}));
  EXPECT_THAT(location.journal_nodes,
              testing::ElementsAre(Address{"a", 1}, Address{"b", 8485}, Address{"::1", 3}));
  EXPECT_EQ(location.journal_id, "my-ns");
}

TEST(Location, PrefersAQuorumToADirectory) {
  EXPECT_EQ(Must(Locate({{kEdits, "/local,qjournal://a/id"}})).journal_id, "id");
  EXPECT_EQ(Must(Locate({{kEdits, "/local"}, {kShared, "qjournal://a/id"}})).journal_id, "id");
  EXPECT_EQ(Must(Locate({{"dfs.nameservices", "ns"},
                         {"dfs.namenode.shared.edits.dir.ns", "qjournal://a/id"}}))
                .journal_id,
            "id");
}

TEST(Location, IsOtherwiseEmbedded) {
  EXPECT_EQ(Must(Locate({{"dfs.namenode.name.dir", "/name"}})).directory, "/name/journal");
  EXPECT_EQ(Must(Locate({{"dfs.namenode.name.dir", "/name"}, {kEdits, "file:///edits"}})).directory,
            "/edits/journal");
}

TEST(Location, NeverQuietlyKeepsFewerCopiesThanAreListed) {
  EXPECT_FAILS(Locate({{kEdits, "/one,/two"}}), Code::kUnsupported, "lists 2 directories");
  EXPECT_THAT(Must(Locate({{kEdits, "/local,qjournal://a/id"}})).unused_directories,
              testing::ElementsAre("/local"));
}

TEST(Location, PrefersTheMostSpecificKey) {
  std::map<std::string, std::string> settings = {{"dfs.nameservices", "ns"},
                                                 {"dfs.ha.namenodes.ns", "nn"}};
  for (const std::string key :
       {"name.dir", "name.dir.ns", "name.dir.ns.nn", "edits.dir", "edits.dir.ns.nn"}) {
    settings["dfs.namenode." + key] = "/" + key;
    EXPECT_EQ(Must(Locate(settings)).directory, "/" + key + "/journal");
  }
}

TEST(Location, IsThatOfTheInternalNameservice) {
  EXPECT_EQ(Must(Locate({{"dfs.nameservices", "remote,ns"},
                         {"dfs.internal.nameservices", "ns"},
                         {"dfs.namenode.shared.edits.dir.ns", "qjournal://a/id"}}))
                .journal_id,
            "id");
}

TEST(Location, NamesWhatIsWrongWithAUri) {
  const std::map<std::string, std::string> cases = {
      {"file:///nfs/edits", "expected qjournal://"},
      {"qjournal://a", "one journal id"},
      {"qjournal://a/x/y", "one journal id"},
      {"qjournal://a/..", "no journal id"},
      {"qjournal:///id", "no JournalNode"},
      {"qjournal://a;a:8485/id", "a:8485 twice"},
      {"qjournal://a:port/id", kShared},
      {"qjournal://a/x,qjournal://b/y", "more than one"},
  };
  for (const auto& [uri, cause] : cases) {
    EXPECT_FAILS(Locate({{kShared, uri}}), Code::kInvalidArgument, cause) << uri;
  }
}

}  // namespace
}  // namespace weft::test
