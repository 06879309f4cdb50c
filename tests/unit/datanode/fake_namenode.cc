#include "fake_namenode.h"

#include <mutex>
#include <thread>

#include "daemon/grpc.h"
#include "support/results.h"
#include "weft/datanode.grpc.pb.h"

namespace weft::datanode {
namespace {

constexpr std::chrono::milliseconds kPausePoll{10};

void ApplySlice(const proto::ReportSlice& slice, HeardFrom& heard) {
  auto& known = heard.replicas;
  const auto from = slice.has_after_id() ? known.upper_bound(slice.after_id()) : known.begin();
  known.erase(
      from, slice.last() ? known.end() : known.upper_bound(slice.replicas().rbegin()->block_id()));
  for (const proto::ReportedReplica& replica : slice.replicas())
    known[replica.block_id()] = replica;
  ++heard.slices;
  if (!slice.last()) return;
  ++heard.full_reports;
  heard.reported_disks.insert(slice.disk_id());
  heard.report_epoch = slice.epoch();
}

void ApplyMessage(const proto::FromDataNode& message, HeardFrom& heard) {
  if (message.has_heartbeat()) {
    heard.heartbeat = message.heartbeat();
    if (heard.heartbeats++ == 0) heard.first_heartbeat = heard.heartbeat;
  }
  if (message.has_report_slice()) ApplySlice(message.report_slice(), heard);
  for (const auto& replica : message.damaged().replicas()) heard.damaged.insert(replica.block_id());
  for (const proto::TaskResult& result : message.task_results().results()) {
    EXPECT_TRUE(heard.results.try_emplace(result.id(), result).second) << "answered twice";
    heard.replicas_at_result = heard.replicas;
  }
  for (const proto::ReplicaChanges::Change& change : message.changes().changes()) {
    if (change.replica().state() == proto::ReportedReplica::DELETED) {
      heard.replicas.erase(change.replica().block_id());
    } else {
      heard.replicas[change.replica().block_id()] = change.replica();
    }
  }
}

class FakeSessions final : public FakeNameNode, public proto::DataNodeSessions::Service {
 public:
  using Stream = grpc::ServerReaderWriter<proto::FromNameNode, proto::FromDataNode>;

  explicit FakeSessions(Options options)
      : options_(std::move(options)),
        server_(test::Must(GrpcServer::Listen({"127.0.0.1", options_.port}, *this))) {}
  // The handlers must end while this object is still whole.
  ~FakeSessions() override { server_.reset(); }

  std::uint16_t port() const override { return server_->port(); }

  HeardFrom Heard(const std::string& node) const override {
    const std::scoped_lock lock(mutex_);
    const auto found = heard_.find(node);
    return found == heard_.end() ? HeardFrom() : found->second;
  }

  void Send(const std::string& node, const proto::FromNameNode& command) override {
    const std::scoped_lock lock(mutex_);
    streams_.at(node)->Write(command);
  }

  grpc::Status Session(grpc::ServerContext* context, Stream* stream) override {
    proto::FromDataNode message;
    if (!stream->Read(&message)) return grpc::Status::OK;
    const std::string node = message.hello().host_name();
    std::unique_lock lock(mutex_);
    HeardFrom& heard = heard_[node];
    const int session = heard.hellos + 1;
    heard = {};
    heard.hello = message.hello();
    heard.hellos = session;
    if (options_.refusal) return ToStatus(*options_.refusal);

    stream->Write(Welcome());
    heard.connected = true;
    streams_[node] = stream;
    lock.unlock();
    while (options_.paused && !context->IsCancelled()) std::this_thread::sleep_for(kPausePoll);
    while (stream->Read(&message)) {
      const std::scoped_lock applying(mutex_);
      if (heard.hellos == session) ApplyMessage(message, heard);
      if (message.has_report_slice() && options_.asks_for_slices) {
        proto::FromNameNode next;
        next.mutable_next_slice();
        stream->Write(next);
      }
    }
    lock.lock();
    if (heard.hellos == session) {
      heard.connected = false;
      streams_.erase(node);
    }
    return grpc::Status::OK;
  }

 private:
  proto::FromNameNode Welcome() const {
    proto::FromNameNode message;
    message.mutable_welcome()->set_protocol_version(options_.protocol_version);
    message.mutable_welcome()->set_cluster_id(options_.cluster_id);
    message.mutable_welcome()->set_block_pool_id(std::string(kTestPool));
    message.mutable_welcome()->set_epoch(options_.epoch);
    return message;
  }

  const Options options_;
  mutable std::mutex mutex_;  // Guards the maps.
  std::map<std::string, HeardFrom> heard_;
  std::map<std::string, Stream*> streams_;
  std::unique_ptr<GrpcServer> server_;
};

}  // namespace

std::unique_ptr<FakeNameNode> FakeNameNode::Start(const Options& options) {
  return std::make_unique<FakeSessions>(options);
}

}  // namespace weft::datanode
