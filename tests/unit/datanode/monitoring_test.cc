#include "datanode_fixture.h"
#include "wire/http_client.h"

namespace weft::datanode {
namespace {

using test::Must;
using testing::HasSubstr;

class DataNodeMonitoring : public DataNodeFixture {
 protected:
  Result<std::string> Get(const std::string& path) const {
    const Address port{"127.0.0.1", static_cast<std::uint16_t>(Heard(0).hello.http_port())};
    std::string body;
    RETURN_IF_ERROR(
        wire::HttpGet(port, {path}, std::chrono::minutes(1), [&](std::string_view piece) {
          body += piece;
          return Result<void>();
        }));
    return body;
  }
};

TEST_F(DataNodeMonitoring, NamesADiskThatHangsWithoutWaitingForIt) {
  RawWriter writer(StartNodes(1), CreateRequest(TestBlock(1)));
  EXPECT_EQ(Must(Get("/health")), "ok\n");
  disk(0).SetSyncsStall(true);
  writer.Send({.sync = true}, "data");
  EXPECT_TRUE(test::Eventually([this] { return !Get("/health"); }));
  const Result<std::string> metrics = Get("/metrics");
  disk(0).SetSyncsStall(false);
  EXPECT_THAT(Must(metrics), HasSubstr("state=\"stalled\"} 1\n"));
  EXPECT_TRUE(test::Eventually([this] { return Get("/health").ok(); }));
}

}  // namespace
}  // namespace weft::datanode
