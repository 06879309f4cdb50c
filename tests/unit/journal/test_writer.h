#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "journal/journal.h"
#include "support/eventually.h"
#include "support/results.h"
#include "unit/quorum/batches.h"

namespace weft::test {

/// Plays the NameNode: opens the journal, becomes its writer and notes what it is told.
class TestWriter final : public journal::Listener {
 public:
  /// A payload that OnReplay rejects.
  static constexpr const char* kPoison = "poison";

  explicit TestWriter(const Config& config, TxId applied = TxId(), Disk& disk = LocalDisk())
      : journal_(Must(journal::Journal::Open(config, disk, SystemClock(), kCluster))) {
    NewTerm(applied);
  }

  journal::Journal& journal() { return *journal_; }

  void NewTerm(TxId applied) {
    {
      const std::scoped_lock lock(mutex_);
      term_ = {};
    }
    journal_->Follow({.txid = applied}, *this);
  }

  /// Waits to be the writer.
  std::vector<std::string> Replayed() {
    EXPECT_TRUE(Eventually([&] { return term().serving; }));
    return term().replayed;
  }

  /// Waits to be the writer, but not for the commit.
  void Append(const std::string& payload) {
    Replayed();
    const std::scoped_lock lock(mutex_);
    term_.appended = Must(journal_->Append(payload));
  }

  bool AllCommitted() const { return committed() == term().appended; }
  TxId committed() const { return term().committed; }

  void Commit(const std::string& payload) {
    Append(payload);
    EXPECT_TRUE(Eventually([&] { return AllCommitted(); }));
  }

  /// Waits for the term to end, and returns the cause.
  Result<void> Ending() const {
    EXPECT_TRUE(Eventually([&] { return !term().ending.ok(); }));
    return term().ending;
  }
  bool deposed() const { return term().deposed; }

  /// Waits for CheckAvailable to name `cause`.
  bool StallsOn(Code code, std::string_view cause) const {
    return Eventually([&] { return FailsWith(journal_->CheckAvailable(), code, cause); });
  }

  Result<void> OnEntries(std::span<const journal::Entry> entries) override {
    const std::scoped_lock lock(mutex_);
    for (const journal::Entry& entry : entries) {
      if (entry.payload == kPoison) return Fail(Code::kIo, "poisoned");
      term_.replayed.emplace_back(entry.payload);
    }
    return {};
  }

  void OnWriter(Epoch /*epoch*/, TxId last) override {
    const std::scoped_lock lock(mutex_);
    term_.serving = true;
    term_.appended = term_.committed = last;
  }

  void OnCommitted(TxId txid) override {
    const std::scoped_lock lock(mutex_);
    EXPECT_GT(txid, term_.committed);
    EXPECT_LE(txid, term_.appended);
    term_.committed = txid;
  }

  void OnEnded(journal::Ending ending, const Error& cause) override {
    const std::scoped_lock lock(mutex_);
    term_.deposed = ending == journal::Ending::kDeposed;
    term_.ending = cause;
  }

 private:
  struct Term {
    std::vector<std::string> replayed;
    bool serving = false;
    TxId appended;
    TxId committed;
    bool deposed = false;
    Result<void> ending;
  };

  Term term() const {
    const std::scoped_lock lock(mutex_);
    return term_;
  }

  mutable std::mutex mutex_;  // Guards term_.
  Term term_;
  std::unique_ptr<journal::Journal> journal_;
};

}  // namespace weft::test
