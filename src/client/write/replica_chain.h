#pragma once

#include <memory>
#include <vector>

#include "client/write/open_file.h"

namespace weft::client {

/// The DataNodes that are writing one replicated block, through every failure and replacement.
class ReplicaChain {
 public:
  explicit ReplicaChain(OpenFile& file) : file_(file) {}

  /// Allocates the file's next block. Call either this or Reopen first.
  Result<void> Create();
  /// Carries on at the end of the file's last block, which is finalized and has locations.
  Result<void> Reopen(const hadoop::LocatedBlock& block);

  /// Replaces a failed pipeline with one under a new generation stamp. The caller must then send
  /// again what lies past its acked_bytes.
  Result<void> Recover(std::uint64_t sent_bytes);
  /// Finalizes the block, all of whose `length` has been acknowledged, and tells the file.
  Result<void> Close(std::uint64_t length);

  /// The application has been told that bytes of this block are safe.
  void NotePromise() { promised_ = true; }

  Pipeline& pipeline() { return *pipeline_; }
  const std::vector<Target>& targets() const { return setup_.targets; }

 private:
  /// The nodes that one recovery has given up on.
  struct Casualties {
    std::vector<Target> all;
    /// Those that hold every acknowledged byte, and may merely have restarted.
    std::vector<Target> worth_retrying;
  };

  void Aim(const hadoop::LocatedBlock& block);
  Result<void> Connect();
  Result<void> Resume(PipelineSetup::Stage stage, std::uint64_t sent_bytes);
  Result<void> DropCulprit(const PipelineFailure& failure, Casualties& casualties);
  Result<void> Replenish(Casualties& casualties);
  hadoop::ExtendedBlock BlockOfLength(std::uint64_t length) const;

  OpenFile& file_;
  PipelineSetup setup_;
  std::unique_ptr<Pipeline> pipeline_;
  bool promised_ = false;
  // Since a further byte was last acknowledged:
  int replacements_ = 0;
  bool retried_casualties_ = false;
};

}  // namespace weft::client
