#pragma once

#include <atomic>
#include <string>

#include "datanode/transfer/dispatcher.h"
#include "weft/config.h"
#include "wire/transfer_server.h"

namespace weft::datanode {

/// Carries writers over a restart of the DataNode's process.
class Succession {
 public:
  /// Call before the DataNode serves.
  Result<void> Configure(const Config& config);

  /// The operator has said that the stop is for an upgrade. Thread-safe, as are the next two.
  void NoteUpgrade() { upgrading_ = true; }
  /// Whether writers lose nothing by being paused at once, instead of finishing their blocks.
  bool skips_draining() const { return upgrading_ && patience() > Duration::zero(); }
  Handover& handover() { return handover_; }

  /// Pauses the writes, and leaves them to the next process. A failure costs them this DataNode.
  void Bequeath(const std::string& uuid);
  /// Carries on with those that the last process has left.
  static void Inherit(const std::string& uuid, wire::TransferServer& server,
                      Dispatcher& dispatcher);

 private:
  Duration patience() const { return upgrading_ ? upgrade_patience_ : restart_patience_; }

  Duration restart_patience_{};
  Duration upgrade_patience_{};
  std::atomic<bool> upgrading_ = false;
  Handover handover_;
};

}  // namespace weft::datanode
