#pragma once

#include <cstdint>

#include "quorum/outline.h"
#include "quorum/protocol.h"

namespace weft::quorum {

/// What a voter remembers. A change is durable when it returns, and unseen if it fails. The calls
/// from Save on need a successful Load; if one fails with kNotFound or kRetryLater, Load is called
/// again.
class VoterStorage {
 public:
  enum class Remains : std::uint8_t { kErase, kSetAside };

  virtual ~VoterStorage() = default;

  /// Whether there is any record or log, of whichever cluster.
  virtual Result<bool> HoldsData() const = 0;
  /// Reads and checks all. kNotFound if there is no record; kChecksum for damage other than a torn
  /// last batch, which it cuts, having saved in the record's `cut` how far that may have reached.
  virtual Result<void> Load() = 0;
  /// Starts anew with `record` and a log that is empty after `record.base`. Load follows. A crash
  /// or a failure leaves the old copy whole, or no record, or the new copy.
  virtual Result<void> Reset(const VoterRecord& record, Remains remains) = 0;
  /// After a Load that found damage, the record if that was readable, and otherwise an empty one.
  virtual const VoterRecord& record() const = 0;

  /// kRetryLater if it has failed so late that the next Load may find either record.
  virtual Result<void> Save(const VoterRecord& record) = 0;
  virtual const Outline& outline() const = 0;
  /// Takes a batch with entries, as Outline::Overwrite does.
  virtual Result<void> Write(const Batch& batch) = 0;
  /// The entries from `first`, up to `last` or a full batch. The log holds both.
  virtual Result<Batch> Read(TxId first, TxId last) const = 0;
  /// May drop any entries up to `through`, but for the last.
  virtual void Purge(TxId through) = 0;
  /// The writer is idle, so there is time to mark the last batch as whole.
  virtual void Seal() = 0;
};

}  // namespace weft::quorum
