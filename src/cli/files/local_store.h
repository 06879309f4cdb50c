#pragma once

#include "cli/files/store.h"

namespace weft::cli {

/// This host's files. Symbolic links are followed. As in Hadoop, a file's `.NAME.crc` is not
/// listed, and goes when the file is replaced or removed.
class LocalStore final : public Store {
 public:
  /// Statuses name their owner and group only if `name_owners`, since that may ask a server.
  explicit LocalStore(bool name_owners = false) : name_owners_(name_owners) {}

  /// Takes a path or a `file:` URI.
  Result<Entry> LookupOperand(const std::string& text) const;

  Result<Entry> Lookup(std::string shown, std::string path) const override;
  Result<std::vector<Entry>> Children(const Entry& directory) const override;
  std::string Qualify(const std::string& path) const override;
  Result<void> MakeDirectory(const Entry& directory, std::uint16_t mode) const override;
  Result<std::unique_ptr<Source>> Open(const Entry& file) const override;
  Result<std::unique_ptr<Sink>> Create(const Entry& file,
                                       const SinkOptions& options) const override;
  Result<void> SetAttributes(const Entry& entry, const FileStatus& like,
                             Attributes chosen) const override;

 private:
  bool name_owners_;
};

bool IsLocalLink(const Entry& entry);
/// Removes a link, an empty directory, or a file that is still as `entry` says. Leaves pipes and
/// devices.
Result<void> RemoveLocalIfUnchanged(const Entry& entry);

/// The path of a `file:` URI, or the text itself. Refuses the URI of anything else.
Result<std::string> LocalPath(const std::string& text);

}  // namespace weft::cli
