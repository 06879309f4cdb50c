// Links to JournalNodes.

#include <mutex>
#include <optional>
#include <utility>

#include "common/host.h"
#include "common/site.h"
#include "journal/event_loop.h"
#include "journal/link.h"
#include "wire/ipc_client.h"
#include "wire/socket_address.h"

namespace weft::journal {
namespace {

// Whoever sends a request also decides when to interrupt it.
constexpr std::chrono::hours kNoTimeout{24};

Error Interrupted() { return {Code::kTimeout, "it did not answer in time"}; }

class IpcLink final : public Link, public std::enable_shared_from_this<IpcLink> {
 public:
  IpcLink(EventLoop& loop, Address address, std::string user)
      : loop_(loop), address_(std::move(address)), user_(std::move(user)) {}

  void Send(quorum::Outgoing request, Done done) override {
    const std::scoped_lock lock(mutex_);
    INVARIANT(!done_, "{} has a request outstanding", address_.ToString());
    done_ = std::move(done);
    interrupted_ = closed_;
    if (client_ && !interrupted_) return Begin(request);
    // Looking a name up may take long.
    loop_.Post([self = shared_from_this(), kept = std::make_shared<quorum::Outgoing>(
                                               std::move(request))] { self->Connect(*kept); });
  }

  void Interrupt() override {
    const std::scoped_lock lock(mutex_);
    Cancel();
  }

  void Close() override {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    Cancel();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  void Connect(const quorum::Outgoing& request) {
    Lock lock(mutex_);
    if (interrupted_) return Answer(Interrupted(), lock);
    lock.unlock();
    const Result<wire::SocketAddress> found = wire::Resolve(address_);
    lock.lock();
    if (!found) return Answer(found.error(), lock);
    client_.emplace(wire::IpcClient::Options{.server = found->Numeric(),
                                             .protocol = std::string(kJournalProtocol),
                                             .user = user_,
                                             .connect_timeout = kNoTimeout,
                                             .call_timeout = kNoTimeout});
    // The address serves the next request, or slow lookups would never let one through.
    if (interrupted_) return Answer(Interrupted(), lock);
    Begin(request);
  }

  void OnReady() {
    Lock lock(mutex_);
    if (!call_->Await(Duration::zero())) return Watch();
    Answer(Result<void>(call_->outcome()), lock);
  }

  // The rest need mutex_.

  void Begin(const quorum::Outgoing& request) {
    call_.emplace(*client_, wire::CallLabel{.call_id = next_call_id_++}, kJournalMethod,
                  request.request(), response_);
    if (call_->Await(Duration::zero())) {
      loop_.Post([self = shared_from_this()] { self->OnReady(); });
    } else {
      Watch();
    }
  }

  void Watch() {
    const auto [socket, or_writable] = call_->awaited();
    loop_.WhenReady(socket, or_writable, [self = shared_from_this()] { self->OnReady(); });
  }

  void Cancel() {
    if (!done_) return;
    interrupted_ = true;
    if (client_) client_->Disconnect(Interrupted());
  }

  void Answer(const Result<void>& outcome, Lock& lock) {
    if (call_ && !outcome) client_.reset();
    call_.reset();
    Result<quorum::Response> response = Verdict(outcome);
    const Done done = std::exchange(done_, nullptr);
    lock.unlock();
    done(std::move(response));
  }

  Result<quorum::Response> Verdict(const Result<void>& outcome) {
    if (outcome) return quorum::UnlessRefused(std::move(response_));
    if (interrupted_) return Interrupted();
    return Fail(Code::kUnreachable, "it is out of reach: {}", outcome.error().message());
  }

  EventLoop& loop_;
  const Address address_;
  const std::string user_;

  std::mutex mutex_;  // Guards all below.
  std::optional<wire::IpcClient> client_;
  quorum::Response response_;
  std::optional<wire::PendingCall> call_;
  std::uint32_t next_call_id_ = 0;
  Done done_;  // Set while a request is outstanding.
  bool interrupted_ = false;
  bool closed_ = false;
};

class IpcTransport final : public Transport {
 public:
  std::shared_ptr<Link> LinkTo(const std::string& voter) override {
    // What does not parse is tried as a host name, and reported as out of reach.
    const Result<Address> address = Address::Parse(voter, kJournalNodePort);
    return std::make_shared<IpcLink>(loop_, address ? *address : Address{voter, kJournalNodePort},
                                     user_);
  }

 private:
  const std::string user_ = HadoopUserName();
  EventLoop loop_;
};

}  // namespace

std::unique_ptr<Transport> JournalNodeTransport() { return std::make_unique<IpcTransport>(); }

}  // namespace weft::journal
