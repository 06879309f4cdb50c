#include "quorum/voter.h"

#include <algorithm>
#include <utility>

#include "quorum/membership.h"

namespace weft::quorum {
namespace {

constexpr std::size_t kMaxClusterIdBytes = 1024;

Result<void> CheckNewRecord(const VoterRecord& record) {
  if (record.cluster_id().empty() || record.cluster_id().size() > kMaxClusterIdBytes) {
    return Fail(Code::kInvalidArgument, "a cluster id takes 1 to {} bytes, not {}",
                kMaxClusterIdBytes, record.cluster_id().size());
  }
  if (record.voter_id() == 0 || record.promised_epoch() >= kCounterLimit ||
      record.promised_epoch() < record.base().epoch()) {
    return Fail(Code::kInvalidArgument, "the voter's id or epoch is out of range");
  }
  RETURN_IF_ERROR(CheckPosition(FromProto(record.base())));
  return CheckMembership(record.membership());
}

Result<void> CheckPromise(const Request::Promise& promise) {
  if (promise.epoch() == 0 || promise.epoch() >= kCounterLimit) {
    return Fail(Code::kInvalidArgument, "epoch {} is out of range", promise.epoch());
  }
  if (promise.lease_ms() > kMaxLease.count()) {
    return Fail(Code::kInvalidArgument, "a lease of {} ms is past the limit of {}",
                promise.lease_ms(), kMaxLease.count());
  }
  if (promise.writer_id() == 0 || !Request::Promise::Kind_IsValid(promise.kind())) {
    return Fail(Code::kInvalidArgument, "the promise names no writer or no known kind");
  }
  return {};
}

bool CallsForReload(const Error& error) {
  return error.code() == Code::kNotFound || error.code() == Code::kRetryLater;
}

// Leases aside, whether the promise is to replace the one in `record`.
bool Supersedes(const Request::Promise& promise, const VoterRecord& record) {
  const bool same_writer = promise.writer_id() == record.promised_writer_id();
  if (promise.epoch() == record.promised_epoch()) {
    return promise.kind() == Request::Promise::CLAIM && !same_writer;
  }
  return promise.epoch() > record.promised_epoch() &&
         (promise.kind() != Request::Promise::RAISE || same_writer);
}

Result<void> CheckBatch(const Batch& batch, std::uint64_t promised_epoch) {
  RETURN_IF_ERROR(CheckPosition(FromProto(batch.previous())));
  std::uint64_t lowest = std::max<std::uint64_t>(batch.previous().epoch(), 1);
  for (const Entry& entry : batch.entries()) {
    if (entry.epoch() < lowest || entry.epoch() > promised_epoch) {
      return Fail(Code::kInvalidArgument, "an entry has epoch {}, outside {} to {}", entry.epoch(),
                  lowest, promised_epoch);
    }
    if (!Entry::Kind_IsValid(entry.kind())) {
      return Fail(Code::kUnsupported, "an entry is of unknown kind {}",
                  static_cast<int>(entry.kind()));
    }
    lowest = entry.epoch();
  }
  return {};
}

// Leaves out what the log has, so that a late copy of a request cannot cut off its successors.
Result<void> WriteWhatIsNew(VoterStorage& storage, const Batch& batch, bool restart) {
  const Outline& log = storage.outline();
  // What is purged was committed, and so is the same in every later writer's log.
  const auto has = [&](Position entry) { return entry.txid < log.base().txid || log.Holds(entry); };

  Position previous = FromProto(batch.previous());
  auto first_new = batch.entries().begin();
  for (; first_new != batch.entries().end(); ++first_new) {
    const Position position = {Epoch(first_new->epoch()), previous.txid.Next()};
    if (!has(position)) break;
    previous = position;
  }
  const bool has_news = first_new != batch.entries().end();
  if (!has_news && has(previous)) return {};
  const bool may_restart = restart && has_news && previous.txid > log.base().txid;
  if (!log.Holds(previous) && !may_restart) {
    return Fail(Code::kInvalidArgument, "the log lacks txid {} of epoch {}; it ends at txid {}",
                previous.txid, previous.epoch, log.last().txid);
  }
  if (first_new == batch.entries().begin()) return storage.Write(batch);
  Batch rest;
  *rest.mutable_previous() = ToProto(previous);
  rest.mutable_entries()->Add(first_new, batch.entries().end());
  return storage.Write(rest);
}

}  // namespace

Voter::Voter(VoterStorage& storage, const Clock& clock, std::uint64_t seed)
    : storage_(storage), lease_(clock), random_(seed) {}

Result<Response> Voter::Handle(const Request& request) {
  if (LaneOf(request) == Lane::kLease) return lease_.Handle(request);
  if (request.has_inspect()) {
    ASSIGN_OR_RETURN(const bool holds_data, storage_.HoldsData());
    Response response;
    response.mutable_inspection()->set_holds_data(holds_data);
    return response;
  }
  if (request.has_format()) return Reset(request.format().record(), VoterStorage::Remains::kErase);

  const Result<void> loaded = Load();
  // Damage must not hide that a copy is another cluster's, or it would be replaced.
  if (loaded || (damage_ && !storage_.record().cluster_id().empty())) {
    RETURN_IF_ERROR(CheckCluster(storage_.record().cluster_id(), request));
  }
  if (request.has_enroll() && (loaded || damage_ || loaded.error().code() == Code::kNotFound)) {
    return OnEnroll(request);
  }
  RETURN_IF_ERROR(loaded);
  Result<Response> response = Dispatch(request);
  if (!response && CallsForReload(response.error())) Unload();
  return response;
}

Result<void> Voter::Load() {
  if (loaded_) return {};
  if (damage_) return *damage_;
  Result<void> loaded = storage_.Load();
  if (loaded) {
    loaded_ = true;
    load_id_ = NewId(random_);
    lease_.Open(storage_.record());
  } else if (loaded.error().code() == Code::kChecksum) {
    damage_ = loaded.error();
  }
  return loaded;
}

void Voter::Unload() {
  lease_.Close();
  loaded_ = rotten_ = false;
  damage_.reset();
}

Result<Response> Voter::Reset(const VoterRecord& record, VoterStorage::Remains remains) {
  RETURN_IF_ERROR(CheckNewRecord(record));
  Unload();
  RETURN_IF_ERROR(storage_.Reset(record, remains));
  RETURN_IF_ERROR(Load());
  Response response;
  response.mutable_done();
  return response;
}

Result<Response> Voter::OnEnroll(const Request& request) {
  const Request::Enroll& enroll = request.enroll();
  const VoterRecord& old = storage_.record();
  if (loaded_ && (!rotten_ || request.voter_id() != old.voter_id())) {
    return Fail(Code::kStandby, "its copy of the journal is sound");
  }
  if (damage_ && old.cluster_id().empty() && !enroll.seated()) {
    return Fail(Code::kInvalidArgument, "it holds a damaged journal of an unknown cluster");
  }
  VoterRecord record;
  record.set_cluster_id(request.cluster_id());
  // Chosen here, so that a late copy of the request cannot revive an identity.
  record.set_voter_id(NewId(random_));
  record.set_promised_epoch(enroll.membership().epoch());
  *record.mutable_membership() = enroll.membership();
  return Reset(record, VoterStorage::Remains::kSetAside);
}

Result<Response> Voter::Dispatch(const Request& request) {
  if (request.has_poll()) return OnPoll(request.poll());
  if (request.has_promise()) return OnPromise(request.promise());
  if (!request.has_append() && !request.has_read()) {
    return Fail(Code::kInvalidArgument, "the request names no known call");
  }
  const VoterRecord& record = storage_.record();
  RETURN_IF_ERROR(CheckAddressee(record.voter_id(), request));
  const std::uint64_t writer_id =
      request.has_append() ? request.append().writer_id() : request.read().writer_id();
  if (writer_id == 0 || writer_id != record.promised_writer_id()) {
    return Fail(Code::kStandby, "it has promised epoch {} to another writer",
                record.promised_epoch());
  }
  return request.has_append() ? OnAppend(request.append()) : OnRead(request.read());
}

Response Voter::Describe(const std::string& asker) const {
  Response response;
  Response::State& state = *response.mutable_state();
  *state.mutable_voter() = storage_.record();
  storage_.outline().CopyTo(state);
  *state.mutable_committed() = ToProto(lease_.committed());
  state.set_leased_us(
      std::chrono::ceil<std::chrono::microseconds>(lease_.LeasedFor(asker)).count());
  state.set_rotten(rotten_);
  state.set_load_id(load_id_);
  return response;
}

Result<Response> Voter::OnPoll(const Request::Poll& poll) {
  Response response = Describe(poll.name());
  Response::State& state = *response.mutable_state();
  const Outline& log = storage_.outline();
  const Position after = FromProto(poll.after());
  const TxId last =
      log.CommittedThrough(std::max(FromProto(state.committed()), FromProto(poll.committed())));
  if (!poll.has_after() || !log.Holds(after) || last <= after.txid) return response;
  Result<Batch> batch = ReadLog(after.txid.Next(), last);
  if (batch) {
    *state.mutable_batch() = *std::move(batch);
  } else if (batch.error().code() == Code::kChecksum) {
    state.set_rotten(true);
  } else {
    return batch.error();
  }
  return response;
}

Result<Response> Voter::OnPromise(const Request::Promise& promise) {
  RETURN_IF_ERROR(CheckPromise(promise));
  if (Supersedes(promise, storage_.record()) && lease_.Suspend(promise)) {
    VoterRecord record = storage_.record();
    record.set_promised_epoch(promise.epoch());
    record.set_promised_writer_id(promise.writer_id());
    record.set_lease_ms(promise.lease_ms());
    if (const Result<void> saved = storage_.Save(record); !saved) {
      // A restart that found the new promise would not honour a lease renewed meanwhile.
      if (!CallsForReload(saved.error())) lease_.Resume();
      return saved.error();
    }
    lease_.Open(record);
  }
  return Describe(promise.name());
}

Result<Response> Voter::OnAppend(const Request::Append& append) {
  RETURN_IF_ERROR(CheckBatch(append.batch(), storage_.record().promised_epoch()));
  if (append.has_membership()) {
    RETURN_IF_ERROR(CheckMembership(append.membership()));
    if (append.membership().format_id() != storage_.record().membership().format_id()) {
      return Fail(Code::kInvalidArgument, "the membership is of another format of the journal");
    }
  }
  // A request from before the cut reaches an end that may be short of it.
  if (storage_.record().has_cut() && append.reaches_end() && append.load_id() != load_id_) {
    return Fail(Code::kStandby, "it has restarted, and cut an unreadable last batch");
  }
  lease_.NoteCommitted(FromProto(append.committed()));
  // Before the write, which on a full disk may need the room.
  const Position previous = FromProto(append.batch().previous());
  if (storage_.outline().Holds(previous)) {
    storage_.Purge(std::min(TxId(append.purge_through()), previous.txid));
  }
  RETURN_IF_ERROR(WriteWhatIsNew(storage_, append.batch(), append.restart()));
  RETURN_IF_ERROR(UpdateRecord(append));
  if (append.batch().entries().empty()) storage_.Seal();
  Response response;
  response.mutable_done()->set_rotten(rotten_);
  return response;
}

Result<void> Voter::UpdateRecord(const Request::Append& append) {
  const VoterRecord& old = storage_.record();
  const bool mends_cut = old.has_cut() && append.reaches_end();
  const bool is_newer = StampOf(append.membership()) > StampOf(old.membership());
  if (!mends_cut && !is_newer) return {};
  VoterRecord record = old;
  if (mends_cut) record.clear_cut();
  if (is_newer) *record.mutable_membership() = append.membership();
  return storage_.Save(record);
}

Result<Response> Voter::OnRead(const Request::Read& read) {
  const TxId first(read.first_txid());
  const TxId last(read.last_txid());
  const Outline& log = storage_.outline();
  if (first <= log.base().txid || first > last || last > log.last().txid) {
    return Fail(Code::kInvalidArgument, "cannot read txids {} to {} of a log that holds {} to {}",
                first, last, log.base().txid.Next(), log.last().txid);
  }
  Response response;
  ASSIGN_OR_RETURN(*response.mutable_batch(), ReadLog(first, last));
  return response;
}

Result<Batch> Voter::ReadLog(TxId first, TxId last) {
  Result<Batch> batch = storage_.Read(first, last);
  if (!batch && batch.error().code() == Code::kChecksum) rotten_ = true;
  return batch;
}

}  // namespace weft::quorum
