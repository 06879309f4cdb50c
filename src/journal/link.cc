#include "journal/link.h"

#include <future>
#include <utility>

#include "common/thread_pool.h"
#include "journal/voter_host.h"

namespace weft::journal {
namespace {

class EmbeddedLink final : public Link {
 public:
  EmbeddedLink(VoterHost& host, ThreadPool& threads) : host_(host), threads_(threads) {}

  void Send(quorum::Outgoing request, Done done) override {
    const bool accepted = threads_.TrySubmit(
        [&host = host_, sent = std::make_shared<quorum::Outgoing>(std::move(request)),
         done = std::move(done)] { done(host.Handle(sent->request())); });
    INVARIANT(accepted, "the embedded journal has no thread");
  }
  // Only the disk can keep a request waiting, and it cannot be hurried.
  void Interrupt() override {}
  void Close() override {}

 private:
  VoterHost& host_;
  ThreadPool& threads_;
};

class DirectoryTransport final : public Transport {
 public:
  DirectoryTransport(Disk& disk, const Clock& clock, std::string directory)
      : host_(disk, clock, std::move(directory)) {}

  std::shared_ptr<Link> LinkTo(const std::string& /*voter*/) override {
    return std::make_shared<EmbeddedLink>(host_, threads_);
  }

 private:
  // One writes while the other is in the `done` of the request before.
  static constexpr std::size_t kThreads = 2;

  VoterHost host_;
  ThreadPool threads_{"journal", kThreads, kThreads};
};

}  // namespace

std::unique_ptr<Transport> EmbeddedTransport(Disk& disk, const Clock& clock,
                                             std::string directory) {
  return std::make_unique<DirectoryTransport>(disk, clock, std::move(directory));
}

Result<quorum::Response> Call(Link& link, quorum::Request request, Duration patience) {
  const auto promise = std::make_shared<std::promise<Result<quorum::Response>>>();
  std::future<Result<quorum::Response>> response = promise->get_future();
  link.Send(quorum::Outgoing(std::move(request)), [promise](Result<quorum::Response> outcome) {
    promise->set_value(std::move(outcome));
  });
  if (response.wait_for(patience) == std::future_status::timeout) link.Interrupt();
  return response.get();
}

}  // namespace weft::journal
