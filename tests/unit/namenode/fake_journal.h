#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "journal/journal.h"

namespace weft::namenode::test {

/// Elects, commits, delivers and deposes when the test says so, on the test's thread.
class FakeJournal final : public journal::Journal {
 public:
  void Elect() {
    std::unique_lock lock(mutex_);
    epoch_ = epoch_.Next();
    const TxId last = last_ = last_.Next();
    lock.unlock();
    leased = true;
    listener().OnWriter(epoch_, last);
  }
  void Commit() const { listener().OnCommitted(last()); }
  void End(journal::Ending ending = journal::Ending::kDeposed,
           const std::string& cause = "outbid") {
    leased = false;
    listener().OnEnded(ending, {Code::kIo, cause});
  }
  /// The next writer has the entries that this one could not confirm, and commits them.
  Result<void> DeliverRest() {
    std::vector<journal::Entry> entries;
    for (const auto& [position, payload] : entries_) {
      if (position.txid > followed_from.load()) entries.push_back({position, payload});
    }
    return listener().OnEntries(entries);
  }

  journal::Listener& listener() const { return *listener_; }
  TxId last() const {
    const std::lock_guard lock(mutex_);
    return last_;
  }

  void Follow(Position applied, journal::Listener& given) override {
    listener_ = &given;
    followed_from = applied.txid;
    ++runs;
  }
  void SetStance(journal::Stance /*stance*/) override {}
  bool HoldsLease() const override { return leased; }
  void Resign(const std::string& /*successor*/) override {
    leased = false;
    ++resignations;
  }
  Result<TxId> Append(std::string payload) override {
    const std::lock_guard lock(mutex_);
    last_ = last_.Next();
    entries_.emplace_back(Position{.epoch = epoch_, .txid = last_}, std::move(payload));
    return last_;
  }
  Result<void> CheckAvailable() const override {
    if (reachable) return {};
    return Fail(Code::kRetryLater, "jn1 is down");
  }
  void Purge(TxId /*flushed*/) override {}
  Result<std::vector<journal::Member>> Members() const override { return NoMembers(); }
  void AddMember(const Address& /*address*/, Done done) override { done(NoMembers()); }
  void RemoveMember(const Address& /*address*/, Done done) override { done(NoMembers()); }

  std::atomic<bool> reachable = true;
  std::atomic<bool> leased = false;
  std::atomic<int> runs = 0;
  std::atomic<int> resignations = 0;
  std::atomic<TxId> followed_from{TxId()};

 private:
  static Error NoMembers() { return {Code::kUnsupported, "it has no members"}; }

  std::atomic<journal::Listener*> listener_ = nullptr;
  mutable std::mutex mutex_;  // Guards all below, against Append.
  Epoch epoch_;
  TxId last_;
  std::vector<std::pair<Position, std::string>> entries_;
};

}  // namespace weft::namenode::test
