#include "namenode/checkpoint/replay.h"

#include <future>

#include "journal/journal.h"
#include "namenode/store/entries.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::milliseconds kReplayCheckPeriod(100);

class OfflineRun final : public journal::Listener {
 public:
  explicit OfflineRun(Store& store) : store_(store) {}

  std::future<Result<Epoch>> outcome() { return outcome_.get_future(); }

  Result<void> OnEntries(std::span<const journal::Entry> entries) override {
    return WithParsedEntries(entries, std::bind_front(&Store::Apply, &store_));
  }
  void OnWriter(Epoch epoch, TxId /*last*/) override { Finish(epoch); }
  void OnCommitted(TxId /*txid*/) override {}
  void OnEnded(journal::Ending /*ending*/, const Error& cause) override { Finish(cause); }

 private:
  void Finish(Result<Epoch> outcome) {
    if (!std::exchange(finished_, true)) outcome_.set_value(std::move(outcome));
  }

  Store& store_;
  std::promise<Result<Epoch>> outcome_;
  bool finished_ = false;
};

}  // namespace

Result<Epoch> ReplayToEnd(const Config& config, const std::string& owner, Store& store) {
  using std::chrono::milliseconds;
  ASSIGN_OR_RETURN(const milliseconds patience,
                   config.GetDuration("dfs.qjournal.start-segment.timeout.ms",
                                      std::chrono::seconds(20), milliseconds(1)));
  OfflineRun run(store);
  std::future<Result<Epoch>> outcome = run.outcome();
  ASSIGN_OR_RETURN(const auto journal,
                   journal::Journal::Open(config, LocalDisk(), SystemClock(), owner));
  Position reached = store.applied();
  journal->Follow(reached, run);
  Instant advanced_at = SystemClock().Now();
  while (outcome.wait_for(kReplayCheckPeriod) == std::future_status::timeout) {
    const Result<void> available = journal->CheckAvailable();
    // Not a timeout, which could have the journal taken for lost.
    if (!available && available.error().code() == Code::kNoSpace) return available.error();
    const Position before = std::exchange(reached, store.applied());
    if (reached != before) advanced_at = SystemClock().Now();
    if (SystemClock().Now() - advanced_at < patience) continue;
    if (!available) return Error(Code::kTimeout, available.error().message());
    return Error(Code::kStandby, "another NameNode holds the journal's lease; stop it first");
  }
  ASSIGN_OR_RETURN(const Epoch epoch, outcome.get());
  RETURN_IF_ERROR(store.Flush());
  return epoch;
}

}  // namespace weft::namenode
