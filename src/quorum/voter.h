#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <random>

#include "common/clock.h"
#include "quorum/lease_keeper.h"
#include "quorum/protocol.h"
#include "quorum/voter_storage.h"

namespace weft::quorum {

/// The longest that the answer to a Watch is held back.
inline constexpr std::chrono::milliseconds kWatchPatience(200);

/// A JournalNode's whole part in the protocol, for one journal, from one start to the next.
///
/// Requests of Lane::kLog use the storage, loading it if need be, and must come one at a time.
/// Those of Lane::kLease never touch or wait for it, and may come on any thread at any time.
class Voter {
 public:
  /// `seed` is random, and new with each start.
  Voter(VoterStorage& storage, const Clock& clock, std::uint64_t seed);

  /// What the response acknowledges is durable. A malformed request fails and changes nothing.
  Result<Response> Handle(const Request& request);

  /// True for a Watch that has no news yet. The host then puts off Handle until this turns false,
  /// which only another request can cause, or for kWatchPatience. Thread-safe.
  bool ShouldHold(const Request& request) { return lease_.ShouldHold(request); }

  /// The storage has found damage by itself, so the writer is to replace this copy. It counts as a
  /// request of Lane::kLog.
  void NoteRot() { rotten_ = loaded_; }
  /// Whether the copy waits to be replaced. It counts as such a request too.
  bool damaged() const { return rotten_ || damage_; }
  /// The last txid that it has heard to be committed. Thread-safe.
  TxId committed() const { return lease_.committed().txid; }

 private:
  Result<void> Load();
  void Unload();
  Result<Response> Reset(const VoterRecord& record, VoterStorage::Remains remains);
  Result<Response> OnEnroll(const Request& request);
  Result<Response> Dispatch(const Request& request);
  Result<Response> OnPoll(const Request::Poll& poll);
  Result<Response> OnPromise(const Request::Promise& promise);
  Result<Response> OnAppend(const Request::Append& append);
  Result<Response> OnRead(const Request::Read& read);
  Result<void> UpdateRecord(const Request::Append& append);
  Result<Batch> ReadLog(TxId first, TxId last);
  Response Describe(const std::string& asker) const;

  VoterStorage& storage_;
  LeaseKeeper lease_;
  std::mt19937_64 random_;
  bool loaded_ = false;
  std::uint64_t load_id_ = 0;
  std::optional<Error> damage_;  // Kept, or each retry would read the whole log again.
  bool rotten_ = false;          // A read has met damage. It votes on until it is replaced.
};

}  // namespace weft::quorum
