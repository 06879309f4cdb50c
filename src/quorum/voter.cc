#include "quorum/voter.h"

#include <algorithm>

namespace weft::quorum {
namespace {

Result<Response> OnPromise(VoterStorage& storage, const Request::Promise& promise) {
  if (promise.epoch() >= kCounterLimit) {
    return Fail(Code::kInvalidArgument, "epoch {} is out of range", promise.epoch());
  }
  if (promise.epoch() > storage.record().promised_epoch()) {
    VoterRecord record = storage.record();
    record.set_promised_epoch(promise.epoch());
    record.set_promised_writer_id(promise.writer_id());
    RETURN_IF_ERROR(storage.Save(record));
  }
  Response response;
  *response.mutable_state()->mutable_voter() = storage.record();
  storage.outline().CopyTo(*response.mutable_state());
  return response;
}

Result<void> CheckBatch(const Batch& batch, std::uint64_t writer_epoch) {
  const proto::JournalPosition& previous = batch.previous();
  if (previous.txid() >= kCounterLimit || (previous.txid() == 0) != (previous.epoch() == 0)) {
    return Fail(Code::kInvalidArgument, "no entry has txid {} and epoch {}", previous.txid(),
                previous.epoch());
  }
  std::uint64_t lowest = std::max<std::uint64_t>(previous.epoch(), 1);
  for (const Entry& entry : batch.entries()) {
    if (entry.epoch() < lowest || entry.epoch() > writer_epoch) {
      return Fail(Code::kInvalidArgument, "an entry has epoch {}, outside {} to {}", entry.epoch(),
                  lowest, writer_epoch);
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

  Position previous = Position::From(batch.previous());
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
  *rest.mutable_previous() = previous.ToProto();
  rest.mutable_entries()->Add(first_new, batch.entries().end());
  return storage.Write(rest);
}

Result<Response> OnAppend(VoterStorage& storage, const Request::Append& append) {
  RETURN_IF_ERROR(CheckBatch(append.batch(), append.epoch()));
  // Before the write, which on a full disk may need the room.
  const Position previous = Position::From(append.batch().previous());
  if (storage.outline().Holds(previous)) {
    storage.Purge(std::min(TxId(append.purge_through()), previous.txid));
  }
  RETURN_IF_ERROR(WriteWhatIsNew(storage, append.batch(), append.restart()));
  if (append.reaches_end() && storage.record().has_cut()) {
    VoterRecord record = storage.record();
    record.clear_cut();
    RETURN_IF_ERROR(storage.Save(record));
  }
  Response response;
  response.mutable_done();
  return response;
}

Result<Response> OnRead(const VoterStorage& storage, const Request::Read& read) {
  const TxId first(read.first_txid());
  const TxId last(read.last_txid());
  if (first > last || last > storage.outline().last().txid) {
    return Fail(Code::kInvalidArgument, "cannot read txids {} to {} of a log that ends at {}",
                first, last, storage.outline().last().txid);
  }
  Response response;
  Batch& batch = *response.mutable_batch();
  if (first > storage.outline().base().txid) {
    ASSIGN_OR_RETURN(batch, storage.Read(first, last));
  }
  return response;
}

}  // namespace

Result<Response> Vote(VoterStorage& storage, const Request& request) {
  if (request.cluster_id() != storage.record().cluster_id()) {
    return Fail(Code::kInvalidArgument, "the journal belongs to cluster {}, not {}",
                storage.record().cluster_id(), request.cluster_id());
  }
  if (request.has_promise()) return OnPromise(storage, request.promise());
  if (!request.has_append() && !request.has_read()) {
    return Fail(Code::kInvalidArgument, "the request names no known call");
  }
  const std::uint64_t epoch =
      request.has_append() ? request.append().epoch() : request.read().epoch();
  const std::uint64_t promised = storage.record().promised_epoch();
  if (epoch == 0 || epoch > promised) {
    return Fail(Code::kInvalidArgument, "epoch {} was never promised", epoch);
  }
  if (epoch < promised) {
    Response response;
    response.set_outbid_by(promised);
    return response;
  }
  return request.has_append() ? OnAppend(storage, request.append())
                              : OnRead(storage, request.read());
}

}  // namespace weft::quorum
