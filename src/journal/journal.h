#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/address.h"
#include "common/bytes.h"
#include "common/clock.h"
#include "common/disk.h"
#include "common/ids.h"
#include "common/result.h"
#include "quorum/run.h"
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

/// Erases the journal and starts an empty one that belongs to `cluster_id`. Its first entry will
/// follow `base`, in an epoch above both `base.epoch` and `spent`. Durable on return.
Result<void> Format(const Config& config, Disk& disk, const std::string& cluster_id,
                    Position base = {}, Epoch spent = {});

/// A committed entry of a NameNode's. Txids have gaps, since the journal's own are left out.
struct Entry {
  Position position;
  std::string_view payload;
};

using quorum::Ending;
using quorum::Member;
using quorum::Stance;

/// What becomes of one run, which Follow starts. Calls come on the journal's threads, one at a
/// time, with no lock of the journal's held, so they may call the Journal (but not destroy it).
/// They never come from inside a call to the Journal, and a slow one does not cost the lease. The
/// order is OnEntries*, then perhaps OnWriter and OnCommitted*; OnEnded may come at any point.
class Listener {
 public:
  virtual ~Listener() = default;

  /// The next committed entries, at least one. An error ends the run.
  virtual Result<void> OnEntries(std::span<const Entry> entries) = 0;
  /// It is elected, and all entries up to `last`, the journal's end, are delivered.
  virtual void OnWriter(Epoch epoch, TxId last) = 0;
  /// Every entry up to `txid` is durable on a majority. One call may cover many entries. Appends
  /// go on meanwhile, but the next call waits for this one.
  virtual void OnCommitted(TxId txid) = 0;
  virtual void OnEnded(Ending ending, const Error& cause) = 0;
};

/// Thread-safe. Destroying it gives up the lease, cancels whatever is under way and waits for a
/// running Listener call.
class Journal {
 public:
  using Done = std::function<void(const Result<void>&)>;

  /// Waits for no JournalNode. Fails for a malformed setting, and for an embedded journal that is
  /// unformatted, another cluster's, damaged or in use. `disk` and `clock` must outlive it. `name`
  /// tells this NameNode from the others.
  static Result<std::unique_ptr<Journal>> Open(const Config& config, Disk& disk, const Clock& clock,
                                               const std::string& cluster_id,
                                               const std::string& name = {});
  virtual ~Journal() = default;

  /// Starts a run after `applied`, the last committed entry that the caller has, and returns at
  /// once. Call it first, and again only once the run has ended (from within OnEnded, too).
  virtual void Follow(Position applied, Listener& listener) = 0;

  /// kCandidate until this is called. It outlasts a run, and does not depose a writer. Each call
  /// with kCandidate also has the next bid made without delay. A NameNode whose run could not lead
  /// on to the end of the journal never takes an epoch.
  virtual void SetStance(Stance stance) = 0;

  /// Whether this is the writer and no other can have been elected. Ask after taking the snapshot
  /// that a read will use. A lapsed lease returns by itself unless the writer has been outbid.
  /// Takes no lock.
  virtual bool HoldsLease() const = 0;

  /// Ends a writer's run with kDeposed, HoldsLease being false on return, and frees the lease at
  /// once: for the NameNode named `successor` during one lease, or if that is empty for any.
  virtual void Resign(const std::string& successor) = 0;

  /// Queues an entry without blocking, and returns its txid; entries queued together commit
  /// together. While no majority answers, entries wait, and commit when one does.
  /// A failure takes no txid: kStandby unless this is the writer, kInvalidArgument past
  /// kMaxPayloadBytes, kRetryLater past kMaxUncommittedBytes.
  virtual Result<TxId> Append(std::string payload) = 0;

  /// Fails, naming each JournalNode at fault, while a majority is known to be out of reach or
  /// unable to write: with kNoSpace if a full disk is a cause, otherwise kRetryLater. It also tells
  /// why following or an election is stuck. It clears by itself, and is cheap enough to ask per
  /// edit.
  virtual Result<void> CheckAvailable() const = 0;

  /// Lets entries up to `flushed` go, in the background: a run that starts before it may end
  /// with kPurged. Only the writer's call counts.
  virtual void Purge(TxId flushed) = 0;

  /// These three are the writer's, and fail with kStandby elsewhere. A change is reported once, on
  /// any thread: when it has committed, or cannot be made. One runs at a time. Wiped and damaged
  /// JournalNodes are replaced without being asked for.
  virtual Result<std::vector<Member>> Members() const = 0;
  virtual void AddMember(const Address& address, Done done) = 0;
  virtual void RemoveMember(const Address& address, Done done) = 0;
};

}  // namespace weft::journal
