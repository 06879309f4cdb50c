#include "wire/ipc_server.h"

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <optional>

#include "common/log.h"
#include "wire/call_queue.h"
#include "wire/ipc_session.h"
#include "wire/listener.h"
#include "wire/reply_batch.h"
#include "wire/socket.h"

namespace weft::wire {
namespace {

// Past any of these a connection is not read from, which slows its client.
constexpr std::size_t kMaxOpenCallsPerConnection = 1024;
constexpr std::size_t kMaxOpenBytesPerConnection = 8 * kMiB;
// Past this, calls are refused.
constexpr std::size_t kMaxQueuedCalls = 100'000;

constexpr std::size_t kIpcReadBytes = 64 * kKiB;
// Answers are held back to share a system call. To hold more than this, and more than are
// still to come, would leave the client idle.
constexpr std::size_t kHeldAnswers = 12;
constexpr std::size_t kHeldBytes = 32 * kKiB;
// Before the calls that they brought are run.
constexpr int kMaxEventsInATurn = 64;

class IpcConnection;

/// Shared, since an answer may outlive the server.
struct IpcMeters {
  /// Its keys never change once the server runs.
  absl::node_hash_map<const IpcProtocol::RawHandler*, LatencyMeter> methods;
  Counter queue_ns;
  Counter received_bytes;
  Counter sent_bytes;
  std::atomic<std::size_t> connections = 0;
};

/// What connections need of their server. Only the loop uses it.
struct IpcServerState {
  IpcServer::Options options;
  std::vector<IpcProtocol> protocols;
  /// The calls read in this turn of the loop.
  std::vector<CallQueue::Task> calls{};
  absl::flat_hash_set<std::shared_ptr<IpcConnection>> connections{};
  /// Of the frames that have partly arrived.
  std::size_t arriving_bytes = 0;
  AlignedBuffer read_buffer{kIpcReadBytes};
  const std::shared_ptr<IpcMeters> meters = std::make_shared<IpcMeters>();
};

/// The loop reads; whichever thread has an answer writes it.
class IpcConnection : public std::enable_shared_from_this<IpcConnection> {
 public:
  IpcConnection(IpcServerState& server, std::shared_ptr<asio::io_context> loop,
                asio::posix::stream_descriptor socket, Address peer)
      : server_(server),
        loop_(std::move(loop)),
        socket_(std::move(socket)),
        peer_(std::move(peer)),
        state_id_(server.options.state_id),
        meters_(server.meters),
        session_(server.protocols, peer_.host) {}

  /// On the loop.
  void Open() {
    if (!server_.options.adopt_grpc) return AwaitInput();
    Await(asio::posix::descriptor_base::wait_read, &IpcConnection::Classify);
  }

  /// On the loop.
  void Close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    until_sent_.clear();
    server_.arriving_bytes -= session_.arriving_bytes();
    if (socket_.is_open()) Fd(socket_.release()).Close();
    server_.connections.erase(shared_from_this());
    meters_->connections = server_.connections.size();
  }

  IpcMeters& meters() const { return *meters_; }

  /// On a handler's thread, since it may wait.
  Result<void> AuthorizeProxy(const IpcCaller& caller) const {
    const IpcServer::ProxyCheck& check = server_.options.authorize_proxy;
    return check ? check(caller) : NotAllowedToImpersonate(caller.real_user, caller.user);
  }

  /// From any thread.
  void FinishCall(std::size_t request_bytes, std::string frame, std::shared_ptr<void> token) {
    const std::scoped_lock lock(mutex_);
    if (token && !closed_) until_sent_.push_back(std::move(token));
    --open_calls_;
    open_request_bytes_ -= request_bytes;
    if (ReplyBatch* batch = ReplyBatch::Current()) {
      ++holds_;
      batch->AtEnd([self = shared_from_this()] { self->ReleaseHold(); });
    }
    Write(std::move(frame));
    ResumeIfRelieved();
  }

  /// From any thread.
  std::optional<std::int64_t> StateId() const {
    return state_id_ ? std::optional(state_id_()) : std::nullopt;
  }

  /// From any thread.
  void ReleaseHold() {
    const std::scoped_lock lock(mutex_);
    if (--holds_ == 0) SendUnsent();
  }

 private:
  using Step = void (IpcConnection::*)();

  void Await(asio::posix::descriptor_base::wait_type event, Step step) {
    socket_.async_wait(event, [self = shared_from_this(), step](boost::system::error_code error) {
      if (!error && self->socket_.is_open()) (self.get()->*step)();
    });
  }

  void Post(Step step) {
    asio::post(*loop_, [self = shared_from_this(), step] {
      if (self->socket_.is_open()) (self.get()->*step)();
    });
  }

  void AwaitInput() { Await(asio::posix::descriptor_base::wait_read, &IpcConnection::Read); }
  void AwaitRoom() { Await(asio::posix::descriptor_base::wait_write, &IpcConnection::Flush); }

  void Classify() {
    constexpr std::string_view kHttp2Opening = "PRI ";
    std::array<char, kHttp2Opening.size()> opening{};
    const ssize_t count = recv(socket_.native_handle(), opening.data(), opening.size(), MSG_PEEK);
    if (count < 0 && errno == EAGAIN) return Open();
    if (count <= 0 || !kHttp2Opening.starts_with(std::string_view(opening.data(), count))) {
      return Read();
    }
    server_.options.adopt_grpc(Fd(socket_.release()));
    Close();
  }

  void Read() {
    const MutableBytes buffer = server_.read_buffer.bytes();
    const ssize_t count = recv(socket_.native_handle(), buffer.data(), buffer.size(), 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return AwaitInput();
    if (count <= 0) return Close();
    if (refused_) return AwaitInput();
    meters_->received_bytes.Add(count);

    IpcSession::Effects effects = Take(AsText(buffer.first(count)));
    if (effects.fatal) {
      LogWarning("ending the connection from {}: {}", peer_.ToString(), effects.fatal->message());
      return Refuse(std::move(effects.send));
    }
    {
      const std::scoped_lock lock(mutex_);
      open_calls_ += effects.calls.size();
      holds_ += effects.calls.size();
      for (const auto& call : effects.calls) open_request_bytes_ += call.request.size();
      Write(std::move(effects.send));
      paused_ = Overloaded();
      if (!paused_) AwaitInput();
    }
    if (!effects.calls.empty()) Dispatch(std::move(effects.calls));
  }

  /// Small requests need none of the room that large ones share, so nobody can shut them out.
  IpcSession::Effects Take(std::string_view bytes) {
    const std::size_t others = server_.arriving_bytes - session_.arriving_bytes();
    const std::size_t limit = server_.options.max_arriving_bytes;
    IpcSession::Effects effects =
        session_.OnBytes(bytes, std::max(limit - std::min(limit, others), kIpcReadBytes));
    server_.arriving_bytes = others + session_.arriving_bytes();
    return effects;
  }

  /// Further input is discarded until the client closes: a reset could cost it the reason.
  void Refuse(std::string last_frames) {
    const std::scoped_lock lock(mutex_);
    Write(std::move(last_frames));
    SendUnsent();
    shutdown(socket_.native_handle(), SHUT_WR);
    refused_ = true;
    AwaitInput();
  }

  void Dispatch(std::vector<IpcSession::Call> calls);

  void Flush() {
    const std::scoped_lock lock(mutex_);
    awaiting_room_ = false;
    SendUnsent();
  }

  // The rest need mutex_.

  void Write(std::string frames) {
    if (closed_ || frames.empty()) return;
    if (unsent_.empty()) {
      unsent_ = std::move(frames);
    } else {
      unsent_ += frames;
    }
    if (holds_ == 0 || unsent_.size() >= kHeldBytes ||
        ++held_answers_ >= std::max(kHeldAnswers, holds_))
      SendUnsent();
  }

  void SendUnsent() {
    held_answers_ = 0;
    if (closed_ || awaiting_room_ || unsent_.empty()) return;
    unsent_.erase(0, SendSome(unsent_));
    awaiting_room_ = !unsent_.empty();
    if (awaiting_room_) {
      Post(&IpcConnection::AwaitRoom);
    } else {
      unsent_.shrink_to_fit();
      until_sent_.clear();
    }
    ResumeIfRelieved();
  }

  /// A broken connection swallows everything; reading then finds out and closes it.
  std::size_t SendSome(std::string_view bytes) {
    const ssize_t sent = send(socket_.native_handle(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent > 0) meters_->sent_bytes.Add(sent);
    if (sent >= 0) return sent;
    if (errno == EAGAIN || errno == EINTR) return 0;
    shutdown(socket_.native_handle(), SHUT_RDWR);
    return bytes.size();
  }

  bool Overloaded() const {
    return open_calls_ >= kMaxOpenCallsPerConnection ||
           open_request_bytes_ + unsent_.size() >= kMaxOpenBytesPerConnection;
  }

  void ResumeIfRelieved() {
    if (closed_ || !paused_ || Overloaded()) return;
    paused_ = false;
    Post(&IpcConnection::Read);
  }

  IpcServerState& server_;
  const std::shared_ptr<asio::io_context> loop_;
  asio::posix::stream_descriptor socket_;
  const Address peer_;
  const std::function<std::int64_t()> state_id_;
  const std::shared_ptr<IpcMeters> meters_;
  IpcSession session_;
  bool refused_ = false;

  std::mutex mutex_;  // Guards all below, and the descriptor's closing.
  bool closed_ = false;
  bool paused_ = false;
  std::string unsent_;
  std::vector<std::shared_ptr<void>> until_sent_;
  bool awaiting_room_ = false;
  // Reasons to expect another answer at once: calls about to start, and open ReplyBatches.
  std::size_t holds_ = 0;
  std::size_t held_answers_ = 0;
  std::size_t open_calls_ = 0;
  std::size_t open_request_bytes_ = 0;
};

class OpenCall final : public IpcCall {
 public:
  OpenCall(std::shared_ptr<IpcConnection> connection, IpcSession::Call call,
           LatencyMeter::Start arrived)
      : connection_(std::move(connection)), call_(std::move(call)), arrived_(arrived) {}

  ~OpenCall() override {
    if (!started_) connection_->ReleaseHold();
    if (!answered_) Fail({Code::kRetryLater, "the server is too busy, or stopping"});
  }

  static void Run(const std::shared_ptr<OpenCall>& self) {
    self->started_ = true;
    self->connection_->meters().queue_ns.Add((LatencyMeter::Now() - self->arrived_).count());
    self->connection_->ReleaseHold();
    if (!self->caller().real_user.empty()) {
      const Result<void> authorized = self->connection_->AuthorizeProxy(self->caller());
      if (!authorized) return self->Fail(authorized.error());
    }
    (*self->call_.handler)(self->call_.request, self);
  }

  const IpcCaller& caller() const override { return call_.caller; }
  const CallerContext& context() const { return call_.context; }
  void Succeed(const google::protobuf::MessageLite& response) override {
    Answer(SuccessFrame(call_.caller, response, connection_->StateId()), /*succeeded=*/true);
  }
  void Fail(const Error& error) override {
    Answer(ErrorFrame(call_.caller, error, connection_->StateId(), call_.io_exception),
           /*succeeded=*/false);
  }
  void KeepUntilSent(std::shared_ptr<void> token) override { token_ = std::move(token); }

 private:
  void Answer(std::string frame, bool succeeded) {
    INVARIANT(!answered_.exchange(true), "call {} is answered twice", call_.caller.call_id);
    connection_->meters().methods.at(call_.handler).RecordSince(arrived_, succeeded);
    connection_->FinishCall(call_.request.size(), std::move(frame), std::move(token_));
  }

  const std::shared_ptr<IpcConnection> connection_;
  const IpcSession::Call call_;
  const LatencyMeter::Start arrived_;
  std::shared_ptr<void> token_;
  bool started_ = false;
  std::atomic<bool> answered_ = false;
};

void IpcConnection::Dispatch(std::vector<IpcSession::Call> calls) {
  const LatencyMeter::Start arrived = LatencyMeter::Now();
  // A call that finds no room answers for itself as it is dropped.
  for (IpcSession::Call& call : calls) {
    auto open = std::make_shared<OpenCall>(shared_from_this(), std::move(call), arrived);
    server_.calls.emplace_back([open = std::move(open)] { OpenCall::Run(open); });
  }
}

class AsioIpcServer final : public IpcServer {
 public:
  AsioIpcServer(const Options& options, std::vector<IpcProtocol> protocols,
                std::unique_ptr<Listener> listener)
      : listener_(std::move(listener)), state_{options, std::move(protocols)} {
    for (const IpcProtocol& protocol : state_.protocols) {
      for (const auto& [name, handler] : protocol.methods())
        state_.meters->methods.try_emplace(&handler);
    }
    listener_->Start([this](Fd fd, Address peer) {
      if (state_.connections.size() >= kMaxConnections) return;
      if (const auto timeout = state_.options.peer_timeout) SetPeerTimeout(fd.get(), *timeout);
      auto socket = listener_->Watch(fd.get());
      if (!socket) return;
      fd.Release();
      const auto connection = std::make_shared<IpcConnection>(state_, listener_->loop(),
                                                              *std::move(socket), std::move(peer));
      state_.connections.insert(connection);
      state_.meters->connections = state_.connections.size();
      connection->Open();
    });
    handlers_.emplace([this](auto& calls) { return TurnLoop(calls); }, options.handler_threads,
                      kMaxQueuedCalls, options.patience);
  }

  ~AsioIpcServer() override {
    listener_->Stop([this] {
      for (const auto& connection : std::exchange(state_.connections, {})) connection->Close();
    });
    handlers_.reset();
  }

  std::uint16_t port() const override { return listener_->port(); }

  IpcActivity Activity() const override {
    const IpcMeters& meters = *state_.meters;
    IpcActivity activity{.port = port(),
                         .queue_time = Duration(meters.queue_ns.value()),
                         .queued_calls = handlers_->waiting(),
                         .connections = meters.connections,
                         .received_bytes = meters.received_bytes.value(),
                         .sent_bytes = meters.sent_bytes.value()};
    for (const IpcProtocol& protocol : state_.protocols) {
      for (const auto& [name, handler] : protocol.methods()) {
        const Latencies calls = meters.methods.at(&handler).Read();
        if (calls.count() > 0) activity.methods[name] += calls;
      }
    }
    return activity;
  }

 private:
  bool TurnLoop(std::vector<CallQueue::Task>& calls) {
    asio::io_context& loop = *listener_->loop();
    if (loop.run_one() == 0) return false;
    int events = 1;
    while (events < kMaxEventsInATurn && loop.poll_one() > 0) ++events;
    calls.swap(state_.calls);
    return true;
  }

  const std::unique_ptr<Listener> listener_;
  IpcServerState state_;
  std::optional<CallQueue> handlers_;
};

}  // namespace

CallerContext ContextOf(const IpcCall& call) {
  const auto* const open = dynamic_cast<const OpenCall*>(&call);
  return open == nullptr ? CallerContext() : open->context();
}

Error NotAllowedToImpersonate(std::string_view real_user, std::string_view user) {
  return Fail(Code::kNotAuthorized, "User: {} is not allowed to impersonate {}", real_user, user);
}

Result<std::unique_ptr<IpcServer>> IpcServer::Start(const Options& options,
                                                    std::vector<IpcProtocol> protocols) {
  ASSIGN_OR_RETURN(auto listener, Listener::Bind(options.address));
  return std::make_unique<AsioIpcServer>(options, std::move(protocols), std::move(listener));
}

}  // namespace weft::wire
