#include "datanode/store/block_files.h"

#include <algorithm>
#include <filesystem>

#include "datanode/store/together.h"
#include "ec/meta_header.h"

namespace weft::datanode {
namespace {

constexpr std::size_t kMaxSyncHelpers = 8;
constexpr std::uint64_t kDirectoryFanout = 32;
constexpr const char* kMetaSuffix = ".meta";

}  // namespace

BlockFiles::BlockFiles(Disk& disk, std::string root)
    : disk_(disk),
      root_(std::move(root)),
      sync_helpers_("disk-sync", kMaxSyncHelpers, kMaxSyncHelpers) {}

// Blocks made at about the same time share a directory, which so is seldom new or cold.
std::string BlockFiles::DirectoryOf(const BlockKey& block) const {
  const auto id = static_cast<std::uint64_t>(block.id.value());
  return fmt::format("{}/{}/{}/{}", root_, block.pool, (id >> 16U) % kDirectoryFanout,
                     (id >> 8U) % kDirectoryFanout);
}

std::array<std::string, 2> BlockFiles::PathsOf(const FileKey& key) const {
  std::string path = fmt::format("{}/blk_{}", DirectoryOf(key.block), key.block.id);
  if (key.edition != 0) path += fmt::format(".{}", key.edition);
  return {path, path + kMetaSuffix};
}

Result<void> BlockFiles::PrepareDirectory(const std::string& directory) {
  if (const std::scoped_lock lock(mutex_); durable_directories_.contains(directory)) return {};
  RETURN_IF_ERROR(disk_.CreateDirectories(directory));
  // Another thread, or a process since killed, may have made it and not yet synced its name.
  std::vector<DiskStep> syncs;
  for (std::filesystem::path above = directory; above.native().size() > root_.size();) {
    above = above.parent_path();
    syncs.emplace_back([this, above] { return disk_.SyncDirectory(above); });
  }
  RETURN_IF_ERROR(RunTogether(sync_helpers_, std::move(syncs)));
  const std::scoped_lock lock(mutex_);
  durable_directories_.insert(directory);
  return {};
}

Result<Regions> BlockFiles::Create(const FileKey& key, ec::ChecksumSpec checksum) {
  RETURN_IF_ERROR(PrepareDirectory(DirectoryOf(key.block)));
  Result<Regions> files = Open(key, OpenMode::kCreateNew);
  if (!files && files.error().code() == Code::kAlreadyExists) {
    // Not written over: a reader of the deleted replica may still have them open.
    RETURN_IF_ERROR(Remove({key}));
    files = Open(key, OpenMode::kCreateNew);
  }
  if (files) RETURN_IF_ERROR(files->sums.file->WriteAt(0, AsBytes(ec::MetaHeaderOf(checksum))));
  return files;
}

Result<Regions> BlockFiles::Open(const FileKey& key, OpenMode mode) {
  const auto [data_path, meta_path] = PathsOf(key);
  ASSIGN_OR_RETURN(auto data, disk_.Open(data_path, mode));
  ASSIGN_OR_RETURN(auto meta, disk_.Open(meta_path, mode));
  return Regions{.data = {std::move(data), 0}, .sums = {std::move(meta), ec::kMetaHeaderBytes}};
}

Result<void> BlockFiles::Sync(const FileKey& key, const Regions& files, bool with_names) {
  std::vector<DiskStep> syncs = {[&] { return files.data.file->Sync(); },
                                 [&] { return files.sums.file->Sync(); }};
  if (with_names) syncs.emplace_back([&] { return disk_.SyncDirectory(DirectoryOf(key.block)); });
  return RunTogether(sync_helpers_, std::move(syncs));
}

Result<void> BlockFiles::Shorten(const FileKey& key, const Content& content) {
  ASSIGN_OR_RETURN(const Regions files, Open(key, OpenMode::kReadWrite));
  ASSIGN_OR_RETURN(const std::uint64_t size, files.data.file->Size());
  if (size != content.length) RETURN_IF_ERROR(Trim(files, content));
  return Sync(key, files, /*with_names=*/false);
}

Result<void> BlockFiles::Remove(const std::vector<FileKey>& keys) {
  std::set<std::string> directories;
  for (const FileKey& key : keys) {
    for (const std::string& path : PathsOf(key)) RETURN_IF_ERROR(disk_.Remove(path));
    directories.insert(DirectoryOf(key.block));
  }
  for (const std::string& directory : directories) {
    const Result<void> synced = disk_.SyncDirectory(directory);
    if (!synced && synced.error().code() != Code::kNotFound) return synced.error();
  }
  return {};
}

Result<void> BlockFiles::Trim(const Regions& files, const Content& content) {
  ASSIGN_OR_RETURN(const std::uint64_t size, files.data.file->Size());
  if (size < content.length) {
    return Fail(Code::kIo, "the data file has lost bytes: it holds {} of {}", size, content.length);
  }
  // The CRC first, so that at each step the stored one matches bytes that are still there.
  RETURN_IF_ERROR(WriteTailCrc(files.sums, content));
  RETURN_IF_ERROR(files.sums.file->WriteAt(0, AsBytes(ec::MetaHeaderOf(content.checksum))));
  RETURN_IF_ERROR(files.sums.file->Truncate(ec::kMetaHeaderBytes + content.sums_bytes()));
  return files.data.file->Truncate(content.length);
}

Result<Content> BlockFiles::Recover(const Regions& files, const Content& durable) {
  ASSIGN_OR_RETURN(std::uint64_t limit, files.data.file->Size());
  ASSIGN_OR_RETURN(const std::uint64_t meta_bytes, files.sums.file->Size());
  if (durable.checksum.crc_bytes() != 0) {
    const std::uint64_t sums_bytes =
        std::max(meta_bytes, ec::kMetaHeaderBytes) - ec::kMetaHeaderBytes;
    limit = std::min(limit, sums_bytes / ec::kCrcBytes * durable.checksum.chunk_bytes);
  }
  return LongestMatch(files, durable, limit);
}

}  // namespace weft::datanode
