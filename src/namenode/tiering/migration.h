#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "namenode/blocks/tiering/tiering.h"
#include "namenode/fsck/errand.h"
#include "namenode/tiering/block_walk.h"

namespace weft::namenode {

/// Brings the blocks at and below some paths, those of their snapshots too, to the types of disk
/// that their policies ask for. It walks the paths and offers their blocks to the block manager,
/// and does that again while some could not move and others, which may have made room, did.
/// For one thread at a time.
class Migration {
 public:
  /// A path that does not exist has no blocks.
  Migration(std::vector<std::string> tops, TieringPass::Terms terms);
  Migration(const Migration&) = delete;
  Migration& operator=(const Migration&) = delete;
  /// Moves that have begun go on.
  ~Migration() { pass_->Cancel(); }

  /// Does a slice of work; true if there is more to do at once. After a failure it may go on.
  Result<bool> Step(const fsck::Errand& errand, Tiering& tiering);

  bool ended() const { return ended_; }
  /// The moves of all passes, and the troubles of the latest.
  TieringPass::Tally tally() const;

 private:
  void BeginPass();

  const std::vector<std::string> tops_;
  std::shared_ptr<TieringPass> pass_;
  TieringPass::Tally earlier_;

  std::optional<BlockWalk> walk_;
  bool ended_ = false;
};

}  // namespace weft::namenode
