#pragma once

#include <string>

#include "common/result.h"
#include "weft/config.h"

// The commands that give a stopped NameNode a namespace or a journal. Each returns, in sentences
// for the operator, what it did, which is durable by then. One that was cut short can be run again.
namespace weft::namenode {

/// Copies the most advanced peer's checkpoint. Fails with kAlreadyExists if the name directory
/// holds data and `force` is not set, kUnreachable if no peer has one to give, and kUnsupported if
/// it has a newer version.
Result<std::string> BootstrapStandby(const Config& config, bool force);

/// Starts the JournalNodes' journal where this NameNode's embedded one ends, and removes that.
/// Without one, it replaces a journal that the JournalNodes have lost.
Result<std::string> InitializeSharedEdits(const Config& config, bool force);

struct ImportOptions {
  /// An image, or a directory of them; if empty, `dfs.namenode.checkpoint.dir`.
  std::string source{};
  /// Allows it to destroy a namespace, and a journal that does not lead on from the image.
  bool force = false;
  /// Treats the journal as not leading on, so that the namespace is that of the image.
  bool discard_edits = false;
};

/// Restores the newest image, and the journal's edits after it if it still has them all.
Result<std::string> ImportCheckpoint(const Config& config, const ImportOptions& options);

}  // namespace weft::namenode
