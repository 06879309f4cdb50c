#include "cli/dfs/trash.h"

#include <filesystem>

#include "common/clock.h"

namespace weft::cli {
namespace {

constexpr std::uint16_t kTrashMode = 0700;
constexpr int kMaxTrashNameAttempts = 100;

Result<bool> IsTrashOn(const Config& config, const FileSystem& fs) {
  ASSIGN_OR_RETURN(const double minutes, config.GetDouble("fs.trash.interval", 0));
  if (minutes > 0) return true;
  ASSIGN_OR_RETURN(const ServerDefaults defaults, fs.GetServerDefaults());
  return defaults.trash_interval.count() > 0;
}

// Hadoop's way to tell a name from one that was deleted earlier.
std::string Stamped(const std::string& path, int attempt = 0) {
  return path + std::to_string(SystemClock().UnixMillis() + attempt);
}

// Creates `directory` below `current`. Where a deleted file has taken one of its names, it goes on
// under a stamped name.
Result<std::string> MakeTrashDirectory(const HdfsStore& store, const std::string& current,
                                       const std::filesystem::path& directory) {
  std::string path = JoinPath(current, directory.relative_path().native());
  if (store.fs().Mkdirs(path, kTrashMode)) return path;
  path = current;
  for (const auto& name : directory.relative_path()) {
    path = JoinPath(path, name.native());
    ASSIGN_OR_RETURN(const Entry entry, store.Lookup(path, path));
    if (entry.exists && !entry.is_directory()) path = Stamped(path);
  }
  RETURN_IF_ERROR(store.fs().Mkdirs(path, kTrashMode));
  return path;
}

Result<std::string> RenameIntoTrash(const Item& item, const std::string& trash) {
  const std::string& path = item.entry.path;
  // First and alone, since a directory that is made as a parent does not get the mode.
  RETURN_IF_ERROR(item.fs().Mkdirs(trash, kTrashMode));
  ASSIGN_OR_RETURN(const std::string directory,
                   MakeTrashDirectory(item.store, JoinPath(trash, "Current"), ParentPath(path)));
  const std::string plain = JoinPath(directory, BaseName(path));
  for (int attempt = 0;; ++attempt) {
    std::string target = attempt == 0 ? plain : Stamped(plain, attempt);
    ASSIGN_OR_RETURN(const Entry taken, item.store.Lookup(target, target));
    if (taken.exists && attempt < kMaxTrashNameAttempts) continue;
    RETURN_IF_ERROR(item.fs().RenameToTrash(path, target));
    return target;
  }
}

}  // namespace

Result<bool> MoveToTrash(const Config& config, const Item& item) {
  const std::string trash = JoinPath(item.fs().home_directory(), ".Trash");
  ASSIGN_OR_RETURN(const bool on, IsTrashOn(config, item.fs()));
  if (!on || IsWithin(item.entry.path, trash)) return false;

  const std::string uri = item.store.Qualify(item.entry.path);
  if (IsWithin(trash, item.entry.path)) {
    return Fail(Code::kInvalidArgument, "Cannot move \"{}\" to the trash, as it contains the trash",
                uri);
  }
  const Result<std::string> target = RenameIntoTrash(item, trash);
  if (!target) return target.error().While("Failed to move to trash: " + uri);
  Warn(fmt::format("Moved: '{}' to trash at: {}", uri, item.store.Qualify(*target)));
  return true;
}

}  // namespace weft::cli
