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

/// Plays the NameNode: opens the journal, follows or writes it, and notes what it is told.
class TestWriter final : public journal::Listener {
 public:
  /// A payload that OnEntries rejects.
  static constexpr const char* kPoison = "poison";

  struct Options {
    Position applied;
    journal::Stance stance = journal::Stance::kCandidate;
    std::string name;
    std::string cluster_id = kCluster;
    Disk* disk = &LocalDisk();
    const Clock* clock = &SystemClock();
  };

  explicit TestWriter(const Config& config) : TestWriter(config, Options()) {}
  TestWriter(const Config& config, const Options& options)
      : journal_(Must(journal::Journal::Open(config, *options.disk, *options.clock,
                                             options.cluster_id, options.name))) {
    journal_->SetStance(options.stance);
    NewTerm(options.applied);
  }

  journal::Journal& journal() { return *journal_; }

  void NewTerm(Position applied) {
    {
      const std::scoped_lock lock(mutex_);
      term_ = {};
      replayed_.clear();
    }
    journal_->Follow(applied, *this);
  }

  bool serving() const { return term().serving && term().ending.ok(); }

  std::vector<std::string> seen() const {
    const std::scoped_lock lock(mutex_);
    return replayed_;
  }
  /// Waits for exactly these entries to be delivered.
  bool Sees(const std::vector<std::string>& payloads) const {
    return Eventually([&] { return seen() == payloads; });
  }

  /// Keeps OnCommitted from returning while the lock is held.
  std::unique_lock<std::mutex> Stall() { return std::unique_lock(stall_); }

  /// Waits to be the writer.
  std::vector<std::string> Replayed() {
    EXPECT_TRUE(Eventually([&] { return term().serving; }));
    return seen();
  }

  /// Waits to be the writer, but not for the commit.
  void Append(const std::string& payload) {
    EXPECT_TRUE(Eventually([&] { return term().serving; }));
    const std::scoped_lock lock(mutex_);
    term_.appended = Must(journal_->Append(payload));
  }

  bool AllCommitted() const { return committed() == term().appended; }
  TxId committed() const { return term().committed; }
  Position position() const { return {term().epoch, committed()}; }

  void Commit(const std::string& payload) {
    Append(payload);
    EXPECT_TRUE(Eventually([&] { return AllCommitted(); }));
  }

  /// Waits for the term to end, and returns the cause.
  Result<void> Ending() const {
    EXPECT_TRUE(Eventually([&] { return !term().ending.ok(); }));
    return term().ending;
  }
  journal::Ending ended_as() const { return term().ended_as; }

  /// Waits for CheckAvailable to name `cause`.
  bool StallsOn(Code code, std::string_view cause) const {
    return Eventually([&] { return FailsWith(journal_->CheckAvailable(), code, cause); });
  }

  Result<void> OnEntries(std::span<const journal::Entry> entries) override {
    const std::scoped_lock lock(mutex_);
    for (const journal::Entry& entry : entries) {
      if (entry.payload == kPoison) return Fail(Code::kIo, "poisoned");
      replayed_.emplace_back(entry.payload);
    }
    return {};
  }

  void OnWriter(Epoch epoch, TxId last) override {
    const std::scoped_lock lock(mutex_);
    term_.serving = true;
    term_.epoch = epoch;
    term_.appended = term_.committed = last;
  }

  void OnCommitted(TxId txid) override {
    const std::scoped_lock stall(stall_);
    const std::scoped_lock lock(mutex_);
    EXPECT_GT(txid, term_.committed);
    EXPECT_LE(txid, term_.appended);
    term_.committed = txid;
  }

  void OnEnded(journal::Ending ending, const Error& cause) override {
    const std::scoped_lock lock(mutex_);
    term_.ended_as = ending;
    term_.ending = cause;
  }

 private:
  struct Term {
    bool serving = false;
    TxId appended;
    TxId committed;
    Epoch epoch;
    journal::Ending ended_as{};
    Result<void> ending;
  };

  Term term() const {
    const std::scoped_lock lock(mutex_);
    return term_;
  }

  std::mutex stall_;
  mutable std::mutex mutex_;  // Guards term_ and replayed_.
  Term term_;
  std::vector<std::string> replayed_;
  std::unique_ptr<journal::Journal> journal_;
};

}  // namespace weft::test
