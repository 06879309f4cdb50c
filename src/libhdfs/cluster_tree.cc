#include "client/session.h"
#include "libhdfs/tree.h"

namespace weft::libhdfs {
namespace {

class ClusterReader final : public Reader {
 public:
  explicit ClusterReader(std::unique_ptr<InputStream> in) : in_(std::move(in)) {}

  Result<std::size_t> Read(MutableBytes into) override { return in_->Read(into); }
  Result<std::size_t> ReadAt(std::uint64_t offset, MutableBytes into) override {
    return in_->ReadAt(offset, into);
  }
  Result<void> Seek(std::uint64_t offset) override { return in_->Seek(offset); }
  std::uint64_t Tell() const override { return in_->Tell(); }
  std::uint64_t length() const override { return in_->length(); }
  InputStream* stream() const override { return in_.get(); }

 private:
  const std::unique_ptr<InputStream> in_;
};

class ClusterWriter final : public Writer {
 public:
  explicit ClusterWriter(std::unique_ptr<OutputStream> out) : out_(std::move(out)) {}

  Result<void> Write(ByteView bytes) override { return out_->Write(bytes); }

  Result<void> Flush(bool to_disk) override {
    Result<void> flushed = to_disk ? out_->Sync() : out_->Flush();
    // Programs that flush as they go work in Hadoop's striped directories, so they must here.
    if (!flushed && flushed.error().code() == Code::kUnsupported) return {};
    return flushed;
  }

  Result<void> Close() override { return out_->Close(); }
  std::uint64_t Tell() const override { return out_->Tell(); }

 private:
  const std::unique_ptr<OutputStream> out_;
};

Result<std::shared_ptr<Writer>> AsWriter(Result<std::unique_ptr<OutputStream>> out) {
  if (!out) return out.error();
  return std::make_shared<ClusterWriter>(*std::move(out));
}

class ClusterTree final : public Tree {
 public:
  explicit ClusterTree(FileSystem fs) : fs_(std::move(fs)) {}

  std::string uri() const override { return fs_.uri(); }
  std::string first_working_directory() const override { return fs_.home_directory(); }
  std::uint64_t default_block_bytes() const override {
    return SessionOf(fs_)->settings.block_bytes;
  }
  const FileSystem* cluster() const override { return &fs_; }

  Result<std::shared_ptr<Reader>> Open(const std::string& path) const override {
    ASSIGN_OR_RETURN(auto in, fs_.Open(path));
    return std::make_shared<ClusterReader>(std::move(in));
  }
  Result<std::shared_ptr<Writer>> Create(const std::string& path,
                                         const CreateOptions& options) const override {
    return AsWriter(fs_.Create(path, options));
  }
  Result<std::shared_ptr<Writer>> Append(const std::string& path) const override {
    return AsWriter(fs_.Append(path));
  }

  Result<FileStatus> Stat(const std::string& path) const override { return fs_.Stat(path); }
  Result<std::vector<FileStatus>> List(const std::string& path) const override {
    return fs_.List(path);
  }
  Result<std::vector<BlockLocation>> Locate(const std::string& path, std::uint64_t offset,
                                            std::uint64_t length) const override {
    return fs_.Locate(path, offset, length);
  }
  Result<FsStats> Space() const override { return fs_.admin().GetFsStats(); }

  Result<void> Mkdirs(const std::string& path) const override { return fs_.Mkdirs(path); }
  Result<void> Delete(const std::string& path, bool recursive) const override {
    return fs_.Delete(path, recursive);
  }
  Result<bool> Move(const std::string& from, const std::string& to) const override {
    return fs_.Move(from, to);
  }
  Result<bool> Truncate(const std::string& path, std::uint64_t length) const override {
    return fs_.Truncate(path, length);
  }
  Result<void> SetOwner(const std::string& path, const std::string& owner,
                        const std::string& group) const override {
    return fs_.SetOwner(path, owner, group);
  }
  Result<void> SetPermission(const std::string& path, std::uint16_t mode) const override {
    return fs_.SetPermission(path, mode);
  }
  Result<void> SetTimes(const std::string& path, std::optional<FileTime> modified,
                        std::optional<FileTime> accessed) const override {
    return fs_.SetTimes(path, modified, accessed);
  }

 private:
  const FileSystem fs_;
};

}  // namespace

std::shared_ptr<Tree> MakeClusterTree(FileSystem fs) {
  return std::make_shared<ClusterTree>(std::move(fs));
}

}  // namespace weft::libhdfs
