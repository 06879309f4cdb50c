#include "quorum/writer.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

namespace weft::quorum {
namespace {

// An idle writer still learns, this often, that a voter cannot be written to.
constexpr std::chrono::seconds kHeartbeat(1);

}  // namespace

Writer::Writer(Context& context, const Bid& won)
    : context_(context),
      roster_(context.roster),
      writer_id_(won.writer_id()),
      epoch_(won.epoch()),
      owned_through_(epoch_),
      raising_to_(epoch_),
      lease_(context, writer_id_),
      progressed_at_(context.now),
      replicas_(roster_.size()),
      log_(*won.WonLog()),
      epoch_start_(log_.last().Next()),
      reported_(context.delivered.txid),
      inherited_(epoch_start_) {
  auto start = std::make_shared<Entry>();
  start->set_epoch(epoch_.value());
  start->set_kind(Entry::EPOCH_START);
  log_.Add(std::move(start));
  for (const std::size_t voter : roster_.voters()) {
    const View* grant = won.GrantOf(voter);
    if (grant == nullptr) continue;
    if (const Result<void> opened = OpenSession(voter, *grant); !opened) {
      OnFault(voter, Call::kClaim, opened.error());
    }
  }
}

Position Writer::committed() const {
  return committed_ == TxId() ? Position() : Position{epoch_, committed_};
}

// The txid that the voter's next batch follows.
TxId Writer::Resumption(const Session& session) const {
  return std::max(session.matched, log_.base());
}

// The txid after which `reader` needs entries that only voters have, if it does.
std::optional<TxId> Writer::Awaited(std::optional<std::size_t> reader) const {
  if (!reader) {
    if (committed_ == TxId() || reported_.Next() >= epoch_start_) return std::nullopt;
    return reported_;
  }
  const Replica& replica = replicas_[*reader];
  if (!replica.session || replica.asked.call == Call::kAppend) return std::nullopt;
  const TxId previous = Resumption(*replica.session);
  if (previous >= log_.last_evicted()) return std::nullopt;
  return previous;
}

bool Writer::CanSupply(std::size_t peer, TxId txid) const {
  const std::optional<Session>& session = replicas_[peer].session;
  return session && session->view.outline.base().txid < txid && txid <= session->matched;
}

// Whether the reader lags, with nobody in reach to copy from.
bool Writer::IsStranded(std::optional<std::size_t> reader) const {
  const std::optional<TxId> previous = Awaited(reader);
  if (!previous) return false;
  for (std::size_t peer = 0; peer < replicas_.size(); ++peer) {
    if (CanSupply(peer, previous->Next())) return false;
  }
  return true;
}

Writer::Fetch& Writer::FetchOf(std::optional<std::size_t> reader) {
  return reader ? replicas_[*reader].fetch : replay_;
}

// The replay goes first, since the NameNode is waiting for it.
std::optional<Writer::Asked> Writer::NextRead(std::size_t peer) const {
  const auto read_for = [&](std::optional<std::size_t> reader, const Fetch& fetch,
                            TxId wanted) -> std::optional<Asked> {
    if (fetch.batch || context_.now < fetch.awaited_until) return std::nullopt;
    const std::optional<TxId> previous = Awaited(reader);
    if (!previous || !CanSupply(peer, previous->Next())) return std::nullopt;
    return Asked{.call = Call::kRead,
                 .previous = *previous,
                 .last = std::min(wanted, replicas_[peer].session->matched),
                 .reader = reader};
  };
  std::optional<Asked> read = read_for(std::nullopt, replay_, TxId(epoch_start_.value() - 1));
  for (std::size_t reader = 0; !read && reader < replicas_.size(); ++reader) {
    read = read_for(reader, replicas_[reader].fetch, log_.last_evicted());
  }
  return read;
}

bool Writer::CanAppend(std::size_t peer) const {
  if (Awaited(peer)) return replicas_[peer].fetch.batch.has_value();
  const Session& session = *replicas_[peer].session;
  return session.append_due || session.matched < log_.last() || session.stamp < roster_.stamp() ||
         context_.now >= session.next_heartbeat;
}

Writer::Call Writer::NextCall(std::size_t peer) const {
  const Replica& replica = replicas_[peer];
  if (!IsWanted(peer) || context_.now < replica.rest_until) return Call::kNone;
  if (ShouldEnroll(peer)) return Call::kEnroll;
  if (!replica.session) return Call::kClaim;
  if (replica.session->view.promised < raising_to_) return Call::kRaise;
  // Appends and reads take turns, so that neither commits nor catching up can starve.
  const bool can_append = CanAppend(peer);
  if (can_append && replica.last_call != Call::kAppend) return Call::kAppend;
  if (NextRead(peer)) return Call::kRead;
  return can_append ? Call::kAppend : Call::kNone;
}

bool Writer::HasRequest(std::size_t peer, Lane lane) const {
  return lane == Lane::kLog ? NextCall(peer) != Call::kNone : lease_.HasRequest(peer, committed());
}

Outgoing Writer::TakeRequest(std::size_t peer, Lane lane, Instant sent) {
  if (lane == Lane::kLease) return Outgoing(lease_.TakeRequest(peer, committed(), sent));
  Replica& replica = replicas_[peer];
  const Call call = replica.last_call = NextCall(peer);
  if (call == Call::kAppend) return TakeAppend(peer, sent);
  if (call == Call::kRead) return Outgoing(TakeRead(peer, sent));
  replica.asked = {.call = call};
  if (call == Call::kEnroll) return Outgoing(TakeEnroll(peer));
  return Outgoing(call == Call::kRaise
                      ? context_.NewPromise(Request::Promise::RAISE, raising_to_, writer_id_)
                      : context_.NewPromise(Request::Promise::CLAIM, owned_through_, writer_id_));
}

Outgoing Writer::TakeAppend(std::size_t peer, Instant sent) {
  Replica& replica = replicas_[peer];
  Session& session = *replica.session;
  Request request = context_.NewRequest(session.view.voter_id);
  Request::Append& append = *request.mutable_append();
  Batch& batch = *append.mutable_batch();
  std::vector<SharedEntry> shared;
  if (Awaited(peer)) {
    batch = *std::move(replica.fetch.batch);
  } else {
    *batch.mutable_previous() = ToProto(log_.outline().At(Resumption(session)));
    shared = log_.EntriesAfter(Resumption(session));
  }
  replica.fetch = {};
  const TxId last(EndOf(batch).txid.value() + shared.size());

  append.set_writer_id(writer_id_);
  append.set_load_id(session.view.load_id);
  append.set_restart(session.matched < TxId(batch.previous().txid()));
  append.set_purge_through(purge_through_.value());
  append.set_reaches_end(last == log_.last());
  *append.mutable_committed() = ToProto(committed());
  if (session.stamp < roster_.stamp()) *append.mutable_membership() = roster_.membership();
  replica.asked = {
      .call = Call::kAppend, .last = last, .levels = last >= committed_, .stamp = roster_.stamp()};
  session.append_due = false;
  session.next_heartbeat = sent + kHeartbeat;
  return Outgoing(std::move(request), std::move(shared));
}

Request Writer::TakeRead(std::size_t peer, Instant sent) {
  Replica& replica = replicas_[peer];
  replica.asked = *NextRead(peer);
  FetchOf(replica.asked.reader).awaited_until = sent + kReadPatience;
  Request request = context_.NewRequest(replica.session->view.voter_id);
  Request::Read& read = *request.mutable_read();
  read.set_writer_id(writer_id_);
  read.set_first_txid(replica.asked.previous.Next().value());
  read.set_last_txid(replica.asked.last.value());
  return request;
}

void Writer::OnResponse(std::size_t peer, Lane lane, Result<Response> response) {
  if (lane == Lane::kLease) return OnRenewed(peer, response);
  const Asked asked = std::exchange(replicas_[peer].asked, {});
  if (asked.call == Call::kNone) return;  // The peer was dropped meanwhile.
  if (asked.call == Call::kRead) FetchOf(asked.reader).awaited_until = {};
  if (const Result<void> accepted = Accept(peer, asked, response); accepted) {
    roster_[peer].NoteAnswer(asked.call == Call::kAppend);
  } else {
    OnFault(peer, asked.call, accepted.error());
  }
}

Result<void> Writer::Accept(std::size_t peer, const Asked& asked, Result<Response>& response) {
  if (asked.call == Call::kClaim || asked.call == Call::kRaise) return OnState(peer, response);
  if (asked.call == Call::kRead && !serving_ && !response &&
      response.error().code() == Code::kChecksum && asked.previous >= log_.base()) {
    roster_[peer].unreadable = log_.outline().At(asked.previous.Next());
  }
  RETURN_IF_ERROR(response);
  if (asked.call == Call::kRead) return OnBatch(asked, std::move(*response->mutable_batch()));
  if (!response->has_done()) return Misfit();
  if (asked.call == Call::kAppend) OnAppended(peer, asked, response->done());
  return {};
}

void Writer::OnAppended(std::size_t peer, const Asked& asked, const Response::Done& done) {
  Session& session = *replicas_[peer].session;
  if (asked.last > session.matched) {
    progressed_at_ = context_.now;
    if (change_ && change_->peer == peer && !session.level) change_->progressed_at = context_.now;
  }
  session.matched = asked.last;
  session.level = asked.levels;
  session.stamp = std::max(session.stamp, asked.stamp);
  session.view.rotten = done.rotten();
}

Result<void> Writer::OnBatch(const Asked& asked, Batch batch) {
  Fetch& fetch = FetchOf(asked.reader);
  if (fetch.batch || Awaited(asked.reader) != asked.previous) return {};  // It has moved on.
  if (batch.entries().empty() || FromProto(batch.previous()) != log_.outline().At(asked.previous) ||
      EndOf(batch).txid > asked.last || !log_.outline().Holds(EndOf(batch))) {
    return Fail(Code::kProtocol, "it sent other entries than those after txid {}", asked.previous);
  }
  fetch.batch = std::move(batch);
  return {};
}

void Writer::OnFault(std::size_t peer, Call call, const Error& error) {
  Replica& replica = replicas_[peer];
  // A first failure is often just a stream that broke while it was idle.
  if (call != Call::kAppend || roster_[peer].fault) replica.rest_until = context_.now + kRetryPause;
  roster_[peer].NoteFault(error, call == Call::kAppend);
  replica.session.reset();
  replica.fetch = {};
}

void Writer::AdvanceCommit() {
  std::array<TxId, kMaxMembers> matched{};
  std::size_t voters = 0;
  for (const std::size_t voter : roster_.voters()) {
    const Session* session = VoteOf(voter);
    matched[voters++] = session != nullptr ? session->matched : TxId();
  }
  std::ranges::sort(matched, std::greater());
  // An older epoch's entry can still be overwritten on a majority, until one of ours follows it.
  const TxId on_majority = matched[roster_.majority() - 1];
  if (on_majority >= epoch_start_) committed_ = std::max(committed_, on_majority);

  TxId on_all = committed_;
  for (std::size_t peer = 0; peer < replicas_.size(); ++peer) {
    const std::optional<Session>& session = replicas_[peer].session;
    if (IsWanted(peer)) on_all = std::min(on_all, session ? session->matched : TxId());
  }
  log_.Evict(on_all, committed_, context_.options.retained_bytes);
}

Result<void> Writer::Advance() {
  AdvanceCommit();
  RETURN_IF_ERROR(AnswerRivals());
  if (!serving_) return CheckProgress();
  Reconfigure();
  return {};
}

void Writer::SetAlarm(Alarm& alarm) const {
  lease_.SetAlarm(alarm);
  alarm.Consider(replay_.awaited_until);
  for (const Replica& replica : replicas_) {
    alarm.Consider(replica.rest_until);
    alarm.Consider(replica.fetch.awaited_until);
    if (replica.session) alarm.Consider(replica.session->next_heartbeat);
  }
}

bool Writer::HasEvent() const {
  if (serving_) return reported_ < committed_ || changed_;
  return replay_.batch || (committed_ != TxId() && !Awaited(std::nullopt) && lease_.held());
}

Event Writer::TakeEvent() {
  if (replay_.batch) {
    Batch batch = *std::exchange(replay_.batch, std::nullopt);
    reported_ = EndOf(batch).txid;
    progressed_at_ = context_.now;
    return Replayed{std::move(batch)};
  }
  if (changed_) return *std::exchange(changed_, std::nullopt);
  reported_ = committed_;
  if (std::exchange(serving_, true)) return Committed{committed_};
  context_.setbacks = 0;
  FollowPurges();
  return Elected{epoch_, committed_};
}

Result<TxId> Writer::Append(std::string payload) {
  auto entry = std::make_shared<Entry>();
  entry->set_epoch(epoch_.value());
  entry->set_payload(std::move(payload));
  const std::size_t waiting = log_.WeightAfter(committed_);
  if (waiting + Weight(*entry) > context_.options.max_uncommitted_bytes) {
    return Fail(Code::kRetryLater, "{} bytes already wait for the journal", waiting);
  }
  log_.Add(std::move(entry));
  return log_.last();
}

Result<void> Writer::CheckAvailable() const {
  return roster_.CheckAvailable([this](std::size_t voter) -> std::string_view {
    if (const Error* outage = lease_.OutageOf(voter)) return outage->message();
    return IsStranded(voter) ? "it lacks entries that no JournalNode in reach can supply" : "";
  });
}

void Writer::Purge(TxId flushed) {
  // One entry stays, so that a voter which starts anew at the base has something to store.
  const TxId through = std::min(flushed, TxId(committed_.value() - 1));
  if (through <= purge_through_) return;
  purge_through_ = through;
  log_.MoveBase(through);
  for (Replica& replica : replicas_) {
    if (replica.session) replica.session->append_due = true;
  }
}

}  // namespace weft::quorum
