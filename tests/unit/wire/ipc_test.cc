#include <thread>

#include "hadoop/hdfs.pb.h"
#include "support/eventually.h"
#include "support/results.h"
#include "wire/ha_protocols.h"
#include "wire/ipc_client.h"
#include "wire/ipc_server.h"
#include "wire/ipc_session.h"
#include "wire/socket.h"

namespace weft::wire {
namespace {

using namespace std::chrono_literals;
using hadoop::PathRequest;
using test::Must;

const std::string kPreamble("hrpc\x09\0\0", 7);

std::string RequestFrame(std::int32_t call_id, const google::protobuf::MessageLite& body) {
  hadoop::RpcRequestHeader header;
  header.set_call_id(call_id);
  header.set_client_id("");
  return Frame({&header, &body});
}

class Ipc : public testing::Test {
 protected:
  Ipc() { Listen(0); }

  void Listen(std::uint16_t port, std::size_t max_arriving_bytes = kMaxIpcFrameBytes) {
    IpcProtocol protocol(kClientProtocol);
    protocol.Serve<PathRequest, PathRequest>(
        "echo", [](const IpcCaller& caller, PathRequest request) -> Result<PathRequest> {
          if (request.src() == "missing") return Error(Code::kNotFound, "not for " + caller.user);
          return request;
        });
    protocol.ServeLater<PathRequest, PathRequest>(
        "park", [this](const PathRequest& /*request*/, Reply<PathRequest> reply) {
          const std::scoped_lock lock(mutex_);
          parked_.push_back(std::move(reply));
        });
    protocol.Refuse("later");
    IpcProtocol ha(kHaServiceProtocol);
    for (const char* method : {"monitorHealth", "transitionToObserver"}) {
      ha.Serve<PathRequest, PathRequest>(
          method,
          [](const IpcCaller& /*caller*/, const PathRequest& request) -> Result<PathRequest> {
            return Error(request.src().empty() ? Code::kIo : Code::kPermissionDenied, "no");
          });
    }
    server_ = Must(
        IpcServer::Start({.address = {"127.0.0.1", port}, .max_arriving_bytes = max_arriving_bytes},
                         {protocol, ha}));
  }

  Address address() const { return {"127.0.0.1", server_->port()}; }

  IpcClient Client(Duration timeout = 60s) const {
    return IpcClient({.server = address(),
                      .protocol = std::string(kClientProtocol),
                      .user = "ada",
                      .call_timeout = timeout});
  }

  static Result<std::string> Call(IpcClient& client, std::string_view method,
                                  const std::string& text) {
    PathRequest request;
    request.set_src(text);
    PathRequest response;
    RETURN_IF_ERROR(client.Call(method, request, response));
    return response.src();
  }

  Reply<PathRequest> AwaitParked() {
    EXPECT_TRUE(test::Eventually([this] {
      const std::scoped_lock lock(mutex_);
      return !parked_.empty();
    }));
    return std::exchange(parked_, {}).at(0);
  }

  hadoop::RpcResponseHeader AnswerTo(std::string_view bytes) const {
    Socket socket = Must(Socket::Connect(address(), 60s));
    Must(socket.Send({AsBytes(bytes)}));
    std::array<std::uint8_t, 4> length{};
    Must(socket.Receive({length}));
    std::string frame(LoadBigEndian<std::uint32_t>(length.data()), '\0');
    Must(socket.Receive({AsMutableBytes(frame)}));
    std::string_view rest = frame;
    hadoop::RpcResponseHeader header;
    Must(TakeDelimited(rest, header));
    return header;
  }

  void StopServer() { server_.reset(); }

 private:
  std::mutex mutex_;
  std::vector<Reply<PathRequest>> parked_;
  std::unique_ptr<IpcServer> server_;
};

TEST_F(Ipc, AServerWithoutRulesLetsNobodyActForAnother) {
  for (const std::string_view protocol : {kClientProtocol, kHaServiceProtocol}) {
    IpcClient proxy({.server = address(),
                     .protocol = std::string(protocol),
                     .user = "ada",
                     .real_user = "eve"});
    EXPECT_FAILS(Call(proxy, protocol == kClientProtocol ? "echo" : "monitorHealth", "x"),
                 Code::kNotAuthorized, "User: eve is not allowed to impersonate ada");
  }
}

TEST_F(Ipc, ConcurrentCallsGetTheirOwnAnswers) {
  IpcClient client = Client();
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (char letter = 'a'; letter < 'a' + 8; ++letter) {
    threads.emplace_back([&client, letter] {
      for (std::size_t i = 0; i < 200; ++i) {
        // Some are larger than the socket's buffers and the connection's limit.
        const std::string text(i % 100 == 50 ? 9 * kMiB : i, letter);
        EXPECT_TRUE(Must(Call(client, "echo", text)) == text);
      }
    });
  }
}

TEST_F(Ipc, AFailureKeepsItsCodeAndEndsOnlyItsCall) {
  IpcClient client = Client();
  EXPECT_FAILS(Call(client, "echo", "missing"), Code::kNotFound, "not for ada");
  EXPECT_FAILS(Call(client, "later", ""), Code::kUnsupported, "later");
  EXPECT_FAILS(Call(client, "never", ""), Code::kNoSuchMethod, "never");
  hadoop::Empty empty;
  EXPECT_FAILS(client.Call("echo", empty, empty), Code::kProtocol, "lacks a required field");
  EXPECT_EQ(Must(Call(client, "echo", "still")), "still");
}

// Java's haadmin prints other words for them.
TEST_F(Ipc, HaCallsFailWithTheExceptionsThatJavaDeclares) {
  const auto exception_of = [&](const std::string& name, const std::string& text) {
    hadoop::IpcConnectionContext context;
    context.mutable_user_info()->set_effective_user("ada");
    hadoop::RpcRequestHeader header;
    header.set_call_id(1);
    header.set_client_id("");
    header.set_rpc_kind(hadoop::RPC_PROTOCOL_BUFFER);
    hadoop::RequestHeader method;
    method.set_declaring_class_protocol_name(std::string(kHaServiceProtocol));
    method.set_client_protocol_version(kProtocolVersion);
    method.set_method_name(name);
    PathRequest request;
    request.set_src(text);
    return AnswerTo(kPreamble + RequestFrame(kContextCallId, context) +
                    Frame({&header, &method, &request}))
        .exception_class_name();
  };
  EXPECT_EQ(exception_of("monitorHealth", ""), "org.apache.hadoop.ha.HealthCheckFailedException");
  EXPECT_EQ(exception_of("transitionToObserver", ""),
            "org.apache.hadoop.ha.ServiceFailedException");
  EXPECT_EQ(exception_of("monitorHealth", "denied"), ExceptionClassOf(Code::kPermissionDenied));
}

TEST_F(Ipc, AParkedCallHoldsUpNoOtherAndIsAnsweredIfDropped) {
  IpcClient client = Client();
  const std::jthread waiter(
      [&] { EXPECT_FAILS(Call(client, "park", ""), Code::kRetryLater, "busy"); });
  const Reply<PathRequest> parked = AwaitParked();
  EXPECT_EQ(Must(Call(client, "echo", "meanwhile")), "meanwhile");
}

TEST_F(Ipc, ASilentServerTimesOut) {
  IpcClient client = Client(50ms);
  EXPECT_FAILS(Call(client, "park", ""), Code::kTimeout, address().ToString());
}

TEST_F(Ipc, AReplyMayOutliveItsServerAndTheClientReconnects) {
  IpcClient client = Client();
  const std::uint16_t port = address().port;
  std::jthread waiter([&] { EXPECT_FAILS(Call(client, "park", ""), Code::kUnreachable, ""); });
  const Reply<PathRequest> parked = AwaitParked();
  StopServer();
  parked(Error(Code::kIo, "too late"));
  waiter.join();
  EXPECT_FAILS(Call(client, "echo", ""), Code::kUnreachable, "refused");
  Listen(port);
  EXPECT_EQ(Must(Call(client, "echo", "again")), "again");
}

TEST_F(Ipc, MalformedInputIsAnsweredWithItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"GET / HTTP/1.1\r\n\r\n", "not Hadoop IPC"},
      {std::string("hrpc\x04\0\0", 7), "version 4"},
      {kPreamble + "\x7f\xff\xff\xff", "past the limit"},
      {kPreamble + std::string("\0\0\0\0", 4), "truncated"},
      {kPreamble + std::string("\0\0\0\3\2\xff\xff", 7), "malformed"},
      {kPreamble + RequestFrame(0, hadoop::Empty()), "before the connection context"},
      {kPreamble + RequestFrame(kContextCallId, hadoop::Empty()), "must name a user"}};
  for (const auto& [bytes, cause] : cases) {
    const hadoop::RpcResponseHeader answer = AnswerTo(bytes);
    EXPECT_EQ(answer.status(), hadoop::RpcResponseHeader::FATAL);
    EXPECT_THAT(answer.error_msg(), testing::HasSubstr(cause));
  }
  IpcClient client = Client();
  EXPECT_EQ(Must(Call(client, "echo", "alive")), "alive");
}

TEST_F(Ipc, LargeRequestsShareALimitThatSmallOnesEscape) {
  Listen(0, 4 * kMiB);
  const auto echo = [&](std::size_t bytes) {
    IpcClient client = Client();
    return Call(client, "echo", std::string(bytes, 'x'));
  };
  EXPECT_FAILS(echo(5 * kMiB), Code::kRetryLater, "no room");
  EXPECT_OK(echo(3 * kMiB));

  // Should this one lose the race for the room, the next takes its place.
  std::optional<Socket> stalled;
  const std::string unfinished = kPreamble + "\1\1\1\1" + std::string(3 * kMiB, 'x');
  ASSERT_TRUE(test::Eventually([&] {
    if (!stalled || stalled->WaitReadable(0s)) {
      stalled = Must(Socket::Connect(address(), 60s));
      Must(stalled->Send({AsBytes(unfinished)}));
    }
    return !echo(3 * kMiB);
  }));
  EXPECT_OK(echo(60 * kKiB));
  stalled.reset();
  EXPECT_TRUE(test::Eventually([&] { return echo(3 * kMiB).ok(); }));
}

TEST_F(Ipc, ABusyPortIsNamed) {
  EXPECT_FAILS(IpcServer::Start({.address = address()}, {}), Code::kIo, address().ToString());
}

TEST(IpcSessions, SaslNegotiationSucceedsHoweverItsBytesAreSplit) {
  hadoop::RpcSasl step;
  step.set_state(hadoop::RpcSasl::NEGOTIATE);
  const std::vector<IpcProtocol> none;
  IpcSession session(none, "127.0.0.1");
  std::string sent;
  for (const char byte : kPreamble + RequestFrame(kSaslCallId, step)) {
    sent += session.OnBytes({&byte, 1}, kKiB).send;
  }
  step.set_state(hadoop::RpcSasl::SUCCESS);
  EXPECT_EQ(sent, SuccessFrame({.call_id = kSaslCallId}, step));
}

}  // namespace
}  // namespace weft::wire
