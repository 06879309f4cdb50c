// The way from the DataNode that runs a restore to another target.
#include <poll.h>
#include <sys/socket.h>

#include "unit/datanode/worker/worker_fixture.h"

namespace weft::datanode {
namespace {

using testing::HasSubstr;

// Stands before a DataNode, and passes bytes on in both directions.
class TargetRelay {
 public:
  explicit TargetRelay(const hadoop::DatanodeInfo& node)
      : server_(test::Must(wire::TransferServer::Start({.address = {"127.0.0.1", 0}},
                                                       [this, node](const wire::Socket& sender) {
                                                         ++opened;
                                                         Pass(sender, Dial(node));
                                                         sender.Shutdown();
                                                         ++closed;
                                                         return false;
                                                       }))) {}

  std::uint16_t port() const { return server_->port(); }

  /// Counted from the start of what a sender sends.
  std::atomic<std::size_t> flipped_byte = SIZE_MAX;
  std::atomic<int> opened = 0;
  std::atomic<int> closed = 0;

 private:
  void Pass(const wire::Socket& sender, const wire::Socket& target) const {
    std::array<pollfd, 2> ends = {{{.fd = sender.descriptor(), .events = POLLIN},
                                   {.fd = target.descriptor(), .events = POLLIN}}};
    std::array<std::uint8_t, 4096> bytes{};
    for (std::size_t sent = 0; poll(ends.data(), ends.size(), -1) > 0;) {
      const bool forward = ends[0].revents != 0;
      const ssize_t count = recv(ends[forward ? 0 : 1].fd, bytes.data(), bytes.size(), 0);
      if (count <= 0) return;
      if (forward && std::cmp_less(flipped_byte - sent, count)) bytes.at(flipped_byte - sent) ^= 1U;
      if (forward) sent += count;
      if (send(ends[forward ? 1 : 0].fd, bytes.data(), count, MSG_NOSIGNAL) != count) return;
    }
  }

  const std::unique_ptr<wire::TransferServer> server_;
};

// Node 0 copies its own replicas to node 1.
class FurtherTargets : public WorkerFixture {
 protected:
  void Start(std::string_view keep_alive) {
    Configure("dfs.client.socketcache.expiryMsec", "1h");
    Configure("dfs.datanode.socket.reuse.keepalive", keep_alive);
    nodes_ = StartNodes(2);
    relay_.emplace(nodes_[1]);
  }

  std::string FailureOfCopying(std::int64_t id, ec::ChecksumSpec spec = {}) {
    RawWriter({nodes_[0]}, CreateRequest(TestBlock(id), spec)).PutRest(data_);
    proto::PiecePlace target = PlaceOn(1);
    target.set_transfer_port(relay_->port());
    return Perform(0, RestoreOf(FactsOf(id, data_), {PlaceOn(0)}, {target})).failure();
  }

  const std::string data_ = test::Pattern(64 * kKiB);
  Nodes nodes_;
  std::optional<TargetRelay> relay_;
};

TEST_F(FurtherTargets, FinalizeNothingThatChangedOnTheWayEvenWithoutChecksums) {
  Start("1h");
  relay_->flipped_byte = data_.size() / 2;
  EXPECT_THAT(FailureOfCopying(1, {ChecksumType::kNull}), HasSubstr("restoring blk_1_1"));
  EXPECT_FAILS(VisibleLength(1, TestBlock(1)), Code::kReplicaNotFound, "");
}

TEST_F(FurtherTargets, GetOnePieceAfterAnotherOnOneConnection) {
  Start("1h");
  for (const int id : {1, 2, 3}) {
    EXPECT_EQ(FailureOfCopying(id), "");
    ExpectHolds(1, TestBlock(id), data_);
  }
  EXPECT_EQ(relay_->opened, 1);
}

TEST_F(FurtherTargets, MayCloseAnIdleConnection) {
  Start("2s");
  EXPECT_EQ(FailureOfCopying(1), "");
  ASSERT_TRUE(test::Eventually([this] { return relay_->closed == 1; }));
  EXPECT_EQ(FailureOfCopying(2), "");
  ExpectHolds(1, TestBlock(2), data_);
}

}  // namespace
}  // namespace weft::datanode
