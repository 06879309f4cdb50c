#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "common/clock.h"
#include "common/disk.h"
#include "common/ids.h"
#include "common/result.h"
#include "weft/config.h"

// The NameNode's write-ahead log. It lives on the JournalNodes of a `qjournal://h:p;h:p/id` URI in
// `dfs.namenode.shared.edits.dir` or `dfs.namenode.edits.dir`. With no such URI it is embedded, a
// quorum of one, in `journal/` under the one `dfs.namenode.edits.dir` or `dfs.namenode.name.dir`.
namespace weft::journal {

/// The largest payload of one entry.
inline constexpr std::size_t kMaxPayloadBytes = 16 * kMiB;
/// The most bytes that may wait to be committed.
inline constexpr std::size_t kMaxUncommittedBytes = 64 * kMiB;

/// Whether any copy of the journal has been formatted. Like Format, it needs every JournalNode, and
/// waits for them for `dfs.qjournal.start-segment.timeout.ms` (20 s).
Result<bool> IsFormatted(const Config& config, Disk& disk);

/// Erases the journal and starts an empty one that belongs to `cluster_id`. Durable on return.
Result<void> Format(const Config& config, Disk& disk, const std::string& cluster_id);

/// What becomes of one BecomeWriter. Calls come on the journal's threads, one at a time, with no
/// lock of the journal's held, so they may call the Journal (but not destroy it). They never come
/// from inside a call to the Journal. The order is: OnReplay*, OnWriter, OnCommitted*, and at any
/// point at most one of OnDeposed and OnFailed, which ends the term.
class Listener {
 public:
  virtual ~Listener() = default;

  /// A committed payload after the applied txid, in order. Txids have gaps, since the journal's own
  /// entries are left out. An error ends the term with OnFailed.
  virtual Result<void> OnReplay(TxId txid, std::string_view payload) = 0;
  /// All is replayed. `last` is committed, and the first Append takes `last.Next()`.
  virtual void OnWriter(Epoch epoch, TxId last) = 0;
  /// Every entry up to `txid` is durable on a majority. One call may cover many entries. Appends
  /// go on meanwhile, but the next call waits for this one.
  virtual void OnCommitted(TxId txid) = 0;
  /// Another writer took a higher epoch. An entry not reported as committed may or may not be in
  /// the journal; the next BecomeWriter replays it if it is.
  virtual void OnDeposed(const Error& cause) = 0;
  /// The journal cannot continue from the applied txid (it is purged past it, or ends before it),
  /// or OnReplay failed. Trying again will not help.
  virtual void OnFailed(const Error& cause) = 0;
};

/// Thread-safe. Destroying it cancels whatever is under way and waits for a running Listener call.
class Journal {
 public:
  /// Waits for no JournalNode. Fails for a malformed setting, and for an embedded journal that is
  /// unformatted, another cluster's, damaged or in use. `disk` and `clock` must outlive it.
  static Result<std::unique_ptr<Journal>> Open(const Config& config, Disk& disk, const Clock& clock,
                                               const std::string& cluster_id);
  virtual ~Journal() = default;

  /// Returns at once, and takes a new epoch in the background, trying for as long as no majority
  /// answers. Call it first, and again only once the term has ended (from within OnDeposed, too).
  /// `applied` is the last committed txid that the caller has, or 0.
  virtual void BecomeWriter(TxId applied, Listener& listener) = 0;

  /// Queues an entry without blocking; entries queued together commit together. `txid` must follow
  /// the last one accepted. While no majority answers, entries wait, and commit when one does.
  /// A failure takes no txid: kStandby outside a term, kInvalidArgument past kMaxPayloadBytes,
  /// kRetryLater past kMaxUncommittedBytes.
  virtual Result<void> Append(TxId txid, std::string payload) = 0;

  /// Fails, naming each JournalNode at fault, while a majority is known to be out of reach or
  /// unable to write: with kNoSpace if a full disk is a cause, otherwise kRetryLater. It also tells
  /// why BecomeWriter is taking long. It clears by itself, and is cheap enough to ask per edit.
  virtual Result<void> CheckAvailable() const = 0;

  /// Lets entries up to `flushed` go, in the background: no BecomeWriter will start before it.
  virtual void Purge(TxId flushed) = 0;
};

}  // namespace weft::journal
