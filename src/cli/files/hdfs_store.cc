#include "cli/files/hdfs_store.h"

#include <climits>
#include <utility>

#include "cli/shell/shell.h"
#include "common/host.h"
#include "common/taken.h"

namespace weft::cli {
namespace {

Result<void> DeleteIfPresent(const FileSystem& fs, const std::string& path) {
  Result<void> deleted = fs.Delete(path);
  if (!deleted && deleted.error().code() == Code::kNotFound) return {};
  return deleted;
}

/// The NameNode does not repeat a name that is too long or is not UTF-8.
template <typename T>
Result<T> NamingIfInvalid(const Entry& entry, Result<T> outcome) {
  if (outcome) return outcome;
  const Code code = outcome.error().code();
  if (code != Code::kInvalidPath && code != Code::kNameTooLong) return outcome;
  return outcome.error().While(fmt::format("`{}'", entry.shown));
}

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
    const std::string own_file = OwnFile();
    stream_.reset();
    if (temporary_.empty()) return;
    if (const Result<void> removed = DeleteIfPresent(fs_, own_file); !removed) {
      Warn(removed.error().While("Could not remove " + temporary_).message());
    }
  }

  Result<void> Write(ByteView bytes) override { return stream_->Write(bytes); }

  Result<void> Commit() override {
    RETURN_IF_ERROR(stream_->Close());
    if (!temporary_.empty()) RETURN_IF_ERROR(fs_.Rename(OwnFile(), target_, overwrite_));
    temporary_.clear();
    return {};
  }

  std::size_t preferred_bytes() const override { return stream_->preferred_write_bytes(); }

 private:
  /// The temporary name may have passed to another copy, whose file is not whole.
  std::string OwnFile() const { return fmt::format("/.reserved/.inodes/{}", stream_->inode_id()); }

  FileSystem fs_;
  std::unique_ptr<OutputStream> stream_;
  std::string target_;
  std::string temporary_;  // Empty when there is none to rename or remove.
  bool overwrite_;
};

}  // namespace

std::vector<Entry> EntriesOf(const Entry& directory, std::vector<FileStatus> listing) {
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
  return EntriesOf(directory, std::move(listing));
}

Result<void> HdfsStore::MakeDirectory(const Entry& directory, std::uint16_t mode) const {
  return NamingIfInvalid(directory, fs_.Mkdirs(directory.path, mode));
}

Result<std::unique_ptr<Source>> HdfsStore::Open(const Entry& file) const {
  ASSIGN_OR_RETURN(auto stream, fs_.Open(file.path));
  return std::make_unique<HdfsSource>(std::move(stream));
}

Result<std::unique_ptr<Sink>> HdfsStore::Create(const Entry& file,
                                                const SinkOptions& options) const {
  const auto create = [&](const std::string& temporary) -> Result<std::unique_ptr<Sink>> {
    CreateOptions how{.overwrite = options.direct && options.overwrite, .mode = options.mode};
    if (options.single_replica) how.replication = 1;
    ASSIGN_OR_RETURN(
        auto stream,
        NamingIfInvalid(file, fs_.Create(options.direct ? file.path : temporary, how)));
    return std::make_unique<HdfsSink>(fs_, std::move(stream), file.path, temporary,
                                      options.overwrite);
  };
  if (options.direct) return create("");
  if (BaseName(file.path).size() + kCopyingSuffix.size() <= NAME_MAX) {
    const std::string usual = file.path + std::string(kCopyingSuffix);
    Result<std::unique_ptr<Sink>> sink = create(usual);
    if (sink || !IsNameTaken(sink.error().code())) return sink;
    // Another copy's. That was killed, or else is Hadoop's, which renames whatever has this name.
    RETURN_IF_ERROR(DeleteIfPresent(fs_, usual));
  }
  return create(JoinPath(ParentPath(file.path), RandomUuid() + std::string(kCopyingSuffix)));
}

Result<void> HdfsStore::SetAttributes(const Entry& entry, const FileStatus& like,
                                      Attributes chosen) const {
  if (chosen.times) RETURN_IF_ERROR(fs_.SetTimes(entry.path, like.modified, like.accessed));
  if (chosen.mode) RETURN_IF_ERROR(fs_.SetPermission(entry.path, like.mode));
  if (chosen.owner) return fs_.SetOwner(entry.path, like.owner, like.group);
  return {};
}

}  // namespace weft::cli
