#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "libhdfs/local_files.h"

namespace weft::libhdfs {
namespace {

namespace stdfs = std::filesystem;

/// What Hadoop reports for local files.
constexpr std::uint64_t kLocalBlockBytes = 32 * kMiB;

/// A record of the user or group database. Its strings lie in `room`.
template <typename Record, typename Key>
std::optional<Record> FindAccount(int (*find)(Key, Record*, char*, std::size_t, Record**), Key key,
                                  std::vector<char>& room) {
  Record record{};
  Record* found = nullptr;
  room.resize(4 * kKiB);
  while (find(key, &record, room.data(), room.size(), &found) == ERANGE && room.size() < kGiB) {
    room.resize(2 * room.size());
  }
  return found ? std::optional(record) : std::nullopt;
}

FileTime TimeOfTimespec(const timespec& time) {
  return FileTime(std::chrono::milliseconds((time.tv_sec * 1000) + (time.tv_nsec / 1'000'000)));
}

/// The C interface has whole seconds.
timespec TimespecOrOmitted(std::optional<FileTime> time) {
  if (!time) return {.tv_nsec = UTIME_OMIT};
  return {.tv_sec = time->time_since_epoch() / std::chrono::seconds(1)};
}

Result<void> CheckCall(int returned, const std::string& path) {
  if (returned != 0) return SystemError(errno, path);
  return {};
}

Result<void> CheckErrorCode(const std::error_code& error, const std::string& path) {
  if (error) return SystemError(error.value(), path);
  return {};
}

class LocalTree final : public Tree {
 public:
  std::string uri() const override { return "file:"; }
  std::string first_working_directory() const override { return stdfs::current_path(); }
  std::uint64_t default_block_bytes() const override { return kLocalBlockBytes; }

  Result<std::shared_ptr<Reader>> Open(const std::string& path) const override {
    return ReadLocalFile(path);
  }

  Result<std::shared_ptr<Writer>> Create(const std::string& path,
                                         const CreateOptions& options) const override {
    RETURN_IF_ERROR(Mkdirs(stdfs::path(path).parent_path()));
    return WriteLocalFile(path, O_CREAT | (options.overwrite ? O_TRUNC : O_EXCL));
  }

  Result<std::shared_ptr<Writer>> Append(const std::string& path) const override {
    return WriteLocalFile(path, O_APPEND);
  }

  Result<FileStatus> Stat(const std::string& path) const override {
    struct stat info{};
    // A broken link is shown, so that hdfsMove does not delete what it has not copied.
    if (stat(path.c_str(), &info) != 0)
      RETURN_IF_ERROR(CheckCall(lstat(path.c_str(), &info), path));
    FileStatus status{.path = path,
                      .type = S_ISDIR(info.st_mode) ? FileType::kDirectory : FileType::kFile,
                      .length = static_cast<std::uint64_t>(info.st_size),
                      .mode = static_cast<std::uint16_t>(info.st_mode & (S_ISVTX | ACCESSPERMS)),
                      .modified = TimeOfTimespec(info.st_mtim),
                      .accessed = TimeOfTimespec(info.st_atim),
                      .replication = 1,
                      .block_bytes = kLocalBlockBytes,
                      .inode_id = info.st_ino};
    std::vector<char> room;
    const auto user = FindAccount(getpwuid_r, info.st_uid, room);
    status.owner = user ? user->pw_name : std::to_string(info.st_uid);
    const auto team = FindAccount(getgrgid_r, info.st_gid, room);
    status.group = team ? team->gr_name : std::to_string(info.st_gid);
    return status;
  }

  Result<std::vector<FileStatus>> List(const std::string& path) const override {
    ASSIGN_OR_RETURN(const FileStatus own, Stat(path));
    if (!own.is_directory()) return std::vector{own};
    std::vector<FileStatus> entries;
    std::error_code error;
    for (stdfs::directory_iterator at(path, error), end; !error && at != end; at.increment(error)) {
      Result<FileStatus> entry = Stat(at->path());
      if (!entry && entry.error().code() != Code::kNotFound) return entry.error();
      if (entry) entries.push_back(*std::move(entry));
    }
    RETURN_IF_ERROR(CheckErrorCode(error, path));
    std::ranges::sort(entries, {}, &FileStatus::path);
    return entries;
  }

  Result<std::vector<BlockLocation>> Locate(const std::string& path, std::uint64_t offset,
                                            std::uint64_t /*length*/) const override {
    ASSIGN_OR_RETURN(const FileStatus status, Stat(path));
    std::vector<BlockLocation> blocks;
    if (offset < status.length) blocks.push_back({.replicas = {{.host_name = "localhost"}}});
    return blocks;
  }

  Result<FsStats> Space() const override {
    std::error_code error;
    const stdfs::space_info space = stdfs::space("/", error);
    RETURN_IF_ERROR(CheckErrorCode(error, "/"));
    return FsStats{space.capacity, space.capacity - space.free, space.available};
  }

  Result<void> Mkdirs(const std::string& path) const override {
    std::error_code error;
    stdfs::create_directories(path, error);
    return CheckErrorCode(error, path);
  }

  Result<void> Delete(const std::string& path, bool recursive) const override {
    if (path == "/") return Fail(Code::kInvalidArgument, "the root cannot be deleted");
    std::error_code error;
    const bool found = recursive ? stdfs::remove_all(path, error) > 0 : stdfs::remove(path, error);
    RETURN_IF_ERROR(CheckErrorCode(error, path));
    if (!found) return Fail(Code::kNotFound, "{} does not exist", path);
    return {};
  }

  Result<bool> Move(const std::string& from, const std::string& to) const override {
    std::error_code ignored;
    const stdfs::path target =
        stdfs::is_directory(to, ignored) ? to / stdfs::path(from).filename() : stdfs::path(to);
    if (rename(from.c_str(), target.c_str()) == 0) return true;
    if (errno == ENOENT) return false;
    return SystemError(errno, "renaming " + from);
  }

  Result<bool> Truncate(const std::string& path, std::uint64_t length) const override {
    ASSIGN_OR_RETURN(const FileStatus status, Stat(path));
    if (length > status.length) {
      return Fail(Code::kInvalidArgument, "{} has fewer than {} bytes", path, length);
    }
    RETURN_IF_ERROR(CheckCall(truncate(path.c_str(), static_cast<off_t>(length)), path));
    return true;
  }

  Result<void> SetOwner(const std::string& path, const std::string& owner,
                        const std::string& group) const override {
    constexpr auto kUnchanged = static_cast<id_t>(-1);
    std::vector<char> room;
    const auto user = FindAccount(getpwnam_r, owner.c_str(), room);
    const auto team = FindAccount(getgrnam_r, group.c_str(), room);
    if (!user && !owner.empty()) return Fail(Code::kInvalidArgument, "there is no user {}", owner);
    if (!team && !group.empty()) return Fail(Code::kInvalidArgument, "there is no group {}", group);
    return CheckCall(
        chown(path.c_str(), user ? user->pw_uid : kUnchanged, team ? team->gr_gid : kUnchanged),
        path);
  }

  Result<void> SetPermission(const std::string& path, std::uint16_t mode) const override {
    return CheckCall(chmod(path.c_str(), mode), path);
  }

  Result<void> SetTimes(const std::string& path, std::optional<FileTime> modified,
                        std::optional<FileTime> accessed) const override {
    const std::array times = {TimespecOrOmitted(accessed), TimespecOrOmitted(modified)};
    return CheckCall(utimensat(AT_FDCWD, path.c_str(), times.data(), 0), path);
  }
};

}  // namespace

std::shared_ptr<Tree> MakeLocalTree() { return std::make_shared<LocalTree>(); }

}  // namespace weft::libhdfs
