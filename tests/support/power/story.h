#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "common/result.h"

namespace weft::test::power {

/// Starts a daemon on what a power cut has left in `root`, and fails if a promise is broken.
using Audit = std::function<Result<void>(const std::string& root)>;

/// Where a story meets its disk's faults.
class Stage {
 public:
  virtual ~Stage() = default;

  /// Runs a step that notes what it has been promised. If that fails, the disk is mended and the
  /// step runs once more.
  virtual Result<void> Try(const std::function<Result<void>()>& step) = 0;
  /// Waits for work in the background, unless the disk fails first.
  virtual Result<void> Await(const std::function<bool()>& done) = 0;
};

/// Work for a daemon whose files are all under `root`, with a record of what it has acknowledged.
class Story {
 public:
  virtual ~Story() = default;

  /// What happens before any fault.
  virtual Result<void> Prepare(const std::string& /*root*/, Stage& /*stage*/) { return {}; }
  /// Starts the daemon, works and stops it. After a failure it is played again, as a restart.
  virtual Result<void> Play(const std::string& root, Stage& stage) = 0;
  /// Of all that is acknowledged so far. Called on any thread, during a sync.
  virtual Audit Promises() const = 0;
};

/// A story that keeps its record in a copyable `Ledger`, whose `Check` is the audit.
template <typename Ledger>
class StoryWith : public Story {
 public:
  Audit Promises() const final { return std::bind_front(&Ledger::Check, ledger()); }

 protected:
  Ledger ledger() const {
    const std::scoped_lock lock(mutex_);
    return ledger_;
  }
  void Note(const std::function<void(Ledger&)>& change) {
    const std::scoped_lock lock(mutex_);
    change(ledger_);
  }

 private:
  mutable std::mutex mutex_;  // Guards ledger_.
  Ledger ledger_;
};

using NewStory = std::function<std::unique_ptr<Story>()>;

/// Whether `WEFT_POWER_THOROUGH` is set, for many more tears and faults.
bool IsThorough();

/// Plays the story once, and audits what a power cut would leave at each sync and at the end: with
/// nothing unsynced, and torn. Some audits lose power again, at each sync of theirs.
/// `dropped_syncs` is as in FileLayer.
Result<void> CutPowerAtEverySync(const NewStory& make, const std::string& dropped_syncs = {});

/// Plays the story once for each of its syncs, or if thorough each change, which fails with
/// `error`. The first error must name that cause, a restart on the mended disk must work, and
/// power cuts after the next acknowledgement and at the end must pass their audits.
Result<void> FailEverySync(const NewStory& make, int error);

}  // namespace weft::test::power
