#include "simulated_node.h"

#include <condition_variable>
#include <thread>

#include "common/bytes.h"
#include "common/pace.h"
#include "daemon/grpc.h"
#include "weft/datanode.grpc.pb.h"

namespace weft::bench {
namespace {

using ReplicaState = proto::ReportedReplica::State;
using NodeStream = grpc::ClientReaderWriter<proto::FromDataNode, proto::FromNameNode>;

// As a real DataNode's.
constexpr std::size_t kSimulatedSliceReplicas = 1024;
constexpr std::chrono::seconds kSimulatedHeartbeat{3};
constexpr std::chrono::milliseconds kSimulatedReconnectPause{100};

void Fill(const Ledger::Replica& replica, ReplicaState state, proto::ReportedReplica& to) {
  to.set_block_id(replica.id);
  to.set_generation_stamp(replica.stamp);
  to.set_state(state);
  if (state != proto::ReportedReplica::FINALIZED) return;
  to.set_length(kSimulatedBlockBytes);
  // It must not compress, as a real one would not.
  to.set_crc32c(static_cast<std::uint32_t>((replica.stamp * 0x9E3779B97F4A7C15) >> 32U));
}

class GrpcNode final : public SimulatedNode {
 public:
  GrpcNode(int number, const Address& namenode, Ledger& ledger)
      : number_(number),
        disk_id_("DS-" + UuidOf(number)),
        ledger_(ledger),
        stub_(proto::DataNodeSessions::NewStub(NewChannel(namenode))),
        thread_([this] { Run(); }) {}

  ~GrpcNode() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
      if (call_ != nullptr) call_->TryCancel();
      changed_.notify_all();
    }
    thread_.join();
  }

  Result<void> Write(std::span<const Ledger::Replica> replicas) override {
    for (const Ledger::Replica& replica : replicas) RETURN_IF_ERROR(ledger_.Add(number_, replica));
    Announce(replicas, proto::ReportedReplica::BEING_WRITTEN);
    Announce(replicas, proto::ReportedReplica::FINALIZED);
    return {};
  }

  bool reported() const override {
    const std::lock_guard lock(mutex_);
    return !session_.ended && session_.epoch != 0 && session_.last_slice_sent && session_.has_turn;
  }

 private:
  struct Session {
    bool ended = true;
    std::uint64_t epoch = 0;
    std::optional<std::int64_t> report_after{};
    bool last_slice_sent = false;
    bool has_turn = true;
  };

  void Run() {
    GiveWayToCalls();  // It stands for another host.
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      grpc::ClientContext call;
      call.set_wait_for_ready(true);
      call_ = &call;
      lock.unlock();
      Converse(call);
      lock.lock();
      call_ = nullptr;
      changed_.wait_for(lock, kSimulatedReconnectPause, [this] { return stopping_; });
    }
  }

  void Converse(grpc::ClientContext& call) {
    const std::unique_ptr<NodeStream> stream = stub_->Session(&call);
    proto::FromNameNode command;
    if (stream->Write(Hello()) && stream->Read(&command) && stream->Write(Heartbeat(true))) {
      Change([&] { session_ = {.ended = false, .epoch = command.welcome().epoch()}; });
      const std::jthread speaker([&] { Speak(*stream); });
      while (stream->Read(&command)) Obey(command);
      Change([this] { session_.ended = true; });
    }
    stream->Finish();
  }

  void Speak(NodeStream& stream) {
    GiveWayToCalls();
    const auto slice_is_due = [this] { return session_.has_turn && !session_.last_slice_sent; };
    auto next_heartbeat = std::chrono::steady_clock::now() + kSimulatedHeartbeat;
    while (true) {
      std::unique_lock lock(mutex_);
      changed_.wait_until(lock, next_heartbeat,
                          [&] { return session_.ended || !unsent_.empty() || slice_is_due(); });
      if (session_.ended) return;
      std::vector<proto::FromDataNode> messages = std::exchange(unsent_, {});
      if (slice_is_due()) messages.push_back(NextSlice());
      lock.unlock();
      if (const auto now = std::chrono::steady_clock::now(); now >= next_heartbeat) {
        next_heartbeat = now + kSimulatedHeartbeat;
        messages.push_back(Heartbeat(false));
      }
      for (const proto::FromDataNode& message : messages) stream.Write(message);
    }
  }

  void Obey(const proto::FromNameNode& command) {
    if (command.has_next_slice()) Change([this] { session_.has_turn = true; });
    if (command.has_promotion()) {
      Change([&] {
        session_ = {
            .ended = false, .epoch = command.promotion().epoch(), .has_turn = session_.has_turn};
      });
    }
    std::vector<Ledger::Replica> deleted;
    for (const auto& replica : command.delete_replicas().replicas()) {
      ledger_.Remove(number_, replica.block_id());
      deleted.push_back({.id = replica.block_id(), .stamp = replica.generation_stamp()});
    }
    Announce(deleted, proto::ReportedReplica::DELETED);
  }

  void Announce(std::span<const Ledger::Replica> replicas, ReplicaState state) {
    if (replicas.empty()) return;
    proto::FromDataNode message;
    for (const Ledger::Replica& replica : replicas) {
      proto::ReplicaChanges::Change& change = *message.mutable_changes()->add_changes();
      change.set_disk_id(disk_id_);
      Fill(replica, state, *change.mutable_replica());
    }
    Change([&] { unsent_.push_back(std::move(message)); });
  }

  void Change(const std::function<void()>& change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_all();
  }

  // Needs mutex_.
  proto::FromDataNode NextSlice() {
    proto::FromDataNode message;
    proto::ReportSlice& slice = *message.mutable_report_slice();
    slice.set_disk_id(disk_id_);
    slice.set_epoch(session_.epoch);
    if (session_.report_after) slice.set_after_id(*session_.report_after);
    const auto replicas = ledger_.List(number_, session_.report_after, kSimulatedSliceReplicas);
    for (const Ledger::Replica& replica : replicas) {
      Fill(replica, proto::ReportedReplica::FINALIZED, *slice.add_replicas());
      session_.report_after = replica.id;
    }
    slice.set_last(replicas.size() < kSimulatedSliceReplicas);
    session_.last_slice_sent = slice.last();
    session_.has_turn = false;
    return message;
  }

  // Nobody dials the port.
  proto::FromDataNode Hello() const {
    proto::FromDataNode message;
    proto::Hello& hello = *message.mutable_hello();
    hello.set_protocol_version(proto::DATA_NODE_PROTOCOL_CURRENT);
    hello.set_uuid(UuidOf(number_));
    hello.set_ip(fmt::format("127.0.1.{}", number_ + 1));
    hello.set_transfer_port(1);
    return message;
  }

  proto::FromDataNode Heartbeat(bool first) const {
    proto::FromDataNode message;
    proto::DiskUsage& disk = *message.mutable_heartbeat()->add_disks();
    disk.set_disk_id(disk_id_);
    disk.set_storage_type("DISK");
    disk.set_capacity_bytes(100'000 * kGiB);
    disk.set_remaining_bytes(disk.capacity_bytes());
    if (const auto newest = first ? ledger_.Newest(number_) : std::nullopt) {
      Fill(*newest, proto::ReportedReplica::FINALIZED, *disk.add_newest());
    }
    return message;
  }

  const int number_;
  const std::string disk_id_;
  Ledger& ledger_;
  const std::unique_ptr<proto::DataNodeSessions::Stub> stub_;

  mutable std::mutex mutex_;  // Guards all below but the thread.
  std::condition_variable changed_;
  grpc::ClientContext* call_ = nullptr;
  bool stopping_ = false;
  Session session_;
  std::vector<proto::FromDataNode> unsent_;

  std::thread thread_;
};

}  // namespace

std::unique_ptr<SimulatedNode> SimulatedNode::Start(int number, const Address& namenode,
                                                    Ledger& ledger) {
  return std::make_unique<GrpcNode>(number, namenode, ledger);
}

std::string SimulatedNode::UuidOf(int number) {
  return fmt::format("51a01a7e-0000-4000-8000-{:012}", number);
}

}  // namespace weft::bench
