#pragma once

#include <memory>
#include <vector>

#include "common/address.h"
#include "namenode/fsck/options.h"
#include "namenode/fsck/remains.h"
#include "weft/file_system.h"

namespace weft::namenode::fsck {

/// A closed file, and the blocks of it that were found to be lost.
struct LostFile {
  Path path;
  std::vector<BlockRow> blocks;
};

/// Carries out -move and -delete, with the rights of the errand's caller.
class Disposal {
 public:
  /// `self` is where this NameNode takes calls: remains are written as any client would.
  static Result<std::unique_ptr<Disposal>> Open(const Errand& errand, const Options& options,
                                                Config config, const Address& self);

  /// It fails, and the file stays, unless the loss is certain and the file is still as it was.
  Result<void> Take(const LostFile& lost) const;

 private:
  Disposal(const Errand& errand, const Options& options, FileSystem fs,
           std::shared_ptr<client::TransferContext> transfers)
      : errand_(errand), options_(options), fs_(std::move(fs)), transfers_(std::move(transfers)) {}

  Result<void> Move(const Path& file) const;
  Result<void> RequireUnreadable(const Path& file) const;

  const Errand& errand_;
  const Options& options_;
  const FileSystem fs_;
  const std::shared_ptr<client::TransferContext> transfers_;
};

}  // namespace weft::namenode::fsck
