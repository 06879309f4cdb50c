#include "client/namenode.h"

#include "hadoop/client_namenode.pb.h"
#include "support/eventually.h"
#include "support/results.h"
#include "weft/file_system.h"
#include "wire/ipc_server.h"

namespace weft::client {
namespace {

using namespace std::chrono_literals;

/// Takes empty files. Gives `complete` the scripted answers, and then says yes.
class ScriptedNameNode {
 public:
  explicit ScriptedNameNode(std::vector<Result<bool>> script = {}) : script_(std::move(script)) {
    wire::IpcProtocol protocol(wire::kClientProtocol);
    protocol.Serve<hadoop::CreateRequest, hadoop::FileStatusResponse>(
        "create", [](const auto& /*caller*/, const auto& request) { return Create(request); });
    protocol.Serve<hadoop::Empty, hadoop::BoolResponse>(
        "complete", [this](const auto&... /*ignored*/) { return Complete(); });
    protocol.Serve<hadoop::Empty, hadoop::Empty>("renewLease", [this](const auto&... /*ignored*/) {
      ++renewals;
      return hadoop::Empty();
    });
    server_ = test::Must(wire::IpcServer::Start({.address = {"127.0.0.1", 0}}, {protocol}));
  }

  Address address() const { return {"127.0.0.1", server_->port()}; }

  std::unique_ptr<OutputStream> CreateWith(std::string_view key, std::string_view value) const {
    Config config;
    test::Must(config.Set(key, value));
    const ConnectOptions options{.uri = "hdfs://" + address().ToString()};
    return test::Must(test::Must(FileSystem::Connect(config, options)).Create("/f"));
  }

  std::atomic<std::size_t> completes = 0;
  std::atomic<int> renewals = 0;

 private:
  static hadoop::FileStatusResponse Create(const hadoop::CreateRequest& request) {
    hadoop::FileStatusResponse response;
    hadoop::FileStatus& status = *response.mutable_fs();
    status.set_file_type(hadoop::FileStatus::IS_FILE);
    status.set_path("");
    status.set_length(0);
    *status.mutable_permission() = request.masked();
    status.set_owner("ann");
    status.set_group("staff");
    status.set_modification_time(0);
    status.set_access_time(0);
    status.set_blocksize(request.block_size());
    return response;
  }

  Result<hadoop::BoolResponse> Complete() {
    const std::size_t turn = completes++;
    ASSIGN_OR_RETURN(const bool answer, turn < script_.size() ? script_[turn] : true);
    hadoop::BoolResponse response;
    response.set_result(answer);
    return response;
  }

  const std::vector<Result<bool>> script_;
  std::unique_ptr<wire::IpcServer> server_;
};

constexpr std::string_view kWindowKey = "weft.client.namenode.retry-window";

TEST(NameNode, CloseOutwaitsEveryPassingRefusal) {
  ScriptedNameNode server({Fail(Code::kRetryLater, "starting"), Fail(Code::kStandby, "standby"),
                           Fail(Code::kSafeMode, "safe mode"), false,
                           Fail(Code::kNotReplicatedYet, "not yet"), false});
  const auto out = server.CreateWith(kWindowKey, "60s");
  EXPECT_OK(out->Close());
  EXPECT_OK(out->Close());
  EXPECT_EQ(server.completes, 7);
  EXPECT_FAILS(out->Write("late"), Code::kInvalidArgument, "closed");
}

TEST(NameNode, ACloseThatIsNeverGrantedFailsAndStaysFailed) {
  const ScriptedNameNode server(std::vector<Result<bool>>(100, false));
  const auto out = server.CreateWith(kWindowKey, "20ms");
  EXPECT_FAILS(out->Close(), Code::kNotReplicatedYet, "writing /f");
  EXPECT_FAILS(out->Close(), Code::kNotReplicatedYet, "writing /f");
  EXPECT_FAILS(out->Write("more"), Code::kNotReplicatedYet, "writing /f");
}

TEST(NameNode, AnOpenStreamRenewsItsLeaseAndIsNotClosedByBeingDestroyed) {
  ScriptedNameNode server;
  auto out = server.CreateWith("weft.client.lease.renewal-interval", "5ms");
  EXPECT_TRUE(test::Eventually([&] { return server.renewals >= 2; }));
  out.reset();
  EXPECT_EQ(server.completes, 0);
}

TEST(NameNode, CallsFindTheActiveOneAndStayWithIt) {
  ScriptedNameNode standby({Fail(Code::kStandby, "standby")});
  ScriptedNameNode active({true, Fail(Code::kLeaseExpired, "not yours")});
  NameNode namenode(SystemClock(), std::array{standby.address(), active.address()}, "ann",
                    {.retry_window = 1h, .resend_limit = 1h});
  EXPECT_OK(namenode.Ask("complete", hadoop::Empty(), CallKind::kAtMostOnce));
  EXPECT_FAILS(namenode.Ask("complete", hadoop::Empty(), CallKind::kRepeatable),
               Code::kLeaseExpired, "yours");
  EXPECT_EQ(standby.completes, 1);
}

TEST(NameNode, AClusterThatNeverAnsweredIsReportedAtOnce) {
  const Address closed = ScriptedNameNode().address();
  NameNode namenode(SystemClock(), {&closed, 1}, "ann", {.retry_window = 1h, .resend_limit = 1h});
  EXPECT_FAILS(namenode.Ask("complete", hadoop::Empty(), CallKind::kRepeatable), Code::kUnreachable,
               closed.ToString());
}

TEST(NameNode, OneThatHasGoneIsWaitedOutOnceAndNotByEveryCall) {
  std::optional<ScriptedNameNode> server(std::in_place);
  const Address address = server->address();
  constexpr Duration kWindow = 1s;
  NameNode namenode(SystemClock(), {&address, 1}, "ann", {.retry_window = kWindow});
  ASSERT_OK(namenode.Ask("complete", hadoop::Empty(), CallKind::kRepeatable));
  server.reset();

  const Instant start = SystemClock().Now();
  for (int call = 0; call < 10; ++call) {
    EXPECT_FAILS(namenode.Ask("complete", hadoop::Empty(), CallKind::kRepeatable),
                 Code::kUnreachable, "cannot reach the NameNode");
    EXPECT_GE(SystemClock().Now() - start, kWindow);
  }
  EXPECT_LT(SystemClock().Now() - start, 10 * kWindow);
}

}  // namespace
}  // namespace weft::client
