#pragma once

#include "cli/files/store.h"
#include "weft/file_system.h"

namespace weft::cli {

std::vector<Entry> EntriesOf(const Entry& directory, std::vector<FileStatus> listing);

/// Paths in its entries are absolute and normal.
class HdfsStore final : public Store {
 public:
  explicit HdfsStore(FileSystem fs) : fs_(std::move(fs)) {}

  Result<Entry> Lookup(std::string shown, std::string path) const override;
  Result<std::vector<Entry>> Children(const Entry& directory) const override;
  std::string Qualify(const std::string& path) const override { return fs_.uri() + path; }
  Result<void> MakeDirectory(const Entry& directory, std::uint16_t mode) const override;
  Result<std::unique_ptr<Source>> Open(const Entry& file) const override;
  Result<std::unique_ptr<Sink>> Create(const Entry& file,
                                       const SinkOptions& options) const override;
  Result<void> SetAttributes(const Entry& entry, const FileStatus& like,
                             Attributes chosen) const override;
  const FileSystem* cluster() const override { return &fs_; }

 private:
  FileSystem fs_;
};

}  // namespace weft::cli
