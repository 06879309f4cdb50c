#include "journalnode/server.h"

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <utility>

#include "common/thread_pool.h"
#include "journal/link.h"
#include "quorum/voter.h"
#include "wire/clock_probe.h"
#include "wire/ipc_server.h"

namespace weft::journalnode {
namespace {

constexpr auto kExpiryPeriod = quorum::kWatchPatience / 4;
// Longer than a sound disk's sync, so that one thread does all the work.
constexpr std::chrono::milliseconds kHandlerPatience{10};
// A NameNode that has hung or gone would keep its share of the memory.
constexpr std::chrono::seconds kPeerTimeout{20};
// A hung disk keeps one for each request that it has been sent.
constexpr std::size_t kMaxHandlers = 512;
constexpr std::size_t kMaxWaitingFetches = 4096;
// Besides those that wait for the disk.
constexpr std::size_t kLeastArrivingBytes = 32 * kMiB;

std::size_t WeightOf(const quorum::Batch& batch) {
  std::size_t weight = 0;
  for (const quorum::Entry& entry : batch.entries()) weight += quorum::Weight(entry);
  return weight;
}

class IpcJournalServer final : public Server {
 public:
  IpcJournalServer(Journals& journals, const Memory& memory)
      : journals_(journals),
        max_arriving_bytes_(std::max(memory.append_bytes, kLeastArrivingBytes)),
        appends_("entries that wait for its disk", memory.append_bytes),
        answers_("answers that NameNodes have yet to read", memory.answer_bytes) {}

  Result<void> Start(const Address& address) {
    wire::IpcProtocol protocol(journal::kJournalProtocol);
    protocol.ServeLater<quorum::Request, quorum::Response>(
        journal::kJournalMethod, [this](quorum::Request request, const Reply& reply) {
          OnRequest({.request = std::move(request), .reply = reply});
        });
    wire::ServeClock(SystemClock(), protocol);
    ASSIGN_OR_RETURN(server_, wire::IpcServer::Start({.address = address,
                                                      .handler_threads = kMaxHandlers,
                                                      .patience = kHandlerPatience,
                                                      .max_arriving_bytes = max_arriving_bytes_,
                                                      .peer_timeout = kPeerTimeout},
                                                     {std::move(protocol)}));
    return {};
  }

  std::uint16_t port() const override { return server_->port(); }
  wire::IpcActivity Activity() const override { return server_->Activity(); }

 private:
  using Reply = wire::Reply<quorum::Response>;

  struct Exchange {
    quorum::Request request;
    Reply reply;
    Instant held_until{};
  };

  void OnRequest(Exchange exchange) {
    std::unique_lock lock(mutex_);
    if (journals_.ShouldHold(exchange.request)) {
      exchange.held_until = SystemClock().Now() + quorum::kWatchPatience - kExpiryPeriod;
      held_.push_back(std::move(exchange));
      return;
    }
    lock.unlock();
    if (exchange.request.poll().has_after()) {
      Fetch(exchange);
    } else {
      Answer(exchange);
    }
    ReleaseHeld();
  }

  // The allocator keeps a batch's worth of memory for each thread that has read one, so fetches
  // that overlap share a thread.
  void Fetch(const Exchange& exchange) {
    const auto answer = [this](const Exchange& fetch) {
      Answer(fetch);
      --fetches_;
    };
    if (fetches_++ == 0) return answer(exchange);
    if (fetcher_.TrySubmit(std::bind_front(answer, exchange))) return;
    --fetches_;
    exchange.reply(quorum::ToRefusal(
        Fail(Code::kRetryLater, "{} fetches are waiting, which is the limit", kMaxWaitingFetches)));
  }

  void Answer(const Exchange& exchange) {
    Result<quorum::Response> response = Handle(exchange);
    exchange.reply(response ? *std::move(response) : quorum::ToRefusal(response.error()));
  }

  // What the writer reads is not counted, so that no follower can hold up a recovery.
  Result<quorum::Response> Handle(const Exchange& exchange) {
    ASSIGN_OR_RETURN(const Allowance::Share append,
                     appends_.Take(WeightOf(exchange.request.append().batch())));
    ASSIGN_OR_RETURN(quorum::Response response, journals_.Handle(exchange.request));
    ASSIGN_OR_RETURN(Allowance::Share answer, answers_.Take(WeightOf(response.state().batch())));
    exchange.reply.KeepUntilSent(std::make_shared<Allowance::Share>(std::move(answer)));
    return response;
  }

  void ReleaseHeld() {
    std::list<Exchange> due;
    std::unique_lock lock(mutex_);
    for (auto next = held_.begin(); next != held_.end();) {
      const auto held = next++;
      if (SystemClock().Now() >= held->held_until || !journals_.ShouldHold(held->request)) {
        due.splice(due.end(), held_, held);
      }
    }
    lock.unlock();
    for (const Exchange& exchange : due) Answer(exchange);
  }

  Journals& journals_;
  const std::size_t max_arriving_bytes_;
  Allowance appends_;
  Allowance answers_;

  std::mutex mutex_;  // Guards held_.
  std::list<Exchange> held_;

  std::atomic<std::size_t> fetches_ = 0;  // Running or waiting.
  ThreadPool fetcher_{"fetches", 1, kMaxWaitingFetches};
  PeriodicTask expiry_{"watches", kExpiryPeriod, [this] { ReleaseHeld(); }};
  std::unique_ptr<wire::IpcServer> server_;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::Listen(const Address& address, Journals& journals,
                                               const Memory& memory) {
  auto server = std::make_unique<IpcJournalServer>(journals, memory);
  RETURN_IF_ERROR(server->Start(address));
  return server;
}

}  // namespace weft::journalnode
