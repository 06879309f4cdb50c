#include "weft/config.h"

#include <cstdlib>

#include "common/disk.h"
#include "common/host.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using test::Must;
using testing::ElementsAre;

std::string Property(std::string_view name, std::string_view value, std::string_view more = "") {
  return fmt::format("<property><name>{}</name><value>{}</value>{}</property>\n", name, value,
                     more);
}

std::string Site(std::string_view body) {
  return fmt::format("<configuration>\n{}</configuration>\n", body);
}

Config With(std::string_view value) {
  Config config;
  Must(config.Set("key", value));
  return config;
}

class SiteFiles : public testing::Test {
 protected:
  void Save(std::string_view name, std::string_view text) {
    Must(ReplaceFile(LocalDisk(), directory_ / name, text));
  }
  Result<Config> Load() const { return Config::Load(directory_.path()); }

 private:
  test::TempDir directory_;
};

TEST_F(SiteFiles, HdfsSiteOverridesCoreSiteUnlessFinal) {
  Save("core-site.xml", Site(Property("a", "core") + Property("b", "core", "<final>true</final>")));
  Save("hdfs-site.xml", Site(Property("a", "hdfs") + Property("b", "hdfs")));
  const Config config = Must(Load());
  EXPECT_EQ(config.Find("a"), "hdfs");
  EXPECT_EQ(config.Find("b"), "core");
}

TEST_F(SiteFiles, ReadAsEditorsSaveThem) {
  Save("hdfs-site.xml",
       "\xEF\xBB\xBF<?xml version=\"1.0\"?>\r\n<?xml-stylesheet "
       "href=\"c.xsl\"?>\r\n<configuration>\r\n"
       "\r\n<property>\r\n<name> dirs\r\n</name><value>\r\n  /a,\r\n  <!-- /b, -->\r\n /c&amp;d\r\n"
       "</value></property><property name='short' value='form'/></configuration>");
  const Config config = Must(Load());
  EXPECT_THAT(config.GetList("dirs"), ElementsAre("/a", "/c&d"));
  EXPECT_EQ(config.Find("short"), "form");
}

TEST_F(SiteFiles, OldKeyNamesStillCount) {
  Save("hdfs-site.xml", Site(Property("dfs.data.dir", "/old")));
  EXPECT_EQ(Must(Load()).Find("dfs.datanode.data.dir"), "/old");
}

TEST_F(SiteFiles, IncludeOthers) {
  Save("more.xml", Site(Property("a", "included")));
  Save("core-site.xml",
       Site("<xi:include href='more.xml'/><xi:include href='none.xml'><xi:fallback>" +
            Property("b", "fallback") + "</xi:fallback></xi:include>"));
  const Config config = Must(Load());
  EXPECT_EQ(config.Find("a"), "included");
  EXPECT_EQ(config.Find("b"), "fallback");

  Save("more.xml", Site("<xi:include href='none.xml'/>"));
  EXPECT_FAILS(Load(), Code::kInvalidArgument, "none.xml does not exist");
  Save("more.xml", Site("<xi:include href='more.xml'/>"));
  EXPECT_FAILS(Load(), Code::kInvalidArgument, "nested over");
}

TEST_F(SiteFiles, AMalformedOneIsNamedWithItsLine) {
  for (const std::string_view second_line :
       {"<property><name>a</value></property>", "<propery><name>a</name></propery>",
        "<property><value>1</value></property>",
        "<property><name>a</name><Value>1</Value></property>",
        "<property><name>a</name><value>1</value><name>b</name></property>"}) {
    Save("hdfs-site.xml", Site(second_line));
    EXPECT_FAILS(Load(), Code::kInvalidArgument, "hdfs-site.xml, line 2") << second_line;
  }
  EXPECT_FAILS(Config::Load("/no/such/directory"), Code::kNotFound, "/no/such/directory");
}

TEST(Variables, ExpandFromKeysTheEnvironmentAndTheUser) {
  setenv("WEFT_TEST_VARIABLE", "set", 1);
  Config config =
      With("${a}/${b.${a}}/${env.WEFT_TEST_VARIABLE}/${env.WEFT_UNSET:-else}/${unknown}");
  Must(config.Set("a", "x"));
  Must(config.Set("b.x", "${user.name}"));
  EXPECT_EQ(config.Find("key"), "x/" + SystemUserName() + "/set/else/${unknown}");
  EXPECT_EQ(With("${key}").Find("key"), "${key}");
}

TEST(Variables, IncludeTheDirectoriesThatHadoopsScriptsPassToJava) {
  setenv("HADOOP_HOME", "/home", 1);
  setenv("HADOOP_LOG_DIR", "/logs", 1);
  EXPECT_EQ(With("${hadoop.home.dir},${hadoop.log.dir}").Find("key"), "/home,/logs");
  unsetenv("HADOOP_HOME");
  unsetenv("HADOOP_LOG_DIR");
}

TEST(Variables, ACycleIsRefused) {
  Config config = With("${other}");
  EXPECT_FAILS(config.Set("other", "x${key}"), Code::kInvalidArgument, "without end");
  EXPECT_EQ(config.Find("key"), "${other}");
}

TEST(Values, TakeHadoopsSuffixes) {
  EXPECT_EQ(Must(With("128M").GetBytes("key", 0)), 128 * kMiB);
  EXPECT_EQ(Must(With("").GetBytes("key", 7)), 7);
  EXPECT_EQ(Must(With("3").GetDuration("key", 0ms, 1s)), 3s);
  EXPECT_EQ(Must(With("250MS").GetDuration("key", 0ms, 1s)), 250ms);
  EXPECT_EQ(Must(With("2m").GetDuration("key", 0ms, 1s)), 2min);
  EXPECT_GT(Must(With("9223372036854775807").GetDuration("key", 0ms, 1s)), 24h * 365);
  EXPECT_EQ(Must(With("0x10").GetInt("key", 0)), 16);
  EXPECT_EQ(Must(With("0.5f").GetDouble("key", 0)), 0.5);
  EXPECT_TRUE(Must(With("TRUE").GetBool("key", false)));
}

TEST(Values, AMalformedOneNamesItsKey) {
  EXPECT_FAILS(With("128MB").GetBytes("key", 0), Code::kInvalidArgument, "key is \"128MB\"");
  EXPECT_FAILS(With("9e").GetBytes("key", 0), Code::kInvalidArgument, "a size");
  EXPECT_FAILS(With("-1").GetDuration("key", 0ms, 1s), Code::kInvalidArgument, "a time");
  EXPECT_FAILS(With("6").GetInt("key", 0, 1, 5), Code::kInvalidArgument, "from 1 to 5");
  EXPECT_FAILS(With("yes").GetBool("key", false), Code::kInvalidArgument, "true or false");
  EXPECT_FAILS(With("nan").GetDouble("key", 0), Code::kInvalidArgument, "a number");
}

}  // namespace
}  // namespace weft
