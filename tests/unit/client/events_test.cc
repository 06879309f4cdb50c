#include "weft/events.h"

#include <future>

#include "hadoop/inotify.pb.h"
#include "support/results.h"
#include "unit/client/fake_name_node.h"

namespace weft::client {
namespace {

/// A NameNode that has the edits from 10 to `newest`, and sends four at a time. Only 11, 12 and 23
/// have an event.
class EventStreamTest : public testing::Test {
 protected:
  EventStreamTest() {
    wire::IpcProtocol protocol(wire::kClientProtocol);
    protocol.Serve<hadoop::Txid, hadoop::GetEditsFromTxidResponse>(
        "getEditsFromTxid",
        [this](const wire::IpcCaller&, const hadoop::Txid& from) { return PageFrom(from.txid()); });
    server_ = test::Must(wire::IpcServer::Start({.address = {"127.0.0.1", 0}}, {protocol}));
  }

  EventStream After(std::uint64_t txid) const {
    return EventStream::After(ConnectTo({{"127.0.0.1", server_->port()}}), txid);
  }

  static std::uint64_t NextTxid(EventStream& stream) {
    return test::Must(stream.Poll()).value_or(EventBatch()).txid;
  }

  std::atomic<std::int64_t> newest = 25;
  std::atomic<bool> refuses = false;

 private:
  Result<hadoop::GetEditsFromTxidResponse> PageFrom(std::int64_t txid) const {
    if (refuses) return Error(Code::kPermissionDenied, "refused");
    hadoop::GetEditsFromTxidResponse response;
    hadoop::EventsList& page = *response.mutable_events();
    page.set_sync_txid(newest);
    const bool none = txid > page.sync_txid();
    page.set_first_txid(none ? -1 : std::max<std::int64_t>(txid, 10));
    page.set_last_txid(none ? -1 : std::min(page.first_txid() + 3, page.sync_txid()));
    for (const int with_event : {11, 12, 23}) {
      if (with_event < page.first_txid() || with_event > page.last_txid()) continue;
      hadoop::AppendEvent appended;
      appended.set_path("/f");
      hadoop::EventBatch& batch = *page.add_batches();
      batch.set_txid(with_event);
      hadoop::Event& event = *batch.add_events();
      event.set_type(hadoop::Event::APPEND);
      event.set_contents(appended.SerializeAsString());
    }
    return response;
  }

  std::unique_ptr<wire::IpcServer> server_;
};

TEST_F(EventStreamTest, AGapIsToldInItsPlaceAndCostsNoLaterEvent) {
  EventStream stream = After(3);
  const EventBatch gap = test::Must(stream.Poll()).value();
  EXPECT_EQ(std::get<event::Missed>(gap.events.at(0)).first_txid, 4);
  EXPECT_EQ(gap.txid, 9);
  EXPECT_EQ(NextTxid(stream), 11);
}

TEST_F(EventStreamTest, APositionResumesWithoutLossOrRepeat) {
  EventStream stream = After(9);
  EXPECT_EQ(NextTxid(stream), 11);
  EXPECT_EQ(stream.edits_behind(), 14);
  stream = After(stream.position());
  EXPECT_EQ(NextTxid(stream), 12);
  refuses = true;
  EXPECT_FAILS(stream.Poll(), Code::kPermissionDenied, "refused");
  refuses = false;
  EXPECT_EQ(NextTxid(stream), 23) << "pages without events are passed over";
  EXPECT_FALSE(test::Must(stream.Poll(std::chrono::milliseconds(5))));
  EXPECT_EQ(stream.position(), 25);
}

TEST_F(EventStreamTest, TakeWaitsForAnEventOrAStop) {
  newest = 20;
  EventStream stream = After(12);
  const std::stop_source stop;
  const auto take = [&] { return test::Must(stream.Take(stop.get_token())); };
  auto taken = std::async(std::launch::async, take);
  EXPECT_EQ(taken.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  newest = 25;
  EXPECT_EQ(taken.get().value().txid, 23);
  taken = std::async(std::launch::async, take);
  stop.request_stop();
  EXPECT_FALSE(taken.get());
}

}  // namespace
}  // namespace weft::client
