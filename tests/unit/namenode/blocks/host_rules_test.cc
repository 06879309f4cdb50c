#include "namenode/blocks/admin/host_rules.h"

#include <fstream>

#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::namenode::test {
namespace {

using weft::test::Must;

class HostRulesTest : public testing::Test {
 protected:
  void Write(const std::string& key, std::string_view text) {
    std::ofstream(dir_ / key) << text;
    Must(config_.Set(key, dir_ / key));
  }

  // No test asks the real DNS.
  Result<HostRules> Load() const {
    return HostRules::Load(config_, [](const std::string& host) -> std::optional<std::string> {
      if (host == "alias.test") return "127.0.1.7";
      if (host.starts_with("127.") || host == "::1") return host;
      return std::nullopt;
    });
  }

  Result<HostRules> Plain(std::string_view included, std::string_view excluded = "") {
    Write("dfs.hosts", included);
    Write("dfs.hosts.exclude", excluded);
    return Load();
  }

  Result<HostRules> Json(std::string_view text) {
    Must(config_.Set("dfs.namenode.hosts.provider.classname",
                     "org.apache.hadoop.hdfs.server.blockmanagement.CombinedHostFileManager"));
    Write("dfs.hosts", text);
    return Load();
  }

  static HostIdentity Node(int number, std::uint32_t port = 9866) {
    return {fmt::format("127.0.1.{}", number), fmt::format("Host{}", number), port};
  }

  weft::test::TempDir dir_;
  Config config_;
};

TEST_F(HostRulesTest, WithoutEntriesEveryNodeServes) {
  for (const HostRules& rules :
       {Must(Load()), Must(Plain("\n# none yet\n")), Must(Json("")), Must(Json(" [ ]\n"))}) {
    EXPECT_TRUE(rules.For(Node(1)).included);
    EXPECT_FALSE(rules.For(Node(1)).excluded);
  }
}

TEST_F(HostRulesTest, AnEntryFitsByAddressNameAndPort) {
  const HostRules rules =
      Must(Plain("127.0.1.1 127.0.1.2:1000\nHOST3\nalias.test\n::1\n", "host3"));
  for (const HostIdentity& node :
       {Node(1), Node(1, 5), Node(2, 1000), Node(3), Node(7), HostIdentity{"::1", "six", 1}}) {
    EXPECT_TRUE(rules.For(node).included) << node.ip;
  }
  EXPECT_FALSE(rules.For(Node(2)).included);
  EXPECT_FALSE(rules.For(Node(10)).included);
  EXPECT_TRUE(rules.For(Node(3)).excluded);
  EXPECT_FALSE(rules.For(Node(1)).excluded);
}

TEST_F(HostRulesTest, ExcludingAHostDoesNotIncludeIt) {
  EXPECT_FALSE(Must(Plain("host1", "host2")).For(Node(2)).included);
}

TEST_F(HostRulesTest, AListOfUnknownNamesStillKeepsOthersOut) {
  EXPECT_FALSE(Must(Plain("gone.test")).For(Node(1)).included);
}

TEST_F(HostRulesTest, FilesMayComeFromAnyEditor) {
  const HostRules rules = Must(Plain("", "\xEF\xBB\xBFhost1\r\n\r\n# host2\r\thost3 # host4\r\n"));
  for (const int number : {1, 2, 3, 4})
    EXPECT_EQ(rules.For(Node(number)).excluded, number % 2 == 1);
  EXPECT_TRUE(Must(Json("\xEF\xBB\xBF[{\"HostName\": \" HOST1\", \"port\": \"9866\",\r\n"
                        "\"adminState\": \"decommissioned\"}]\r\n"))
                  .For(Node(1))
                  .excluded);
}

TEST_F(HostRulesTest, BothFormsOfJsonSayTheSame) {
  const std::vector<std::string> hosts = {
      R"({"hostName": "host1", "upgradeDomain": "ud1"})",
      R"({"hostName": "host2", "port": 0, "upgradeDomain": null, "adminState": "DECOMMISSIONED",
          "maintenanceExpireTimeInMS": 9223372036854775807})",
      R"({"hostName": "host3", "adminState": "IN_MAINTENANCE",
          "maintenanceExpireTimeInMS": 1893456000000})",
      R"({"hostName": "host4", "port": 1000, "adminState": "IN_MAINTENANCE"})"};
  for (const std::string& text :
       {fmt::format("[{}]", fmt::join(hosts, ",")), fmt::format("{}", fmt::join(hosts, "\n"))}) {
    const HostRules rules = Must(Json(text));
    EXPECT_EQ(rules.For(Node(1)).upgrade_domain, "ud1");
    EXPECT_FALSE(rules.For(Node(1)).excluded);
    EXPECT_TRUE(rules.For(Node(2)).included);
    EXPECT_TRUE(rules.For(Node(2)).excluded);
    EXPECT_EQ(rules.For(Node(2)).maintenance_end_unix_ms, 0);
    EXPECT_EQ(rules.For(Node(3)).maintenance_end_unix_ms, 1'893'456'000'000);
    EXPECT_EQ(rules.For(Node(4, 1000)).maintenance_end_unix_ms, INT64_MAX);
    EXPECT_FALSE(rules.For(Node(4)).included);
  }
}

TEST_F(HostRulesTest, JsonThatListsOnlyLeaversKeepsNoOneOut) {
  const HostRules rules = Must(Json(R"({"hostName": "host1", "adminState": "DECOMMISSIONED"})"));
  EXPECT_TRUE(rules.For(Node(2)).included);
}

TEST_F(HostRulesTest, BadPlainFilesAreNamedWithTheirLine) {
  for (const std::string_view word : {"a,b", "a:port", "a:70000", ":1", "hdfs://a", "*"}) {
    EXPECT_FAILS(Plain("", fmt::format("host1\r\n\r\n{}\r\n", word)), Code::kInvalidArgument,
                 fmt::format("{}: line 3: \"{}\"", dir_ / "dfs.hosts.exclude", word));
  }
  EXPECT_FAILS(Plain(std::string(300, 'a')), Code::kInvalidArgument, "too long");
  EXPECT_FAILS(Plain({"\xFF\xFEh\0", 4}), Code::kInvalidArgument, "UTF-8");
  EXPECT_FAILS(Plain(R"([{"hostName": "a"}])"), Code::kInvalidArgument, "CombinedHostFileManager");
  Must(config_.Set("dfs.hosts", dir_ / "absent"));
  EXPECT_FAILS(Load(), Code::kNotFound, dir_ / "absent");
  Must(config_.Set("dfs.namenode.hosts.provider.classname", "com.example.Hosts"));
  EXPECT_FAILS(Load(), Code::kInvalidArgument, "com.example.Hosts");
}

TEST_F(HostRulesTest, BadJsonIsNamedWithItsLine) {
  const std::map<std::string, std::string> causes = {
      {R"({"hostName": "a", "adminState": "RETIRED"})", "\"adminState\": it must be NORMAL"},
      {R"({"hostName": "a", "state": "NORMAL"})", "\"state\": the fields are"},
      {R"({"hostName": "a", "port": 70000})", "\"port\": it must be a whole number"},
      {R"({"hostName": "a", "maintenanceExpireTimeInMS": -1})", "\"maintenanceExpireTimeInMS\""},
      {R"({"hostName": "a", "adminState": "IN_MAINTENANCE", "maintenanceExpireTimeInMS": 3600000})",
       "maintenanceExpireTimeInMS must be milliseconds since 1970"},
      {R"({"hostName": "a:1"})", "\"hostName\": the port belongs"},
      {R"({"hostName": 7})", "\"hostName\": it must be a string"},
      {R"({"hostName": "a", "upgradeDomain": "x\ny"})", "\"upgradeDomain\": it must be one line"},
      {R"({"port": 1})", "a host has no hostName"},
      {R"("a")", "a host must be a JSON object"},
      {R"({hostName: "a"})", "not JSON"}};
  const std::string first = "{\"hostName\":\n\"host1\"}";
  for (const auto& [entry, cause] : causes) {
    const std::string message = fmt::format("{}: line 3: {}", dir_ / "dfs.hosts", cause);
    EXPECT_FAILS(Json(fmt::format("[{},\n{}\n]", first, entry)), Code::kInvalidArgument, message);
    EXPECT_FAILS(Json(fmt::format("{}\n{}\n", first, entry)), Code::kInvalidArgument, message);
  }
  // A file that was cut short must not pass for one with fewer hosts.
  EXPECT_FAILS(Json("[" + first), Code::kInvalidArgument, "line 2: not JSON");
  EXPECT_FAILS(Json("[" + first + "]\n" + first), Code::kInvalidArgument, "line 3: there is more");
}

}  // namespace
}  // namespace weft::namenode::test
