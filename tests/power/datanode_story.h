#pragma once

#include "power/replica_ledger.h"
#include "support/power/story.h"

namespace weft::test::power {

/// The calls that a DataNode makes of its store, each noted in the ledger. They
/// concern the current block.
class DataNodeStory : public StoryWith<ReplicaLedger> {
 public:
  Result<void> Prepare(const std::string& root, Stage& stage) override;
  Result<void> Play(const std::string& root, Stage& stage) final;

 protected:
  explicit DataNodeStory(std::size_t disks = 1) {
    Note([disks](ReplicaLedger& ledger) { ledger.disks = disks; });
  }

  virtual Result<void> Work() = 0;

  /// Also recovers what was being written, as a NameNode would have it do.
  Result<void> Restart();
  Result<void> Register();

  /// A new block, which becomes the current one.
  Result<void> Begin(std::size_t length);
  Result<void> Append(std::size_t length);
  Result<void> Hsync();
  Result<void> Close();
  /// Begin and Close.
  Result<void> Put(std::size_t length);
  /// For an append to a closed replica, or for a new pipeline.
  Result<void> Reopen(bool new_stamp = true);
  Result<void> RecoverClose();
  /// Block recovery or truncation, to `length`.
  Result<void> Settle(std::size_t length);
  /// A copy with other bytes takes the block's place, finalized or still being written.
  Result<void> Replace(std::size_t length, bool finalize = true);
  Result<void> Delete(std::int64_t id);

  /// Takes all replicas from the disk that new ones go to, to another.
  Result<void> MoveAllTo(std::size_t disk);

  std::int64_t current() const { return id_; }
  /// The disk that new replicas go to.
  void UseDisk(std::size_t disk) { disk_ = disk; }
  const std::string& root() const { return root_; }
  Stage& stage() { return *stage_; }

 private:
  Version version() const { return ledger().possible[id_].front(); }
  Result<void> Become(const Version& next, const std::function<Result<void>()>& step);
  Result<void> Create(const Version& next, bool temporary);
  Result<void> RecoverLeftovers();

  std::string root_;
  Stage* stage_ = nullptr;
  std::unique_ptr<datanode::ReplicaStore> store_;
  std::unique_ptr<datanode::ReplicaWriter> writer_;
  std::vector<datanode::DiskUsage> disks_;
  std::size_t disk_ = 0;
  std::int64_t id_ = 0;
  /// Gives ids, stamps, epochs and seeds.
  std::uint64_t counter_ = 1;
};

}  // namespace weft::test::power
