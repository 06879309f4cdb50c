#include <algorithm>

#include "libhdfs/handles.h"

namespace weft::libhdfs {
namespace {

/// Where Hadoop's FileSystem answers false, its libhdfs gives EIO.
Answer<int> Declined(Error cause) { return {std::move(cause), EIO}; }

std::optional<FileTime> TimeUnlessUnchanged(tTime seconds) {
  constexpr tTime kMaxSeconds = INT64_MAX / 1000;
  if (seconds == -1) return std::nullopt;
  return FileTime(std::chrono::seconds(std::clamp(seconds, -kMaxSeconds, kMaxSeconds)));
}

Answer<int> ChangeReplication(const Tree& tree, const std::string& path, int replication) {
  if (!tree.cluster()) return 0;
  const Result<void> changed = tree.cluster()->SetReplication(path, replication);
  if (changed) return 0;
  const Result<FileStatus> status = tree.Stat(path);
  const bool has_no_replicas = status ? status->is_directory() || status->ec_policy.has_value()
                                      : status.error().code() == Code::kNotFound;
  return has_no_replicas ? Declined(changed.error()) : changed.error();
}

}  // namespace
}  // namespace weft::libhdfs

using weft::libhdfs::Answer;
using weft::libhdfs::Declined;
using weft::libhdfs::Guarded;
using weft::libhdfs::PathIn;
using weft::libhdfs::TimeUnlessUnchanged;
using weft::libhdfs::ZeroIfDone;

int hdfsCreateDirectory(hdfsFS fs, const char* path) {
  return Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    return ZeroIfDone(fs->tree->Mkdirs(absolute));
  });
}

int hdfsDelete(hdfsFS fs, const char* path, int recursive) {
  return Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    const weft::Result<void> deleted = fs->tree->Delete(absolute, recursive != 0);
    if (!deleted && deleted.error().code() == weft::Code::kNotFound)
      return Declined(deleted.error());
    return ZeroIfDone(deleted);
  });
}

int hdfsRename(hdfsFS fs, const char* from, const char* to) {
  return Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(const std::string source, PathIn(fs, from));
    ASSIGN_OR_RETURN(const std::string target, PathIn(fs, to));
    ASSIGN_OR_RETURN(const bool moved, fs->tree->Move(source, target));
    if (moved) return 0;
    return Declined(weft::Fail(weft::Code::kIo,
                               "{} or the parent of {} is missing, or that name is taken", source,
                               target));
  });
}

int hdfsTruncateFile(hdfsFS fs, const char* path, tOffset length) {
  return Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    if (length < 0) return weft::Fail(weft::Code::kInvalidArgument, "the length is {}", length);
    ASSIGN_OR_RETURN(const bool done, fs->tree->Truncate(absolute, length));
    return done ? 1 : 0;
  });
}

int hdfsSetReplication(hdfsFS fs, const char* path, int16_t replication) {
  return Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    return weft::libhdfs::ChangeReplication(*fs->tree, absolute, replication);
  });
}

int hdfsChown(hdfsFS fs, const char* path, const char* owner, const char* group) {
  return Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    if (!owner && !group) return 0;
    return ZeroIfDone(fs->tree->SetOwner(absolute, owner ? owner : "", group ? group : ""));
  });
}

int hdfsChmod(hdfsFS fs, const char* path, int16_t mode) {
  constexpr unsigned kModeBits = 01777;
  return Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    return ZeroIfDone(fs->tree->SetPermission(absolute, static_cast<unsigned>(mode) & kModeBits));
  });
}

int hdfsUtime(hdfsFS fs, const char* path, tTime modified, tTime accessed) {
  return Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(const std::string absolute, PathIn(fs, path));
    return ZeroIfDone(
        fs->tree->SetTimes(absolute, TimeUnlessUnchanged(modified), TimeUnlessUnchanged(accessed)));
  });
}

int hdfsSetWorkingDirectory(hdfsFS fs, const char* path) {
  return Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(std::string absolute, PathIn(fs, path));
    fs->SetWorkingDirectory(std::move(absolute));
    return 0;
  });
}
