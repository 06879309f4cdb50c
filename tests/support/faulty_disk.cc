#include "support/faulty_disk.h"

#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

namespace weft::test {
namespace {

std::uint64_t InodeOf(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

class FaultyDisk::FaultyFile final : public File {
 public:
  FaultyFile(FaultyDisk& disk, const std::string& path, std::unique_ptr<File> file)
      : disk_(disk), path_(path), inode_(InodeOf(path)), file_(std::move(file)) {}

  Result<void> WriteAt(std::uint64_t offset, ByteView bytes) override {
    disk_.MarkUnsynced(inode_, path_);
    if (!disk_.full_) return file_->WriteAt(offset, bytes);
    RETURN_IF_ERROR(file_->WriteAt(offset, bytes.first(bytes.size() / 2)));
    return SystemError(ENOSPC, "writing " + path_);
  }
  Result<void> Truncate(std::uint64_t size) override {
    disk_.MarkUnsynced(inode_, path_);
    return file_->Truncate(size);
  }
  Result<void> Sync() override { return disk_.MarkSynced(inode_, path_); }

  Result<void> ReadAt(std::uint64_t offset, MutableBytes into) const override {
    return file_->ReadAt(offset, into);
  }
  Result<std::uint64_t> Size() const override { return file_->Size(); }
  void StartWriteback(std::uint64_t /*offset*/, std::uint64_t /*length*/) override {}
  Result<void> Lock() override { return file_->Lock(); }
  int descriptor() const override { return file_->descriptor(); }

 private:
  FaultyDisk& disk_;
  const std::string path_;
  const std::uint64_t inode_;
  const std::unique_ptr<File> file_;
};

std::vector<std::string> FaultyDisk::Unsynced() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> paths;
  paths.reserve(unsynced_.size());
  for (const auto& [inode, path] : unsynced_) paths.push_back(path);
  return paths;
}

void FaultyDisk::MarkUnsynced(std::uint64_t inode, const std::string& path) {
  const std::scoped_lock lock(mutex_);
  unsynced_[inode] = path;
}

Result<void> FaultyDisk::MarkSynced(std::uint64_t inode, const std::string& path) {
  syncs_stall_.wait(true);
  if (syncs_fail_) return SystemError(EIO, "syncing " + path);
  const std::scoped_lock lock(mutex_);
  unsynced_.erase(inode);
  return {};
}

void FaultyDisk::MarkParentUnsynced(const std::string& path) {
  const std::string parent = std::filesystem::path(path).parent_path();
  MarkUnsynced(InodeOf(parent), parent);
}

Result<std::unique_ptr<File>> FaultyDisk::Open(const std::string& path, OpenMode mode) {
  const bool existed = InodeOf(path) != 0;
  ASSIGN_OR_RETURN(auto file, LocalDisk().Open(path, mode));
  if (!existed) MarkParentUnsynced(path);
  return std::make_unique<FaultyFile>(*this, path, std::move(file));
}

Result<bool> FaultyDisk::Exists(const std::string& path) { return LocalDisk().Exists(path); }

Result<std::vector<std::string>> FaultyDisk::List(const std::string& directory) {
  return LocalDisk().List(directory);
}

Result<void> FaultyDisk::CreateDirectories(const std::string& path) {
  return LocalDisk().CreateDirectories(path);
}

Result<void> FaultyDisk::Rename(const std::string& from, const std::string& to) {
  MarkParentUnsynced(to);
  return LocalDisk().Rename(from, to);
}

Result<void> FaultyDisk::Remove(const std::string& path) {
  {
    const std::scoped_lock lock(mutex_);
    unsynced_.erase(InodeOf(path));
  }
  return LocalDisk().Remove(path);
}

Result<void> FaultyDisk::SyncDirectory(const std::string& directory) {
  return MarkSynced(InodeOf(directory), directory);
}

Result<DiskSpace> FaultyDisk::Space(const std::string& path) {
  ASSIGN_OR_RETURN(DiskSpace space, LocalDisk().Space(path));
  if (full_) space.available_bytes = 0;
  return space;
}

}  // namespace weft::test
