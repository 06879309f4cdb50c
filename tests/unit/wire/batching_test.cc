#include <future>
#include <latch>

#include "hadoop/client_namenode.pb.h"
#include "hadoop/hdfs.pb.h"
#include "support/eventually.h"
#include "support/results.h"
#include "wire/call_queue.h"
#include "wire/ipc_client.h"
#include "wire/ipc_server.h"
#include "wire/reply_batch.h"

namespace weft::wire {
namespace {

using hadoop::Empty;

Result<void> CallEmpty(IpcClient& client, std::string_view method) {
  Empty empty;
  return client.Call(method, empty, empty);
}

IpcClient ClientOf(const IpcServer& server) {
  return IpcClient({.server = {"127.0.0.1", server.port()},
                    .protocol = std::string(kClientProtocol),
                    .user = "ada"});
}

TEST(CallQueues, ThreadsJoinBlockedOnesUpToTheLimitAndPollingGoesOn) {
  std::latch release(1);
  std::atomic<int> started = 0;
  std::atomic<int> polls = 0;
  const CallQueue::Task blocking = [&] {
    ++started;
    release.wait();
  };
  const auto poll = [&](std::vector<CallQueue::Task>& calls) {
    if (++polls == 1) {
      calls.assign(4, blocking);
      return true;
    }
    release.wait();
    return false;
  };
  {
    const CallQueue queue(poll, /*max_running=*/2, /*max_waiting=*/3, std::chrono::milliseconds(1));
    EXPECT_TRUE(test::Eventually([&] { return polls == 2 && started >= 2; }));
    EXPECT_EQ(started, 2);
    release.count_down();
  }
  EXPECT_EQ(started, 3);
}

TEST(Batching, AnAnswerThatIsLeftUnreadIsGivenUpAfterThePeerTimeout) {
  std::promise<std::weak_ptr<int>> answered;
  IpcProtocol protocol(kClientProtocol);
  protocol.ServeLater<Empty, hadoop::PathRequest>(
      "large", [&](const Empty& /*request*/, const Reply<hadoop::PathRequest>& reply) {
        auto token = std::make_shared<int>();
        const std::weak_ptr<int> watched = token;
        reply.KeepUntilSent(std::move(token));
        hadoop::PathRequest large;
        large.set_src(std::string(64 * kMiB, 'x'));
        reply(large);
        answered.set_value(watched);
      });
  protocol.Serve<Empty, Empty>("small", [](auto&&...) -> Result<Empty> { return Empty(); });
  const auto server = test::Must(IpcServer::Start(
      {.address = {"127.0.0.1", 0}, .peer_timeout = std::chrono::seconds(2)}, {protocol}));
  IpcClient client = ClientOf(*server);
  ASSERT_OK(CallEmpty(client, "small"));
  Empty response;
  PendingCall call(client, {.call_id = 9}, "large", Empty(), response);
  call.Await(Duration::zero());

  const std::weak_ptr<int> token = answered.get_future().get();
  ASSERT_TRUE(test::Eventually([&] { return token.expired(); }));
  call.Await();
  EXPECT_FALSE(call.outcome());
}

TEST(Batching, CallsThatBlockTheirThreadsHoldUpNoOtherCallOrAnswer) {
  constexpr int kBlocked = 8;
  std::latch all_blocked(kBlocked);
  std::latch release(1);
  IpcProtocol protocol(kClientProtocol);
  protocol.Serve<Empty, Empty>("block", [&](const IpcCaller&, const Empty&) -> Result<Empty> {
    all_blocked.count_down();
    release.wait();
    return Empty();
  });
  protocol.Serve<Empty, Empty>(
      "ping", [](const IpcCaller&, const Empty&) -> Result<Empty> { return Empty(); });
  const auto server = test::Must(IpcServer::Start({.address = {"127.0.0.1", 0}}, {protocol}));
  IpcClient client = ClientOf(*server);

  std::vector<std::future<Result<void>>> blocked;
  std::vector<std::future<Result<void>>> pings;
  for (int i = 0; i < kBlocked; ++i) {
    pings.push_back(std::async(std::launch::async, [&] { return CallEmpty(client, "ping"); }));
    blocked.push_back(std::async(std::launch::async, [&] { return CallEmpty(client, "block"); }));
  }
  all_blocked.wait();
  for (auto& ping : pings) EXPECT_OK(ping.get());
  release.count_down();
  for (auto& call : blocked) EXPECT_OK(call.get());
}

TEST(Batching, AnswersGivenInABatchLeaveAtItsEnd) {
  std::promise<Reply<Empty>> parked;
  IpcProtocol protocol(kClientProtocol);
  protocol.ServeLater<Empty, Empty>(
      "park", [&](const Empty&, const Reply<Empty>& reply) { parked.set_value(reply); });
  const auto server = test::Must(IpcServer::Start({.address = {"127.0.0.1", 0}}, {protocol}));
  IpcClient client = ClientOf(*server);

  auto call = std::async(std::launch::async, [&] { return CallEmpty(client, "park"); });
  const Reply<Empty> reply = parked.get_future().get();
  {
    const ReplyBatch together;
    reply(Empty());
    EXPECT_EQ(call.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  }
  EXPECT_OK(call.get());
}

}  // namespace
}  // namespace weft::wire
