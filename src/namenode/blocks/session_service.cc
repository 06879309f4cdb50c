#include "namenode/blocks/session_service.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "common/pace.h"
#include "common/thread_pool.h"
#include "daemon/grpc.h"
#include "namenode/blocks/data_node_session.h"
#include "weft/datanode.grpc.pb.h"

namespace weft::namenode {
namespace {

using SessionStream = grpc::ServerReaderWriter<proto::FromNameNode, proto::FromDataNode>;

constexpr std::chrono::milliseconds kActivationPoll{100};
constexpr std::chrono::seconds kLastWriteLimit{1};

// Writes on a thread of its own, so that a slow DataNode holds up no one else. The limit on
// unanswered deletions bounds its queue.
class StreamLink final : public DataNodeLink {
 public:
  StreamLink(grpc::ServerContext& context, SessionStream& stream)
      : peer_ip_(weft::PeerIp(context)),
        context_(&context),
        writer_([this, &stream] { WriteQueued(stream); }) {}

  std::string PeerIp() const override { return peer_ip_; }

  void Send(proto::FromNameNode message) override {
    const std::lock_guard lock(mutex_);
    if (context_ != nullptr) queue_.push_back(std::move(message));
    changed_.notify_all();
  }

  void Close() override {
    const std::lock_guard lock(mutex_);
    if (context_ != nullptr) context_->TryCancel();
  }

  // Lets go of the call, which the link may outlive. Cancelling would hide the call's status from
  // the DataNode, so it is kept for a write that is stuck.
  void Detach() {
    std::unique_lock lock(mutex_);
    grpc::ServerContext* context = std::exchange(context_, nullptr);
    changed_.notify_all();
    if (!changed_.wait_for(lock, kLastWriteLimit, [this] { return !writing_; })) {
      context->TryCancel();
    }
    lock.unlock();
    writer_.join();
  }

 private:
  void WriteQueued(SessionStream& stream) {
    NameThisThread("datanode-link");
    GiveWayToCalls();
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return context_ == nullptr || !queue_.empty(); });
      if (context_ == nullptr) return;
      const proto::FromNameNode message = std::move(queue_.front());
      queue_.pop_front();
      writing_ = true;
      lock.unlock();
      stream.Write(message);  // If it fails, so does the session's next read.
      lock.lock();
      writing_ = false;
      changed_.notify_all();
    }
  }

  const std::string peer_ip_;
  std::mutex mutex_;  // Guards all below but the thread.
  std::condition_variable changed_;
  grpc::ServerContext* context_;  // Null once detached.
  std::deque<proto::FromNameNode> queue_;
  bool writing_ = false;
  std::thread writer_;
};

class SessionService final : public proto::DataNodeSessions::Service {
 public:
  explicit SessionService(BlockManager& manager) : manager_(manager) {}

  grpc::Status Session(grpc::ServerContext* context, SessionStream* stream) override {
    const auto link = std::make_shared<StreamLink>(*context, *stream);
    grpc::Status status = Converse(*manager_.OpenSession(link), *context, *stream);
    link->Detach();
    return status;
  }

 private:
  static grpc::Status Converse(DataNodeSession& session, const grpc::ServerContext& context,
                               SessionStream& stream) {
    while (!session.AwaitActivation(kActivationPoll)) {
      if (context.IsCancelled()) return grpc::Status::CANCELLED;
    }
    for (proto::FromDataNode message; stream.Read(&message);) {
      if (const auto received = session.Receive(message); !received) {
        return ToStatus(received.error());
      }
    }
    return grpc::Status::OK;
  }

  BlockManager& manager_;
};

}  // namespace

std::shared_ptr<grpc::Service> NewSessionService(BlockManager& manager) {
  return std::make_shared<SessionService>(manager);
}

}  // namespace weft::namenode
