#include "wire/transfer_server.h"

#include <absl/container/flat_hash_set.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <optional>

#include "common/thread_pool.h"
#include "hadoop/data_transfer.pb.h"
#include "wire/data_transfer.h"
#include "wire/listener.h"

namespace weft::wire {
namespace {

// A busy client's next request comes within this, and then finds its thread still there.
constexpr auto kThreadPatience = std::chrono::milliseconds(20);

class ThreadedTransferServer final : public TransferServer {
 public:
  ThreadedTransferServer(Options options, Handler handler, std::unique_ptr<Listener> listener)
      : options_(std::move(options)), handler_(std::move(handler)), listener_(std::move(listener)) {
    threads_.emplace("transfer", options_.max_operations, kMaxConnections);
    listener_->Start("transfer-loop", [this](Fd fd, Address peer) {
      Dispatch(std::make_shared<Socket>(std::move(fd), std::move(peer), options_.io_timeout));
    });
  }

  ~ThreadedTransferServer() override {
    {
      const std::scoped_lock lock(mutex_);
      draining_ = true;
      for (const Socket* socket : serving_) socket->Shutdown();
    }
    listener_->Stop([this] {
      for (const std::shared_ptr<Parked>& parked : parked_) parked->timer.cancel();
    });
    threads_.reset();
  }

  std::uint16_t port() const override { return listener_->port(); }

  std::size_t active_operations() const override {
    const std::scoped_lock lock(mutex_);
    return serving_.size();
  }

  void Drain(Duration patience) override {
    std::unique_lock lock(mutex_);
    draining_ = true;
    operation_ended_.wait_for(lock, patience, [this] { return serving_.empty(); });
  }

 private:
  /// An idle connection on the loop, until it is readable or its time is up.
  struct Parked {
    std::shared_ptr<Socket> socket;
    asio::posix::stream_descriptor watch;
    asio::steady_timer timer;
  };

  void Dispatch(const std::shared_ptr<Socket>& socket) {
    if (active_operations() < options_.max_operations &&
        threads_->TrySubmit([this, socket] { Serve(socket); })) {
      return;
    }
    hadoop::BlockOpResponse refusal;
    refusal.set_status(hadoop::ERROR);
    refusal.set_message(fmt::format(
        "the DataNode is at its limit of {} transfers (dfs.datanode.max.transfer.threads)",
        options_.max_operations));
    // The connection is idle, so this does not block; a client that is gone needs no answer.
    if (SendMessage(*socket, refusal)) socket->Linger(std::chrono::milliseconds(1));
  }

  void Serve(const std::shared_ptr<Socket>& socket) {
    while (socket->WaitReadable(kThreadPatience)) {
      if (!BeginOperation(*socket)) return;
      const bool reusable = handler_(*socket);
      EndOperation(*socket);
      if (!reusable) return;
    }
    const std::scoped_lock lock(mutex_);
    if (!draining_) asio::post(*listener_->loop(), [this, socket] { Park(socket); });
  }

  bool BeginOperation(const Socket& socket) {
    const std::scoped_lock lock(mutex_);
    if (!draining_) serving_.insert(&socket);
    return !draining_;
  }

  void EndOperation(const Socket& socket) {
    const std::scoped_lock lock(mutex_);
    serving_.erase(&socket);
    operation_ended_.notify_all();
  }

  void Park(const std::shared_ptr<Socket>& socket) {
    if (parked_.size() >= kMaxConnections) return;
    asio::io_context& loop = *listener_->loop();
    const auto parked = std::make_shared<Parked>(
        Parked{.socket = socket,
               .watch = asio::posix::stream_descriptor(loop, socket->descriptor()),
               .timer = asio::steady_timer(loop, options_.keep_alive)});
    parked_.insert(parked);
    parked->timer.async_wait(
        [this, parked](boost::system::error_code /*cancelled*/) { Unpark(parked); });
    parked->watch.async_wait(asio::posix::descriptor_base::wait_read,
                             [this, parked](boost::system::error_code error) {
                               if (Unpark(parked) && !error) Dispatch(parked->socket);
                             });
  }

  /// False if the other of the two waits came first.
  bool Unpark(const std::shared_ptr<Parked>& parked) {
    if (parked_.erase(parked) == 0) return false;
    parked->timer.cancel();
    SetBlocking(parked->watch.release());
    return true;
  }

  const Options options_;
  const Handler handler_;
  const std::unique_ptr<Listener> listener_;
  absl::flat_hash_set<std::shared_ptr<Parked>> parked_;  // Only the loop touches it.

  mutable std::mutex mutex_;  // Guards serving_ and draining_.
  std::condition_variable operation_ended_;
  absl::flat_hash_set<const Socket*> serving_;
  bool draining_ = false;

  std::optional<ThreadPool> threads_;
};

}  // namespace

Result<std::unique_ptr<TransferServer>> TransferServer::Start(const Options& options,
                                                              Handler handler) {
  // sendfile has no MSG_NOSIGNAL.
  std::signal(SIGPIPE, SIG_IGN);
  ASSIGN_OR_RETURN(auto listener, Listener::Bind(options.address));
  return std::make_unique<ThreadedTransferServer>(options, std::move(handler), std::move(listener));
}

}  // namespace weft::wire
