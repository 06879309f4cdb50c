#include "client/roster.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "hadoop/client_namenode.pb.h"
#include "wire/ipc.h"

namespace weft::client {
namespace {

/// However many calls wait, a NameNode is asked no more often.
constexpr Duration kQuestionInterval = std::chrono::milliseconds(20);
/// Also the age past which an answer is worthless.
constexpr Duration kQuestionTimeout = std::chrono::seconds(1);
constexpr Duration kObserverSearchTime = std::chrono::milliseconds(200);
constexpr Duration kRestAfterObserverFailure = std::chrono::seconds(1);

std::vector<std::size_t> ShuffledIndices(std::size_t count) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::shuffle(indices, std::minstd_rand(std::random_device()()));
  return indices;
}

}  // namespace

class Roster::Member {
 public:
  explicit Member(const wire::IpcClient::Options& options)
      : server(options), questioner_(Impatient(options)) {}

  /// The role that it has just reported, with INITIALIZING for one that cannot say. Nothing if the
  /// answer is yet to come.
  std::optional<hadoop::HaServiceState> Ask(Instant now, Duration patience = {}) {
    if (!question_) {
      if (now < asked_ + kQuestionInterval) return std::nullopt;
      asked_ = now;
      question_.emplace(questioner_, wire::CallLabel{.call_id = ++questions_}, "getHAServiceState",
                        hadoop::Empty(), answer_);
    }
    if (!question_->Await(patience)) return std::nullopt;
    const bool answered = question_->outcome().ok();
    question_.reset();
    if (now > asked_ + 2 * kQuestionTimeout) return std::nullopt;
    return answered ? answer_.state() : hadoop::INITIALIZING;
  }

  wire::IpcClient server;

 private:
  static wire::IpcClient::Options Impatient(wire::IpcClient::Options options) {
    options.connect_timeout = options.call_timeout = kQuestionTimeout;
    options.client_id = wire::IpcClient::NewClientId();
    return options;
  }

  // A connection of its own: no backlog delays a question, and a timeout ends no other call.
  wire::IpcClient questioner_;
  std::uint32_t questions_ = 0;
  Instant asked_ = Instant::min();
  hadoop::HaServiceStateResponse answer_;
  std::optional<wire::PendingCall> question_;
};

Roster::Roster(const Clock& clock, std::span<const Address> addresses, const std::string& user,
               const std::string& real_user, const NameNodeSettings& settings)
    : clock_(clock),
      observer_search_period_(settings.observer_search_period),
      next_observer_search_(clock.Now()) {
  INVARIANT(!addresses.empty(), "no NameNode to call");
  wire::IpcClient::Options options{.protocol = std::string(wire::kClientProtocol), .user = user};
  options.real_user = real_user;
  for (const Address& address : addresses) {
    options.server = address;
    members_.push_back(std::make_unique<Member>(options));
  }
  if (settings.random_order) NoteActive(ShuffledIndices(size()).front());
}

Roster::~Roster() = default;

wire::IpcClient& Roster::server(std::size_t index) { return members_[index]->server; }

void Roster::NoteActive(std::size_t index) {
  belief_ = {.active = static_cast<std::uint32_t>(index), .revision = belief().revision + 1};
}

void Roster::LeaveIfReplaced(std::size_t silent) {
  const std::unique_lock lock(asking_, std::try_to_lock);
  if (!lock) return;
  for (std::size_t other = 0; other < size(); ++other) {
    if (other == silent || members_[other]->Ask(clock_.Now()) != hadoop::ACTIVE) continue;
    NoteActive(other);
    server(silent).Disconnect(Fail(Code::kTimeout, "{} is silent, and {} is the active NameNode",
                                   server(silent).server().ToString(),
                                   server(other).server().ToString()));
    return;
  }
}

std::optional<std::size_t> Roster::Observer() {
  if (observer_ == kNone && clock_.Now() >= next_observer_search_.load()) FindObserver();
  const std::size_t observer = observer_;
  return observer == kNone ? std::nullopt : std::optional(observer);
}

void Roster::FindObserver() {
  const std::unique_lock lock(asking_, std::try_to_lock);
  if (!lock) return;
  // At random, so that clients spread over the observers.
  std::vector<std::size_t> unheard = ShuffledIndices(size());
  const Instant deadline = clock_.Now() + kObserverSearchTime;
  while (observer_ == kNone && !unheard.empty() && clock_.Now() < deadline) {
    std::erase_if(unheard, [&](std::size_t index) {
      const auto role = members_[index]->Ask(clock_.Now(), std::chrono::milliseconds(2));
      if (role == hadoop::ACTIVE) NoteActive(index);
      if (role == hadoop::OBSERVER && observer_ == kNone) observer_ = index;
      return role.has_value();
    });
  }
  next_observer_search_ = clock_.Now() + observer_search_period_;
}

void Roster::LeaveObserverIfGone(std::size_t silent) {
  const std::unique_lock lock(asking_, std::try_to_lock);
  if (!lock || members_[silent]->Ask(clock_.Now()) != hadoop::INITIALIZING) return;
  server(silent).Disconnect(
      Fail(Code::kTimeout, "the observer {} is silent", server(silent).server().ToString()));
}

void Roster::DropObserver(std::size_t index) {
  if (!observer_.compare_exchange_strong(index, kNone)) return;
  next_observer_search_ =
      clock_.Now() + std::min(kRestAfterObserverFailure, observer_search_period_);
}

}  // namespace weft::client
