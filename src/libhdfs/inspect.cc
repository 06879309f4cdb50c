#include <cstring>

#include "libhdfs/handles.h"

namespace weft::libhdfs {
namespace {

tTime WholeSecondsOf(FileTime time) { return time.time_since_epoch() / std::chrono::seconds(1); }

void FillInfo(const std::string& uri, const FileStatus& status, hdfsFileInfo& info) {
  info.mKind = status.is_directory() ? kObjectKindDirectory : kObjectKindFile;
  info.mName = NewText(uri + status.path);
  info.mLastMod = WholeSecondsOf(status.modified);
  info.mSize = status.is_directory() ? 0 : static_cast<tOffset>(status.length);
  info.mReplication = static_cast<std::int16_t>(status.replication);
  info.mBlockSize = static_cast<tOffset>(status.block_bytes);
  // The struct has no room for what hdfsFileIsEncrypted needs, so that follows the owner's name.
  const std::string owner = status.owner.substr(0, status.owner.find('\0'));
  info.mOwner = NewText(owner + '\0' + (status.encrypted ? 'E' : '-'));
  info.mGroup = NewText(status.group);
  info.mPermissions = static_cast<std::int16_t>(status.mode);
  info.mLastAccess = WholeSecondsOf(status.accessed);
}

hdfsFileInfo* NewInfos(const Tree& tree, std::span<const FileStatus> statuses) {
  if (statuses.empty()) return nullptr;
  const auto count = static_cast<int>(statuses.size());
  const auto free_all = [count](hdfsFileInfo* infos) { hdfsFreeFileInfo(infos, count); };
  std::unique_ptr<hdfsFileInfo, decltype(free_all)> infos(new hdfsFileInfo[count]{}, free_all);
  const std::string uri = tree.uri();
  for (int i = 0; i < count; ++i) FillInfo(uri, statuses[i], infos.get()[i]);
  return infos.release();
}

char*** NewHostLists(std::span<const BlockLocation> blocks) {
  std::unique_ptr<char**, decltype(&hdfsFreeHosts)> lists(
      new char** [blocks.size() + 1] {}, hdfsFreeHosts);
  char*** list = lists.get();
  for (const BlockLocation& block : blocks) {
    char** host = *list++ = new char* [block.replicas.size() + 1] {};
    for (const ReplicaLocation& replica : block.replicas) *host++ = NewText(replica.host_name);
  }
  return lists.release();
}

Answer<tOffset> SpaceFigure(hdfsFS fs, std::uint64_t FsStats::* figure) {
  RETURN_IF_ERROR(RequireUsable(fs));
  ASSIGN_OR_RETURN(const FsStats space, fs->tree->Space());
  return static_cast<tOffset>(space.*figure);
}

}  // namespace
}  // namespace weft::libhdfs

using weft::libhdfs::Answer;
using weft::libhdfs::Guarded;
using weft::libhdfs::PathIn;
using weft::libhdfs::RequireArguments;

int hdfsExists(hdfsFS fs, const char* path) {
  return Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    RETURN_IF_ERROR(fs->tree->Stat(absolute));
    return 0;
  });
}

hdfsFileInfo* hdfsGetPathInfo(hdfsFS fs, const char* path) {
  return Guarded<hdfsFileInfo*>([&]() -> Answer<hdfsFileInfo*> {
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    ASSIGN_OR_RETURN(const weft::FileStatus status, fs->tree->Stat(absolute));
    return weft::libhdfs::NewInfos(*fs->tree, {&status, 1});
  });
}

hdfsFileInfo* hdfsListDirectory(hdfsFS fs, const char* path, int* count) {
  bool listed = false;
  auto* const infos = Guarded<hdfsFileInfo*>([&]() -> Answer<hdfsFileInfo*> {
    RETURN_IF_ERROR(RequireArguments(count));
    *count = 0;
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    ASSIGN_OR_RETURN(const auto entries, fs->tree->List(absolute));
    hdfsFileInfo* const made = weft::libhdfs::NewInfos(*fs->tree, entries);
    *count = static_cast<int>(entries.size());
    listed = true;
    return made;
  });
  if (listed) errno = 0;
  return infos;
}

void hdfsFreeFileInfo(hdfsFileInfo* infos, int count) {
  for (int i = 0; infos && i < count; ++i) {
    delete[] infos[i].mName;
    delete[] infos[i].mOwner;
    delete[] infos[i].mGroup;
  }
  delete[] infos;
}

int hdfsFileIsEncrypted(hdfsFileInfo* info) {
  return Guarded<int>([&]() -> Answer<int> {
    RETURN_IF_ERROR(RequireArguments(info));
    return info->mOwner[std::strlen(info->mOwner) + 1] == 'E' ? 1 : 0;
  });
}

char*** hdfsGetHosts(hdfsFS fs, const char* path, tOffset start, tOffset length) {
  return Guarded<char***>([&]() -> Answer<char***> {
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    if (start < 0 || length < 0) {
      return weft::Fail(weft::Code::kInvalidArgument, "{} bytes at {} are no range", length, start);
    }
    ASSIGN_OR_RETURN(const auto blocks, fs->tree->Locate(absolute, start, length));
    return weft::libhdfs::NewHostLists(blocks);
  });
}

void hdfsFreeHosts(char*** blocks) {
  for (char*** list = blocks; list && *list; ++list) {
    for (char** host = *list; *host; ++host) delete[] *host;
    delete[] *list;
  }
  delete[] blocks;
}

char* hdfsGetWorkingDirectory(hdfsFS fs, char* buffer, size_t buffer_bytes) {
  return Guarded<char*>([&]() -> Answer<char*> {
    RETURN_IF_ERROR(RequireArguments(fs, buffer));
    const std::string uri = fs->tree->uri() + fs->working_directory();
    if (uri.size() >= buffer_bytes) {
      return {weft::Fail(weft::Code::kIo, "the buffer is too small for {}", uri), ENAMETOOLONG};
    }
    std::memcpy(buffer, uri.c_str(), uri.size() + 1);
    return buffer;
  });
}

tOffset hdfsGetDefaultBlockSize(hdfsFS fs) { return hdfsGetDefaultBlockSizeAtPath(fs, "/"); }

tOffset hdfsGetDefaultBlockSizeAtPath(hdfsFS fs, const char* path) {
  return Guarded<tOffset>([&]() -> Answer<tOffset> {
    RETURN_IF_ERROR(PathIn(fs, path));
    return static_cast<tOffset>(fs->tree->default_block_bytes());
  });
}

tOffset hdfsGetCapacity(hdfsFS fs) {
  return Guarded<tOffset>(
      [&] { return weft::libhdfs::SpaceFigure(fs, &weft::FsStats::capacity_bytes); });
}

tOffset hdfsGetUsed(hdfsFS fs) {
  return Guarded<tOffset>(
      [&] { return weft::libhdfs::SpaceFigure(fs, &weft::FsStats::used_bytes); });
}
