#include "wire/transfer_server.h"

#include <absl/container/flat_hash_set.h>

#include <csignal>
#include <mutex>
#include <optional>

#include "common/thread_pool.h"
#include "hadoop/data_transfer.pb.h"
#include "wire/data_transfer.h"
#include "wire/domain_socket.h"
#include "wire/listener.h"
#include "wire/socket_address.h"

namespace weft::wire {
namespace {

// A busy client's next request comes within this, and then finds its thread still there.
constexpr auto kThreadPatience = std::chrono::milliseconds(20);
// Beyond those of operations, so that one past the limit is refused and does not wait for a thread.
constexpr std::size_t kRefusingThreads = 16;

class ThreadedTransferServer final : public TransferServer {
 public:
  ThreadedTransferServer(Options options, Handler handler, std::unique_ptr<Listener> listener,
                         std::unique_ptr<Listener> domain_listener)
      : options_(std::move(options)),
        handler_(std::move(handler)),
        listener_(std::move(listener)),
        domain_listener_(std::move(domain_listener)) {
    threads_.emplace("transfer", options_.max_operations + kRefusingThreads, kMaxConnections);
    listener_->Start([this](Fd fd, Address peer) {
      Dispatch(std::make_shared<Socket>(std::move(fd), std::move(peer), options_.io_timeout));
    });
    listener_->RunOnThread("transfer-loop");
    if (!domain_listener_) return;
    domain_listener_->Start([this](Fd fd, const Address& /*nameless*/) {
      Dispatch(
          std::make_shared<Socket>(std::move(fd), Address{.host = "local"}, options_.io_timeout));
    });
    domain_listener_->RunOnThread("domain-socket");
  }

  ~ThreadedTransferServer() override {
    {
      const std::scoped_lock lock(mutex_);
      draining_ = true;
      for (const Socket* socket : serving_) socket->Shutdown();
    }
    if (domain_listener_) domain_listener_->Stop([] {});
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

  void Adopt(Fd connection, Handler first) override {
    sockaddr_storage storage{};
    socklen_t size = sizeof storage;
    auto* peer = reinterpret_cast<sockaddr*>(&storage);
    if (getpeername(connection.get(), peer, &size) != 0) return;  // It has hung up.
    const auto socket = std::make_shared<Socket>(
        std::move(connection), SocketAddress(peer, size).Numeric(), options_.io_timeout);
    static_cast<void>(threads_->TrySubmit([this, socket, first = std::move(first)] {
      if (!BeginOperation(*socket)) return;
      const bool reusable = first(*socket);
      EndOperation(*socket);
      if (reusable) Serve(socket);
    }));
  }

  void StopAdmitting() override {
    const std::scoped_lock lock(mutex_);
    draining_ = true;
  }

 private:
  /// An idle connection on the loop, until it is readable or its time is up.
  struct Parked {
    std::shared_ptr<Socket> socket;
    asio::posix::stream_descriptor watch;
    asio::steady_timer timer;
  };

  void Dispatch(const std::shared_ptr<Socket>& socket) {
    // With so many waiting for a thread, it is closed.
    static_cast<void>(threads_->TrySubmit([this, socket] { Serve(socket); }));
  }

  static void Refuse(Socket& socket, const Error& cause) {
    hadoop::BlockOpResponse refusal;
    refusal.set_status(hadoop::ERROR);
    refusal.set_message(cause.message());
    socket.SetTimeout(kThreadPatience);
    if (SendMessage(socket, refusal)) socket.Linger(kThreadPatience);
  }

  void Serve(const std::shared_ptr<Socket>& socket) {
    while (socket->WaitReadable(kThreadPatience)) {
      if (const Result<void> begun = BeginOperation(*socket); !begun) {
        return Refuse(*socket, begun.error());
      }
      const bool reusable = handler_(*socket);
      EndOperation(*socket);
      if (!reusable) return;
    }
    // Posted under the lock, it comes before the destructor's cancellation.
    const std::scoped_lock lock(mutex_);
    if (!draining_) asio::post(*listener_->loop(), [this, socket] { Park(socket); });
  }

  Result<void> BeginOperation(const Socket& socket) {
    const std::scoped_lock lock(mutex_);
    if (draining_) return Fail(Code::kRetryLater, "the DataNode is stopping");
    if (serving_.size() >= options_.max_operations) {
      return Fail(Code::kRetryLater, "the DataNode is at its limit of {} transfers ({})",
                  options_.max_operations, options_.limit_source);
    }
    serving_.insert(&socket);
    return {};
  }

  void EndOperation(const Socket& socket) {
    const std::scoped_lock lock(mutex_);
    serving_.erase(&socket);
  }

  void Park(const std::shared_ptr<Socket>& socket) {
    if (parked_.size() >= kMaxConnections) return;
    auto watch = listener_->Watch(socket->descriptor());
    if (!watch) return;
    const auto parked = std::make_shared<Parked>(
        Parked{.socket = socket,
               .watch = *std::move(watch),
               .timer = asio::steady_timer(*listener_->loop(), options_.keep_alive)});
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
  const std::unique_ptr<Listener> domain_listener_;      // May be null. It only accepts.
  absl::flat_hash_set<std::shared_ptr<Parked>> parked_;  // Only the loop touches it.

  mutable std::mutex mutex_;  // Guards serving_ and draining_.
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
  std::unique_ptr<Listener> domain_listener;
  if (!options.socket_path.empty()) {
    Result<Fd> listening = ListenAtPath(SocketPathOf(options.socket_path, listener->port()));
    if (!listening) return listening.error().While("dfs.domain.socket.path");
    ASSIGN_OR_RETURN(domain_listener, Listener::Adopt(*std::move(listening)));
  }
  return std::make_unique<ThreadedTransferServer>(options, std::move(handler), std::move(listener),
                                                  std::move(domain_listener));
}

}  // namespace weft::wire
