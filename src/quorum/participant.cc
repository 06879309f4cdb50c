#include "quorum/participant.h"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "quorum/bid.h"
#include "quorum/follower.h"
#include "quorum/writer.h"

namespace weft::quorum {
namespace {

constexpr std::chrono::milliseconds kLongestTick(100);
constexpr std::chrono::milliseconds kBackoff(30);
// A stream that broke while it was idle fails once.
constexpr int kReleaseAttempts = 2;

Error NotTheWriter() { return Fail(Code::kStandby, "this is not the journal's writer"); }

}  // namespace

// The succession of roles: Follower, Bid, Writer, and Follower again after any setback.
class Participant::Parts {
 public:
  struct Channel {
    std::array<std::uint64_t, 2> asked_by{};  // By lane: the `turn` of the role; 0 for a Release.
    Request::Release release;
    int releases_due = 0;
    std::uint64_t releasing = 0;  // The writer id in the last Release sent.
  };

  Parts(Options options, const Clock& given_clock)
      : clock(given_clock), context(std::move(options)), channels(context.roster.size()) {
    context.now = clock.Now();
  }

  Writer* serving() const { return writer != nullptr && writer->serving() ? writer : nullptr; }

  template <typename Next, typename... Args>
  Next* Become(Args&&... args) {
    auto next = std::make_unique<Next>(context, std::forward<Args>(args)...);
    Next* const result = next.get();
    Retire();
    role = std::move(next);
    return result;
  }

  void Retire() {
    role.reset();
    follower = nullptr;
    bid = nullptr;
    writer = nullptr;
    ++turn;
  }

  void Advance() {
    if (follower != nullptr) AdvanceFollower();
    if (bid != nullptr) AdvanceBid();
    if (writer != nullptr) AdvanceWriter();
    channels.resize(context.roster.size());
  }

  void AdvanceFollower() {
    if (std::optional<Ended> verdict = follower->Verdict()) return EndRun(*std::move(verdict));
    if (const std::optional<Epoch> epoch = follower->WinnableEpoch()) bid = Become<Bid>(*epoch);
  }

  void AdvanceBid() {
    if (context.stance != Stance::kCandidate) return Withdraw();
    if (bid->WonLog() != nullptr) {
      writer = Become<Writer>(*bid);
    } else if (bid->IsHopeless()) {
      Withdraw();
    }
  }

  void AdvanceWriter() {
    const Result<void> advanced = writer->Advance();
    if (!writer->serving()) {
      if (!advanced || context.stance != Stance::kCandidate) Withdraw();
    } else if (!advanced) {
      EndRun({Ending::kDeposed, advanced.error()});
    }
  }

  // The NameNode has heard of no election, so its run goes on.
  void Withdraw() {
    Release({});
    // With no rival there is no tie to break, and only a fault to wait out.
    const Duration backoff =
        context.uses_leases() ? context.Jitter(context.Stretch(kBackoff)) : kRetryPause;
    ++context.setbacks;
    follower = Become<Follower>(backoff);
  }

  void EndRun(Ended ended, const std::string& successor = {}) {
    if (serving() != nullptr) {
      writer->AbandonChange(ended.cause);
      while (writer->HasEvent()) last_events.push_back(writer->TakeEvent());
    }
    last_events.emplace_back(std::move(ended));
    Release(successor);
    Retire();
  }

  void Release(const std::string& successor) {
    if ((bid == nullptr && writer == nullptr) || !context.uses_leases()) return;
    Request::Release release;
    release.set_writer_id(bid != nullptr ? bid->writer_id() : writer->writer_id());
    release.set_successor(successor);
    if (writer != nullptr) *release.mutable_committed() = ToProto(writer->committed());
    for (std::size_t peer = 0; peer < channels.size(); ++peer) {
      if (!context.roster[peer].seated) continue;
      channels[peer].release = release;
      channels[peer].releases_due = kReleaseAttempts;
    }
  }

  Result<void> ChangeMembers(Result<void> (Writer::*change)(const std::string&),
                             const std::string& address) {
    if (serving() == nullptr) return NotTheWriter();
    context.now = clock.Now();
    RETURN_IF_ERROR((writer->*change)(address));
    channels.resize(context.roster.size());
    Advance();
    return {};
  }

  const Clock& clock;
  Context context;
  std::vector<Channel> channels;  // By peer.

  std::unique_ptr<Role> role;  // Null between runs. Otherwise one of the next three is it.
  Follower* follower = nullptr;
  Bid* bid = nullptr;
  Writer* writer = nullptr;
  std::uint64_t turn = 1;
  std::deque<Event> last_events;  // Of a run that has ended.
};

Participant::Participant(Options options, const Clock& clock)
    : parts_(std::make_unique<Parts>(std::move(options), clock)) {}

Participant::~Participant() = default;

std::size_t Participant::peers() const { return parts_->context.roster.size(); }

const std::string& Participant::address(std::size_t peer) const {
  return parts_->context.roster[peer].address;
}

const std::optional<Error>& Participant::fault(std::size_t peer) const {
  return parts_->context.roster[peer].fault;
}

bool Participant::HasRequest(std::size_t peer, Lane lane) const {
  if (parts_->context.roster[peer].busy(lane)) return false;
  if (lane == Lane::kLease && parts_->channels[peer].releases_due > 0) return true;
  return parts_->role != nullptr && parts_->role->HasRequest(peer, lane);
}

Outgoing Participant::TakeRequest(std::size_t peer, Lane lane) {
  INVARIANT(HasRequest(peer, lane), "there is nothing to ask of {}", address(peer));
  Parts::Channel& channel = parts_->channels[peer];
  const bool releases = lane == Lane::kLease && channel.releases_due > 0;
  Outgoing outgoing = [&] {
    if (!releases) return parts_->role->TakeRequest(peer, lane, parts_->clock.Now());
    Request request = parts_->context.NewRequest();
    *request.mutable_release() = channel.release;
    channel.releasing = channel.release.writer_id();
    return Outgoing(std::move(request));
  }();
  channel.asked_by[static_cast<std::size_t>(lane)] = releases ? 0 : parts_->turn;
  parts_->context.roster[peer].outstanding[static_cast<std::size_t>(lane)] = true;
  return outgoing;
}

void Participant::OnResponse(std::size_t peer, Lane lane, Result<Response> response) {
  bool& outstanding = parts_->context.roster[peer].outstanding[static_cast<std::size_t>(lane)];
  INVARIANT(outstanding, "{} was asked nothing", address(peer));
  outstanding = false;
  parts_->context.now = parts_->clock.Now();
  Parts::Channel& channel = parts_->channels[peer];
  const std::uint64_t asked_by = channel.asked_by[static_cast<std::size_t>(lane)];
  if (asked_by == parts_->turn) {
    parts_->role->OnResponse(peer, lane, std::move(response));
  } else if (asked_by == 0 && channel.releasing == channel.release.writer_id()) {
    channel.releases_due = response ? 0 : channel.releases_due - 1;
  }
  parts_->Advance();
}

Instant Participant::NextTick() const {
  Alarm alarm(parts_->context.now, kLongestTick);
  if (parts_->role != nullptr) parts_->role->SetAlarm(alarm);
  return alarm.at();
}

void Participant::Tick() {
  parts_->context.now = parts_->clock.Now();
  parts_->Advance();
}

bool Participant::HasEvent() const {
  if (parts_->writer != nullptr) return parts_->writer->HasEvent();
  if (parts_->follower != nullptr) return parts_->follower->HasBatch();
  return !parts_->last_events.empty();
}

Event Participant::TakeEvent() {
  INVARIANT(HasEvent(), "there is no event");
  if (parts_->role == nullptr) {
    Event event = std::move(parts_->last_events.front());
    parts_->last_events.pop_front();
    return event;
  }
  Event event = parts_->writer != nullptr ? parts_->writer->TakeEvent()
                                          : Replayed{parts_->follower->TakeBatch()};
  if (const auto* replayed = std::get_if<Replayed>(&event)) {
    parts_->context.delivered = EndOf(replayed->batch);
    parts_->Advance();
  }
  return event;
}

Instant Participant::LeaseEnd() const {
  return parts_->serving() != nullptr ? parts_->writer->lease_end() : Instant::min();
}

void Participant::Follow(Position applied) {
  INVARIANT(parts_->role == nullptr && parts_->last_events.empty(), "the last run has not ended");
  parts_->context.now = parts_->clock.Now();
  parts_->context.delivered = applied;
  parts_->follower = parts_->Become<Follower>(Duration());
}

void Participant::Abort(Error cause) {
  Ended ended = {Ending::kFailed, std::move(cause)};
  if (parts_->role != nullptr) {
    parts_->EndRun(std::move(ended));
  } else if (!parts_->last_events.empty()) {
    parts_->last_events.back() = std::move(ended);
  }
}

bool Participant::IsReleasing() const {
  for (std::size_t peer = 0; peer < peers(); ++peer) {
    if (parts_->channels[peer].releases_due > 0 && !fault(peer)) return true;
  }
  return false;
}

void Participant::SetStance(Stance stance) {
  parts_->context.now = parts_->clock.Now();
  parts_->context.stance = stance;
  if (stance == Stance::kCandidate && parts_->follower != nullptr) parts_->follower->Hurry();
  parts_->Advance();
}

void Participant::Resign(const std::string& successor) {
  if (parts_->serving() == nullptr) return;
  parts_->EndRun({Ending::kDeposed, Fail(Code::kStandby, "it has resigned")}, successor);
}

Result<TxId> Participant::Append(std::string payload) {
  if (parts_->serving() == nullptr) return NotTheWriter();
  return parts_->writer->Append(std::move(payload));
}

Result<void> Participant::CheckAvailable() const {
  return parts_->role != nullptr ? parts_->role->CheckAvailable() : Result<void>();
}

void Participant::Purge(TxId flushed) {
  if (parts_->serving() != nullptr) parts_->writer->Purge(flushed);
}

Result<std::vector<Member>> Participant::Members() const {
  if (parts_->serving() == nullptr) return NotTheWriter();
  return parts_->writer->Members();
}

Result<void> Participant::AddMember(const std::string& address) {
  return parts_->ChangeMembers(&Writer::AddMember, address);
}

Result<void> Participant::RemoveMember(const std::string& address) {
  return parts_->ChangeMembers(&Writer::RemoveMember, address);
}

}  // namespace weft::quorum
