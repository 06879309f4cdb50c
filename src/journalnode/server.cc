#include "journalnode/server.h"

#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "daemon/grpc.h"
#include "journal/event_loop.h"
#include "quorum/voter.h"
#include "weft/journal.grpc.pb.h"

namespace weft::journalnode {
namespace {

constexpr auto kExpiryPeriod = quorum::kWatchPatience / 4;

class StreamServer final : public Server {
 public:
  explicit StreamServer(Journals& journals) : journals_(journals) {}

  ~StreamServer() override {
    if (server_ == nullptr) return;
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    expiry_.reset();
    ReleaseHeld();
    server_->Stop();
    loop_->Drain();
  }

  Result<void> Start(const Address& address) {
    ASSIGN_OR_RETURN(server_, GrpcServer::Listen(address, service_));
    loop_.emplace("journalnode", server_->queue());
    expiry_ = std::make_unique<PeriodicTask>("watches", kExpiryPeriod, [this] { ReleaseHeld(); });
    Accept();
    return {};
  }

  std::uint16_t port() const override { return server_->port(); }

 private:
  // It lives for as long as it has an operation under way, or is held.
  struct Stream {
    grpc::ServerContext context;
    grpc::ServerAsyncReaderWriter<quorum::Response, quorum::Request> calls{&context};
    google::protobuf::Arena arena;  // Saves two allocations an entry.
    quorum::Request* request = nullptr;
    Instant held_until;
  };
  using StreamPtr = std::shared_ptr<Stream>;

  void* Then(const StreamPtr& stream, void (StreamServer::*step)(const StreamPtr&)) {
    return loop_->Then([this, stream, step](bool ok) {
      if (ok) (this->*step)(stream);
    });
  }

  void Accept() {
    const auto stream = std::make_shared<Stream>();
    service_.RequestExchange(&stream->context, &stream->calls, &server_->queue(), &server_->queue(),
                             Then(stream, &StreamServer::OnAccepted));
  }

  void OnAccepted(const StreamPtr& stream) {
    Accept();
    Read(stream);
  }

  void Read(const StreamPtr& stream) {
    stream->arena.Reset();
    stream->request = google::protobuf::Arena::CreateMessage<quorum::Request>(&stream->arena);
    stream->calls.Read(stream->request, Then(stream, &StreamServer::OnRequest));
  }

  void OnRequest(const StreamPtr& stream) {
    if (Hold(stream)) return;
    Answer(stream);
    ReleaseHeld();
  }

  void Answer(const StreamPtr& stream) {
    Result<quorum::Response> response = journals_.Handle(*stream->request);
    stream->calls.Write(response ? *std::move(response) : quorum::ToRefusal(response.error()),
                        Then(stream, &StreamServer::Read));
  }

  bool Hold(const StreamPtr& stream) {
    const std::scoped_lock lock(mutex_);
    if (stopping_ || !journals_.ShouldHold(*stream->request)) return false;
    stream->held_until = SystemClock().Now() + quorum::kWatchPatience - kExpiryPeriod;
    held_.push_back(stream);
    return true;
  }

  void ReleaseHeld() {
    std::vector<StreamPtr> due;
    std::unique_lock lock(mutex_);
    std::erase_if(held_, [&](const StreamPtr& stream) {
      const bool stays = !stopping_ && SystemClock().Now() < stream->held_until &&
                         journals_.ShouldHold(*stream->request);
      if (!stays) due.push_back(stream);
      return !stays;
    });
    lock.unlock();
    for (const StreamPtr& stream : due) Answer(stream);
  }

  Journals& journals_;
  proto::JournalService::AsyncService service_;
  std::unique_ptr<GrpcServer> server_;
  std::optional<journal::EventLoop> loop_;
  std::unique_ptr<PeriodicTask> expiry_;

  std::mutex mutex_;  // Guards all below.
  std::vector<StreamPtr> held_;
  bool stopping_ = false;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::Listen(const Address& address, Journals& journals) {
  auto server = std::make_unique<StreamServer>(journals);
  RETURN_IF_ERROR(server->Start(address));
  return server;
}

}  // namespace weft::journalnode
