#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "namenode/blocks/recovery/ruling.h"
#include "namenode/namespace/edit.h"

// Taking a file from its writer, and the edits of the recovery that follows. Each function stores
// the inode that it changes.
namespace weft::namenode {

/// A client's request to write a file that exists.
struct Claim {
  std::string_view operation;  ///< As Hadoop's messages name it, such as APPEND_FILE.
  const std::string& src;
  const std::string& client;

  /// Hadoop's refusal of it.
  Error Refusal(const View& view, std::string_view why,
                Code code = Code::kAlreadyBeingCreated) const;
};

/// Succeeds if the file is closed, or has been left by its writer and can be closed now. If that
/// takes a recovery, the plan fails, and is made again once that is over.
Result<void> RequireNoWriter(Edit& edit, const Claim& claim, Inode& file);

/// Ends the lease on an open file, and says whether that closed it. If not, its last block is under
/// recovery.
Result<bool> TakeFromWriter(Edit& edit, Inode& file);

/// Has `last`, the reopened last block of a closed file, cut to its row's length. If a rollback or
/// a snapshot needs it as it is, a copy is cut instead, and takes its place.
Result<void> BeginTruncation(Edit& edit, Inode& file, const BlockRow& last);

/// Gives the recovery a new stamp, unless it still has `unused_stamp`. Nothing if the file is gone
/// or not under recovery.
Result<std::optional<RecoveryOrder>> PrepareRecovery(Edit& edit, InodeId file,
                                                     GenerationStamp unused_stamp);

/// Completes the last block as `block`, or drops it if that is empty, and closes the file. Fails
/// unless `stamp` is that of the newest attempt.
Result<void> CommitRecovery(Edit& edit, InodeId file, GenerationStamp stamp, BlockRow block);

}  // namespace weft::namenode
