#include "cli/files/local_store.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <utility>

#include "cli/files/crc_file.h"
#include "cli/files/destination.h"
#include "cli/files/local_streams.h"
#include "common/address.h"

namespace weft::cli {
namespace {

FileTime FromTimespec(const timespec& time) {
  return FileTime(std::chrono::milliseconds((time.tv_sec * 1000) + (time.tv_nsec / 1'000'000)));
}

timespec ToTimespec(FileTime time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {.tv_sec = seconds.time_since_epoch().count(),
          .tv_nsec = std::chrono::nanoseconds(time - seconds).count()};
}

/// Ends with the directory's own name, under which Hadoop copies `dir/.` and `.` too.
std::string NamingDirectory(std::string path) {
  while (BaseName(path) == "." && path != ".") path = ParentPath(path);
  const std::string name = BaseName(path);
  if (name != "." && name != "..") return JoinPath(ParentPath(path), name);
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(path, error);
  return error ? path : real.native();
}

constinit std::mutex user_database_mutex;

// NOLINTBEGIN(concurrency-mt-unsafe): under that mutex.
void NameOwners(const struct stat& info, FileStatus& status) {
  const std::scoped_lock lock(user_database_mutex);
  const passwd* user = ::getpwuid(info.st_uid);
  status.owner = user != nullptr ? user->pw_name : std::to_string(info.st_uid);
  const group* team = ::getgrgid(info.st_gid);
  status.group = team != nullptr ? team->gr_name : std::to_string(info.st_gid);
}

Result<void> SetLocalOwners(const Entry& entry, const FileStatus& like) {
  const std::scoped_lock lock(user_database_mutex);
  const passwd* user = ::getpwnam(like.owner.c_str());
  const group* team = ::getgrnam(like.group.c_str());
  constexpr auto kUnchanged = static_cast<id_t>(-1);
  if (::chown(entry.path.c_str(), user != nullptr ? user->pw_uid : kUnchanged,
              team != nullptr ? team->gr_gid : kUnchanged) != 0) {
    return LocalError(errno, entry.shown);
  }
  if (user != nullptr && team != nullptr) return {};
  return Fail(Code::kInvalidArgument, "`{}': This host has no {}", entry.shown,
              user == nullptr ? "user " + like.owner : "group " + like.group);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

Result<std::string> LocalPath(const std::string& text) {
  const Uri uri = Uri::Parse(text);
  if (uri.scheme == "file" && uri.authority.empty() && uri.path.starts_with('/')) return uri.path;
  if (!uri.scheme.empty() && text.find("://") == uri.scheme.size()) {
    return Fail(Code::kInvalidPath, "`{}': Expected a local path", text);
  }
  return text;
}

Result<Entry> LocalStore::LookupOperand(const std::string& text) const {
  ASSIGN_OR_RETURN(std::string path, LocalPath(text));
  return Lookup(text, std::move(path));
}

Result<Entry> LocalStore::Lookup(std::string shown, std::string path) const {
  Entry entry{.shown = std::move(shown), .path = std::move(path)};
  struct stat info{};
  if (::stat(entry.path.c_str(), &info) != 0) {
    if (errno == ENOENT) return entry;
    return LocalError(errno, entry.shown);
  }
  entry.exists = true;
  if (S_ISDIR(info.st_mode)) entry.path = NamingDirectory(std::move(entry.path));
  entry.is_special = !S_ISDIR(info.st_mode) && !S_ISREG(info.st_mode);
  entry.status = {.path = entry.path,
                  .type = S_ISDIR(info.st_mode) ? FileType::kDirectory : FileType::kFile,
                  .length = static_cast<std::uint64_t>(info.st_size),
                  .mode = static_cast<std::uint16_t>(info.st_mode & (ACCESSPERMS | S_ISVTX)),
                  .modified = FromTimespec(info.st_mtim),
                  .accessed = FromTimespec(info.st_atim),
                  .replication = 1,
                  // Inode numbers repeat from one mount to the next.
                  .inode_id = (info.st_dev << 44U) ^ info.st_ino};
  if (name_owners_) NameOwners(info, entry.status);
  return entry;
}

Result<std::vector<Entry>> LocalStore::Children(const Entry& directory) const {
  std::vector<Entry> children;
  std::error_code error;
  for (std::filesystem::directory_iterator at(directory.path, error), end; !error && at != end;
       at.increment(error)) {
    if (IsLocalCrcFile(at->path().native())) continue;
    const std::string name = at->path().filename();
    // A link that leads nowhere is listed as missing, and fails alone.
    Result<Entry> child = LookupChild(directory, name);
    if (!child && !at->is_symlink(error)) return child.error();
    children.push_back(child ? *std::move(child) : Entry{.shown = JoinPath(directory.shown, name)});
  }
  if (error) return LocalError(error.value(), directory.shown);
  std::ranges::sort(children, {}, &Entry::shown);
  return children;
}

std::string LocalStore::Qualify(const std::string& path) const {
  std::error_code ignored;
  return "file://" + std::filesystem::absolute(path, ignored).lexically_normal().string();
}

Result<void> LocalStore::MakeDirectory(const Entry& directory, std::uint16_t mode) const {
  if (::mkdir(directory.path.c_str(), mode) != 0) return LocalError(errno, directory.shown);
  return {};
}

Result<std::unique_ptr<Source>> LocalStore::Open(const Entry& file) const {
  return OpenLocalFile(file);
}

Result<std::unique_ptr<Sink>> LocalStore::Create(const Entry& file,
                                                 const SinkOptions& options) const {
  return CreateLocalFile(file, options);
}

Result<void> LocalStore::SetAttributes(const Entry& entry, const FileStatus& like,
                                       Attributes chosen) const {
  const std::array times = {ToTimespec(like.accessed), ToTimespec(like.modified)};
  if ((chosen.times && ::utimensat(AT_FDCWD, entry.path.c_str(), times.data(), 0) != 0) ||
      (chosen.mode && ::chmod(entry.path.c_str(), like.mode) != 0)) {
    return LocalError(errno, entry.shown);
  }
  if (chosen.owner) return SetLocalOwners(entry, like);
  return {};
}

bool IsLocalLink(const Entry& entry) {
  std::error_code ignored;
  return std::filesystem::is_symlink(entry.path, ignored);
}

Result<void> RemoveLocalIfUnchanged(const Entry& entry) {
  if (entry.is_special) return {};
  if (!entry.is_directory() && !IsLocalLink(entry)) {
    ASSIGN_OR_RETURN(const Entry now, LocalStore().Lookup(entry.shown, entry.path));
    if (!now.exists) return {};
    if (now.status.length != entry.status.length || !AreIdentical(now, entry)) {
      return Fail(Code::kIo, "`{}': Changed during the copy, so it was not removed", entry.shown);
    }
  }
  if (std::remove(entry.path.c_str()) != 0) return LocalError(errno, entry.shown);
  if (!entry.is_directory()) RemoveLocalCrcFileOf(entry.path);
  return {};
}

}  // namespace weft::cli
