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

std::size_t WeightOf(const quorum::Batch& batch) {
  std::size_t weight = 0;
  for (const quorum::Entry& entry : batch.entries()) weight += quorum::Weight(entry);
  return weight;
}

class StreamServer final : public Server {
 public:
  StreamServer(Journals& journals, const Memory& memory)
      : journals_(journals),
        appends_("entries that wait for its disk", memory.append_bytes),
        answers_("answers that NameNodes have yet to read", memory.answer_bytes) {}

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
    Allowance::Share answer;  // gRPC keeps it until the peer has read it.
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
    stream->answer = {};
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
    Result<quorum::Response> response = Handle(*stream);
    stream->calls.Write(response ? *std::move(response) : quorum::ToRefusal(response.error()),
                        Then(stream, &StreamServer::Read));
  }

  // What the writer reads is not counted, so that no follower can hold up a recovery.
  Result<quorum::Response> Handle(Stream& stream) {
    ASSIGN_OR_RETURN(const Allowance::Share append,
                     appends_.Take(WeightOf(stream.request->append().batch())));
    ASSIGN_OR_RETURN(quorum::Response response, journals_.Handle(*stream.request));
    ASSIGN_OR_RETURN(stream.answer, answers_.Take(WeightOf(response.state().batch())));
    return response;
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
  Allowance appends_;
  Allowance answers_;
  proto::JournalService::AsyncService service_;
  std::unique_ptr<GrpcServer> server_;
  std::optional<journal::EventLoop> loop_;
  std::unique_ptr<PeriodicTask> expiry_;

  std::mutex mutex_;  // Guards all below.
  std::vector<StreamPtr> held_;
  bool stopping_ = false;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::Listen(const Address& address, Journals& journals,
                                               const Memory& memory) {
  auto server = std::make_unique<StreamServer>(journals, memory);
  RETURN_IF_ERROR(server->Start(address));
  return server;
}

}  // namespace weft::journalnode
