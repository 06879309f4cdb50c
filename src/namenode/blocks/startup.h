#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "namenode/blocks/parts.h"

namespace weft::namenode {

/// Tells safe mode how far start-up has come. For one thread at a time, but for NoteChange.
class Startup {
 public:
  explicit Startup(BlockParts& parts) : parts_(parts) {}

  /// Turns safe mode on, to wait for the DataNodes that the roster knows now.
  void Begin();
  /// DataNodes or their reports have changed.
  void NoteChange() { changed_ = true; }
  /// The catalog has changed, and the next Observe must see it.
  void ForgetSample() { sample_.reset(); }

  /// Does nothing once start-up has ended.
  Result<void> Observe();

 private:
  Result<BlockSample> Sample();

  BlockParts& parts_;
  std::atomic<bool> changed_ = false;
  std::vector<std::string> known_nodes_;
  std::optional<BlockSample> sample_;
  Instant sampled_at_;
};

}  // namespace weft::namenode
