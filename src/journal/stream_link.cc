// Links to JournalNodes.

#include <mutex>
#include <utility>

#include "common/site.h"
#include "daemon/grpc.h"
#include "journal/event_loop.h"
#include "journal/link.h"
#include "weft/journal.grpc.pb.h"

namespace weft::journal {
namespace {

class StreamLink final : public Link, public std::enable_shared_from_this<StreamLink> {
 public:
  StreamLink(EventLoop& loop, Address address) : loop_(loop), address_(std::move(address)) {}

  void Send(quorum::Outgoing request, Done done) override {
    const std::scoped_lock lock(mutex_);
    INVARIANT(!done_, "{} has a request outstanding", address_.ToString());
    done_ = std::move(done);
    if (stream_ == nullptr) Connect();
    steps_ = 2;
    stream_->calls->Write(request.request(), Then(&StreamLink::OnStep));
    stream_->calls->Read(&response_, Then(&StreamLink::OnStep));
  }

  void Interrupt() override {
    const std::scoped_lock lock(mutex_);
    if (done_) Cancel();
  }

  void Close() override {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    if (stream_ != nullptr) Cancel();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Stream {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncReaderWriter<quorum::Request, quorum::Response>> calls;
    grpc::Status status;
    bool broken = false;
    bool cancelled = false;
  };

  void* Then(void (StreamLink::*step)(bool)) {
    return loop_.Then([self = shared_from_this(), step](bool ok) { (*self.*step)(ok); });
  }

  void Connect() {
    stream_ = std::make_unique<Stream>();
    if (closed_) Cancel();
    // The first Write then opens the stream, and the start has no completion of its own.
    stream_->context.set_initial_metadata_corked(true);
    // A new channel connects now, where one that has failed would wait out its back-off.
    stream_->calls = proto::JournalService::NewStub(NewChannel(address_))
                         ->AsyncExchange(&stream_->context, &loop_.queue(), nullptr);
  }

  void Cancel() {
    stream_->cancelled = true;
    stream_->context.TryCancel();
  }

  void OnStep(bool ok) {
    Lock lock(mutex_);
    stream_->broken |= !ok;
    if (--steps_ > 0) return;
    if (stream_->broken || stream_->cancelled) {
      stream_->calls->Finish(&stream_->status, Then(&StreamLink::OnFinished));
    } else {
      Answer(quorum::UnlessRefused(std::move(response_)), lock);
    }
  }

  void OnFinished(bool /*ok*/) {
    Lock lock(mutex_);
    const std::unique_ptr<Stream> ended = std::move(stream_);
    const std::string cause =
        ended->status.ok() ? "it closed the stream" : ended->status.error_message();
    Answer(ended->cancelled ? Fail(Code::kTimeout, "it did not answer in time")
                            : Fail(Code::kUnreachable, "it is out of reach: {}", cause),
           lock);
  }

  void Answer(Result<quorum::Response> response, Lock& lock) {
    const Done done = std::exchange(done_, nullptr);
    lock.unlock();
    done(std::move(response));
  }

  EventLoop& loop_;
  const Address address_;

  std::mutex mutex_;  // Guards all below.
  std::unique_ptr<Stream> stream_;
  Done done_;      // Set while a request is outstanding.
  int steps_ = 0;  // Of its Write and its Read, how many are under way.
  quorum::Response response_;
  bool closed_ = false;
};

class StreamTransport final : public Transport {
 public:
  std::shared_ptr<Link> LinkTo(const std::string& voter) override {
    // What does not parse is tried as a host name, and reported as out of reach.
    const Result<Address> address = Address::Parse(voter, kJournalNodePort);
    return std::make_shared<StreamLink>(loop_,
                                        address ? *address : Address{voter, kJournalNodePort});
  }

 private:
  grpc::CompletionQueue queue_;
  EventLoop loop_{"journal", queue_};
};

}  // namespace

std::unique_ptr<Transport> JournalNodeTransport() { return std::make_unique<StreamTransport>(); }

}  // namespace weft::journal
