#pragma once

#include "quorum/outline.h"
#include "quorum/protocol.h"

namespace weft::quorum {

/// What a voter remembers. A change is durable when it returns, and unseen if it fails.
class VoterStorage {
 public:
  virtual ~VoterStorage() = default;

  virtual const VoterRecord& record() const = 0;
  virtual Result<void> Save(const VoterRecord& record) = 0;

  virtual const Outline& outline() const = 0;
  /// Takes a batch with entries, as Outline::Overwrite does.
  virtual Result<void> Write(const Batch& batch) = 0;
  /// The entries from `first`, up to `last` or a full batch. The log holds both.
  virtual Result<Batch> Read(TxId first, TxId last) const = 0;
  /// May drop any entries up to `through`, but for the last.
  virtual void Purge(TxId through) = 0;
};

/// A voter's whole part in the protocol: its answer to a Promise, an Append or a Read. A malformed
/// request fails and changes nothing.
Result<Response> Vote(VoterStorage& storage, const Request& request);

}  // namespace weft::quorum
