#include "quorum/writer.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace weft::quorum {
namespace {

// An idle writer still learns, this often, that a voter is gone or that it is outbid.
constexpr int kHeartbeatTicks = 10;

}  // namespace

Writer::Writer(Options options)
    : options_(std::move(options)),
      peers_(options_.voters.size()),
      fetches_(peers_.size() + 1),
      reported_(options_.applied) {}

std::size_t Writer::CountSessions() const {
  return std::ranges::count_if(peers_, [](const Peer& peer) { return peer.session.has_value(); });
}

// The txid that the voter's next batch follows.
TxId Writer::Resumption(const Session& session) const {
  return std::max(session.matched, log_.base());
}

// The txid after which `reader` needs entries that only voters have, if it does.
std::optional<TxId> Writer::Awaited(std::size_t reader) const {
  if (reader == replay_reader()) {
    if (phase_ != Phase::kReplaying || reported_.Next() >= epoch_start_) return std::nullopt;
    return reported_;
  }
  const Peer& peer = peers_[reader];
  if (!peer.session || peer.outstanding.call == Call::kAppend) return std::nullopt;
  const TxId previous = Resumption(*peer.session);
  if (previous >= log_.last_evicted()) return std::nullopt;
  return previous;
}

std::optional<std::size_t> Writer::SourceOf(TxId txid) const {
  for (std::size_t i = 0; i < peers_.size(); ++i) {
    const std::size_t voter = (preferred_source_ + i) % peers_.size();
    const std::optional<Session>& session = peers_[voter].session;
    if (session && session->purged < txid && txid <= session->matched) return voter;
  }
  return std::nullopt;
}

// The replay goes first, since the NameNode is waiting for it.
std::optional<std::size_t> Writer::ReaderFor(std::size_t voter) const {
  for (std::size_t reader = fetches_.size(); reader-- > 0;) {
    if (fetches_[reader].under_way || fetches_[reader].batch) continue;
    const std::optional<TxId> previous = Awaited(reader);
    if (previous && SourceOf(previous->Next()) == voter) return reader;
  }
  return std::nullopt;
}

bool Writer::CanAppend(std::size_t voter) const {
  const std::optional<Session>& session = peers_[voter].session;
  if (!session) return false;
  if (Awaited(voter)) return fetches_[voter].batch.has_value();
  return session->append_due || session->matched < log_.last();
}

Writer::Call Writer::NextCall(std::size_t voter) const {
  const Peer& peer = peers_[voter];
  if (phase_ == Phase::kEnded || peer.resting || peer.outstanding.call != Call::kNone) {
    return Call::kNone;
  }
  if (!peer.session) return Call::kPromise;
  if (phase_ <= Phase::kBidding) return Call::kNone;
  // Appends and reads take turns, so that neither commits nor catching up can starve.
  const bool can_append = CanAppend(voter);
  if (can_append && peer.last_call != Call::kAppend) return Call::kAppend;
  if (ReaderFor(voter)) return Call::kRead;
  return can_append ? Call::kAppend : Call::kNone;
}

bool Writer::HasRequest(std::size_t voter) const { return NextCall(voter) != Call::kNone; }

Request Writer::TakeRequest(std::size_t voter) {
  const Call call = NextCall(voter);
  INVARIANT(call != Call::kNone, "nothing to ask of voter {}", voter);
  Request request;
  request.set_cluster_id(options_.cluster_id);
  if (call == Call::kAppend) {
    FillAppend(voter, *request.mutable_append());
  } else if (call == Call::kRead) {
    FillRead(voter, *request.mutable_read());
  } else {
    request.mutable_promise()->set_epoch(epoch_.value());
    request.mutable_promise()->set_writer_id(options_.writer_id);
  }
  Peer& peer = peers_[voter];
  peer.last_call = peer.outstanding.call = call;
  peer.outstanding.epoch = epoch_;
  return request;
}

void Writer::FillAppend(std::size_t voter, Request::Append& append) {
  Peer& peer = peers_[voter];
  INVARIANT(peer.session, "voter {} has made no promise", voter);
  Session& session = *peer.session;
  std::optional<Batch> fetched = std::exchange(fetches_[voter].batch, std::nullopt);
  Batch& batch = *append.mutable_batch();
  batch = fetched && Awaited(voter) ? *std::move(fetched) : log_.BatchAfter(Resumption(session));

  append.set_epoch(epoch_.value());
  append.set_restart(session.matched < TxId(batch.previous().txid()));
  append.set_purge_through(purge_through_.value());
  peer.outstanding.last = EndOf(batch).txid;
  append.set_reaches_end(peer.outstanding.last == log_.last());
  session.append_due = false;
  session.quiet_ticks = 0;
}

void Writer::FillRead(std::size_t voter, Request::Read& read) {
  Peer& peer = peers_[voter];
  const std::optional<std::size_t> reader = ReaderFor(voter);
  const std::optional<TxId> previous = reader ? Awaited(*reader) : std::nullopt;
  INVARIANT(reader && previous && peer.session, "nothing to read from voter {}", voter);
  const TxId wanted =
      *reader == replay_reader() ? TxId(epoch_start_.value() - 1) : log_.last_evicted();
  fetches_[*reader].under_way = true;
  peer.outstanding.reader = *reader;
  peer.outstanding.previous = *previous;
  peer.outstanding.last = std::min(wanted, peer.session->matched);
  read.set_epoch(epoch_.value());
  read.set_first_txid(previous->Next().value());
  read.set_last_txid(peer.outstanding.last.value());
}

void Writer::OnResponse(std::size_t voter, Result<Response> response) {
  Peer& peer = peers_[voter];
  const Outstanding asked = std::exchange(peer.outstanding, {});
  INVARIANT(asked.call != Call::kNone, "voter {} was asked nothing", voter);
  if (phase_ == Phase::kEnded || asked.epoch != epoch_) return;
  if (asked.call == Call::kRead) fetches_[asked.reader].under_way = false;

  const Result<void> accepted = response ? Accept(peer, asked, *response) : response.error();
  if (!accepted) {
    OnFault(voter, asked.call, accepted.error());
  } else if (!peer.resting && (asked.call == Call::kAppend || !peer.cannot_write)) {
    peer.fault.reset();
    peer.cannot_write = false;
  }
  if (phase_ > Phase::kBidding && phase_ != Phase::kEnded) AdvanceCommit();
}

Result<void> Writer::Accept(Peer& peer, const Outstanding& asked, Response& response) {
  if (asked.call == Call::kPromise && response.has_state()) return OnState(peer, response.state());
  if (response.has_outbid_by()) {
    OnOutbid(response.outbid_by());
    peer.session.reset();
    peer.resting = true;
    return {};
  }
  if (peer.session && asked.call == Call::kAppend && response.has_done()) {
    peer.session->matched = asked.last;
    return {};
  }
  if (peer.session && asked.call == Call::kRead && response.has_batch()) {
    return OnBatch(*peer.session, asked, std::move(*response.mutable_batch()));
  }
  return Fail(Code::kProtocol, "its response does not fit the request");
}

Result<void> Writer::OnBatch(Session& source, const Outstanding& asked, Batch batch) {
  if (batch.entries().empty()) {
    source.purged = asked.previous.Next();
    return {};
  }
  if (Awaited(asked.reader) != asked.previous) return {};  // The reader has moved on.
  if (Position::From(batch.previous()) != log_.outline().At(asked.previous) ||
      EndOf(batch).txid > asked.last || !log_.outline().Holds(EndOf(batch))) {
    return Fail(Code::kProtocol, "it sent other entries than those after txid {}", asked.previous);
  }
  fetches_[asked.reader].batch = std::move(batch);
  return {};
}

void Writer::OnFault(std::size_t voter, Call call, const Error& error) {
  Peer& peer = peers_[voter];
  // A first failure is often just a stream that broke while it was idle.
  peer.resting = call != Call::kAppend || peer.fault.has_value();
  peer.fault = error;
  if (call == Call::kAppend) {
    peer.cannot_write = error.code() != Code::kUnreachable && error.code() != Code::kTimeout;
  }
  peer.session.reset();
  fetches_[voter].batch.reset();
  if (call == Call::kRead) preferred_source_ = voter + 1;
}

void Writer::AdvanceCommit() {
  std::vector<TxId> matched;
  matched.reserve(peers_.size());
  for (const Peer& peer : peers_) matched.push_back(peer.session ? peer.session->matched : TxId());
  std::ranges::sort(matched, std::greater());
  // An older epoch's entry can still be overwritten on a majority, until one of ours follows it.
  const TxId on_majority = matched[majority() - 1];
  if (on_majority >= epoch_start_) {
    committed_ = std::max(committed_, on_majority);
    if (phase_ == Phase::kRecovering) phase_ = Phase::kReplaying;
  }
  log_.Evict(matched.back(), committed_, options_.retained_bytes);
}

void Writer::Tick() {
  if (NeedsNewBid()) Bid();
  for (Peer& peer : peers_) {
    peer.resting = false;
    if (peer.session && ++peer.session->quiet_ticks >= kHeartbeatTicks) {
      peer.session->append_due = true;
    }
  }
}

bool Writer::HasEvent() const {
  switch (phase_) {
    case Phase::kReplaying:
      return fetches_[replay_reader()].batch || !Awaited(replay_reader());
    case Phase::kServing:
      return reported_ < committed_;
    default:
      return ending_.has_value();
  }
}

Event Writer::TakeEvent() {
  INVARIANT(HasEvent(), "there is no event");
  if (ending_ && (!ending_->deposed || reported_ == committed_)) {
    Ended ended = *std::move(ending_);
    ending_.reset();
    return ended;
  }
  if (std::optional<Batch> batch = std::exchange(fetches_[replay_reader()].batch, std::nullopt)) {
    reported_ = EndOf(*batch).txid;
    return Replayed{*std::move(batch)};
  }
  reported_ = committed_;
  if (phase_ != Phase::kReplaying) return Committed{committed_};
  phase_ = Phase::kServing;
  return Elected{epoch_, committed_};
}

Result<void> Writer::Append(TxId txid, std::string payload) {
  if (phase_ != Phase::kServing) return Fail(Code::kStandby, "this is not the journal's writer");
  INVARIANT(txid == log_.last().Next(), "txid {} does not follow {}", txid, log_.last());
  Entry entry;
  entry.set_epoch(epoch_.value());
  entry.set_payload(std::move(payload));
  const std::size_t waiting = log_.WeightAfter(committed_);
  if (waiting + Weight(entry) > options_.max_uncommitted_bytes) {
    return Fail(Code::kRetryLater, "{} bytes already wait for the journal", waiting);
  }
  log_.Add(std::move(entry));
  return {};
}

// Whether the voter lags, with nobody in reach to copy from.
bool Writer::IsStranded(std::size_t voter) const {
  if (phase_ <= Phase::kBidding) return false;
  const std::optional<TxId> previous = Awaited(voter);
  return previous && !SourceOf(previous->Next());
}

Result<void> Writer::CheckAvailable() const {
  const Session* best = phase_ == Phase::kBidding ? BestGrant() : nullptr;
  const auto obstacle = [&](std::size_t voter) -> std::string_view {
    const Peer& peer = peers_[voter];
    if (peer.fault) return peer.fault->message();
    if (IsStranded(voter)) return "it lacks entries that no JournalNode in reach can supply";
    if (best != nullptr && peer.session && peer.session->cut > best->outline.last()) {
      return "it cut an unreadable last batch, which an absent JournalNode may hold";
    }
    return {};
  };
  std::size_t able = 0;
  for (std::size_t voter = 0; voter < peers_.size(); ++voter) {
    if (obstacle(voter).empty()) ++able;
  }
  if (able >= majority()) return {};

  Code code = Code::kRetryLater;
  std::string causes;
  for (std::size_t voter = 0; voter < peers_.size(); ++voter) {
    if (obstacle(voter).empty()) continue;
    causes += fmt::format("; {}: {}", options_.voters[voter], obstacle(voter));
    const std::optional<Error>& error = peers_[voter].fault;
    if (error && error->code() == Code::kNoSpace) code = Code::kNoSpace;
  }
  return Fail(code, "the journal needs {} of its {} copies and can write {}{}", majority(),
              peers_.size(), able, causes);
}

void Writer::Purge(TxId flushed) {
  if (phase_ != Phase::kServing) return;
  // One entry stays, so that a voter which starts anew at the base has something to store.
  const TxId through = std::min(flushed, TxId(committed_.value() - 1));
  if (through <= purge_through_) return;
  purge_through_ = through;
  log_.MoveBase(through);
  for (Peer& peer : peers_) {
    if (peer.session) peer.session->append_due = true;
  }
}

}  // namespace weft::quorum
