#include "cli/files/hdfs_store.h"

#include <utility>

#include "cli/shell/shell.h"

namespace weft::cli {
namespace {

class HdfsSource final : public Source {
 public:
  explicit HdfsSource(std::unique_ptr<InputStream> stream) : stream_(std::move(stream)) {}

  Result<std::size_t> Read(MutableBytes into) override { return stream_->Read(into); }
  std::size_t preferred_bytes() const override { return stream_->preferred_read_bytes(); }

 private:
  std::unique_ptr<InputStream> stream_;
};

class HdfsSink final : public Sink {
 public:
  HdfsSink(FileSystem fs, std::unique_ptr<OutputStream> stream, std::string target,
           std::string temporary, bool overwrite)
      : fs_(std::move(fs)),
        stream_(std::move(stream)),
        target_(std::move(target)),
        temporary_(std::move(temporary)),
        overwrite_(overwrite) {}

  ~HdfsSink() override {
    stream_.reset();
    if (temporary_.empty()) return;
    if (const auto removed = fs_.Delete(temporary_);
        !removed && removed.error().code() != Code::kNotFound) {
      Warn(removed.error().While("Could not remove " + temporary_).message());
    }
  }

  Result<void> Write(ByteView bytes) override { return WatchLease(stream_->Write(bytes)); }

  Result<void> Commit() override {
    RETURN_IF_ERROR(WatchLease(stream_->Close()));
    if (!temporary_.empty()) RETURN_IF_ERROR(fs_.Rename(temporary_, target_, overwrite_));
    temporary_.clear();
    return {};
  }

  std::size_t preferred_bytes() const override { return stream_->preferred_write_bytes(); }

 private:
  // A later copy to the same target takes over the temporary name; its file is not ours to remove.
  Result<void> WatchLease(Result<void> outcome) {
    if (outcome) return outcome;
    const Code code = outcome.error().code();
    if (code == Code::kLeaseExpired || code == Code::kNotFound) temporary_.clear();
    return outcome;
  }

  FileSystem fs_;
  std::unique_ptr<OutputStream> stream_;
  std::string target_;
  std::string temporary_;  // Empty when there is none to rename or remove.
  bool overwrite_;
};

}  // namespace

Result<Entry> HdfsStore::Lookup(std::string shown, std::string path) const {
  Entry entry{.shown = std::move(shown)};
  ASSIGN_OR_RETURN(entry.path, fs_.Resolve(path));
  Result<FileStatus> status = fs_.Stat(entry.path);
  if (!status && status.error().code() != Code::kNotFound) return status.error();
  entry.exists = status.ok();
  if (status) entry.status = *std::move(status);
  return entry;
}

Result<std::vector<Entry>> HdfsStore::Children(const Entry& directory) const {
  ASSIGN_OR_RETURN(std::vector<FileStatus> listing, fs_.List(directory.path));
  std::vector<Entry> children;
  children.reserve(listing.size());
  for (FileStatus& status : listing) {
    children.push_back({.shown = JoinPath(directory.shown, BaseName(status.path)),
                        .path = status.path,
                        .exists = true,
                        .status = std::move(status)});
  }
  return children;
}

Result<void> HdfsStore::MakeDirectory(const Entry& directory) const {
  return fs_.Mkdirs(directory.path);
}

Result<std::unique_ptr<Source>> HdfsStore::Open(const Entry& file) const {
  ASSIGN_OR_RETURN(auto stream, fs_.Open(file.path));
  return std::make_unique<HdfsSource>(std::move(stream));
}

Result<std::unique_ptr<Sink>> HdfsStore::Create(const Entry& file,
                                                const SinkOptions& options) const {
  const std::string temporary = options.direct ? "" : file.path + std::string(kCopyingSuffix);
  // A temporary file that a killed copy left behind must not block the next.
  ASSIGN_OR_RETURN(auto stream, fs_.Create(options.direct ? file.path : temporary,
                                           {.overwrite = options.overwrite || !options.direct,
                                            .mode = options.mode}));
  return std::make_unique<HdfsSink>(fs_, std::move(stream), file.path, temporary,
                                    options.overwrite);
}

Result<void> HdfsStore::SetAttributes(const Entry& entry, const FileStatus& like) const {
  RETURN_IF_ERROR(fs_.SetTimes(entry.path, like.modified, like.accessed));
  RETURN_IF_ERROR(fs_.SetPermission(entry.path, like.mode));
  return fs_.SetOwner(entry.path, like.owner, like.group);
}

}  // namespace weft::cli
