#include "namenode/status/reporter.h"
#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::HasSubstr;

class Scrape final : public HttpResponse {
 public:
  void SetStatus(unsigned code) override { status = code; }
  Result<void> Write(std::string_view piece) override {
    text += piece;
    return {};
  }
  Result<void> CheckWanted() const override { return {}; }

  unsigned status = 200;
  std::string text;
};

using Monitored = NamespaceFixture;

TEST_F(Monitored, AChangeThatHangsOnTheStoreFailsTheHealthCheckAndHoldsNoScrapeUp) {
  Must(config_.Set("fs.defaultFS", "hdfs://127.0.0.1:8020"));
  const Ensemble ensemble;
  const Peers peers({}, *names_);
  std::vector<std::unique_ptr<wire::IpcServer>> servers;
  servers.push_back(Must(wire::IpcServer::Start({.address = {.host = "127.0.0.1"}}, {})));
  const Auditor auditor;
  const auto routes =
      Must(MonitoringRoutes({config_, ensemble, *names_, peers, servers, auditor}, 0));
  const auto get = [&](std::string_view path) {
    Scrape scrape;
    Must(std::ranges::find(routes, path, &HttpRoute::path)->serve({}, scrape));
    return scrape;
  };
  ASSERT_TRUE(Eventually([&] { return get("/health").status == 200; }));

  std::promise<void> entered;
  std::promise<void> released;
  std::jthread writer([&] {
    names_->Write({.operation = "hang",
                   .caller = Caller::NameNode(),
                   .plan =
                       [&](Edit& /*edit*/) {
                         entered.set_value();
                         released.get_future().wait();
                         return Result<void>();
                       },
                   .done = [](const Result<void>& /*outcome*/) {}});
  });
  entered.get_future().wait();
  EXPECT_EQ(get("/health").status, 503);
  EXPECT_THAT(get("/health").text, HasSubstr("store is not answering"));
  EXPECT_THAT(get("/metrics").text, HasSubstr("weft_healthy{daemon=\"namenode\"} 0"));
  EXPECT_THAT(get("/jmx").text, HasSubstr("\"NumLiveDataNodes\" : 3"));
  released.set_value();
  EXPECT_TRUE(Eventually([&] { return get("/health").status == 200; }));
}

}  // namespace
}  // namespace weft::namenode::test
