#include "weft/trash.h"

#include <algorithm>
#include <filesystem>

#include "client/path_text.h"
#include "client/session.h"
#include "client/trash_roots.h"
#include "common/clock.h"
#include "common/trash_names.h"
#include "hadoop/client_namenode.pb.h"
#include "weft/batch.h"
#include "weft/snapshots.h"

namespace weft {
namespace {

using client::BaseName;
using client::IsWithin;
using client::JoinPath;
using client::ParentPath;
using client::TrashRoots;

constexpr std::uint16_t kTrashMode = 0700;
constexpr int kMaxTrashNameAttempts = 1000;
constexpr double kMaxTrashMinutes = 1e9;
constexpr std::size_t kMaxMovesInFlight = 2048;

Result<TrashRoots> FindTrashRoots(const FileSystem& fs, bool in_snapshottable) {
  TrashRoots roots(fs.user(), fs.home_directory());
  if (!in_snapshottable) return roots;
  ASSIGN_OR_RETURN(const auto directories, Snapshots(fs).ListDirectories());
  for (const SnapshottableDirectory& directory : directories) roots.Add(directory.status.path);
  return roots;
}

// Hadoop's way to tell a name from one that was deleted earlier.
std::string Stamped(const std::string& path, int attempt = 0) {
  return path + std::to_string(SystemClock().UnixMillis() + attempt);
}

/// One call of MoveEach. Paths are absolute.
class TrashMover {
 public:
  TrashMover(const FileSystem& fs, TrashRoots roots) : fs_(fs), roots_(std::move(roots)) {}

  /// The name that `path` is to get, in a directory that exists by then.
  Trash::Moved Prepare(const std::string& path) {
    const std::string& root = roots_.For(path);
    if (IsWithin(path, root)) return std::nullopt;
    if (IsWithin(root, path)) {
      return Fail(Code::kInvalidArgument,
                  "Cannot move \"{}{}\" to the trash, as it contains the trash", fs_.uri(), path);
    }
    if (client::IsInSnapshot(path)) {
      return Fail(Code::kReadOnly, "{} is in a snapshot, which is read-only", path);
    }
    if (std::string parent = ParentPath(path); parent != emptied_directory_) {
      Result<std::string> place = MakePlaceFor(path);
      if (!place) return NotMoved(path, place.error());
      place_ = *std::move(place);
      emptied_directory_ = std::move(parent);
    }
    return JoinPath(place_, BaseName(path));
  }

  /// For when renaming `path` to `target` has met `refusal`: gets past a name that is taken, or a
  /// place that has become a checkpoint.
  Trash::Moved MoveAgain(const std::string& path, std::string target, Error refusal) const {
    for (int attempt = 0; attempt < kMaxTrashNameAttempts; ++attempt) {
      const bool taken = refusal.code() == Code::kAlreadyExists;
      if (!taken && refusal.code() != Code::kNotFound) break;
      if (!taken) {
        RETURN_IF_ERROR(fs_.Stat(path));
        const Result<std::string> place = MakePlaceFor(path);
        if (!place) return NotMoved(path, place.error());
        target = JoinPath(*place, BaseName(path));
      }
      std::string name = taken ? Stamped(target, attempt) : target;
      const Result<void> renamed = fs_.RenameToTrash(path, name);
      if (renamed) return name;
      refusal = renamed.error();
    }
    return NotMoved(path, refusal);
  }

 private:
  Error NotMoved(const std::string& path, const Error& cause) const {
    return Fail(cause.code() == Code::kNotFound ? Code::kIo : cause.code(),
                "Failed to move to trash: {}{}: {}", fs_.uri(), path, cause.message());
  }

  /// Creates the directory that takes `path`.
  Result<std::string> MakePlaceFor(const std::string& path) const {
    const std::string& root = roots_.For(path);
    // First and alone, since a directory that is made as a parent does not get the mode.
    RETURN_IF_ERROR(fs_.Mkdirs(root, kTrashMode));
    const std::filesystem::path below = std::filesystem::path(ParentPath(path)).relative_path();
    const std::string current = JoinPath(root, kCurrentTrash);
    std::string place = JoinPath(current, below.native());
    if (fs_.Mkdirs(place, kTrashMode)) return place;
    // Where a deleted file has taken one of the names, go on under a stamped one.
    place = current;
    for (const auto& name : below) {
      place = JoinPath(place, name.native());
      const Result<FileStatus> status = fs_.Stat(place);
      if (status && !status->is_directory()) place = Stamped(place);
    }
    RETURN_IF_ERROR(fs_.Mkdirs(place, kTrashMode));
    return place;
  }

  const FileSystem& fs_;
  TrashRoots roots_;
  std::string emptied_directory_;
  std::string place_;  // Takes what is removed from emptied_directory_.
};

ExpungeStep MakeTrashCheckpoint(const FileSystem& fs, const std::string& root, FileTime now) {
  ExpungeStep step{.kind = ExpungeStep::Kind::kCheckpoint};
  for (int attempt = 0; attempt <= kMaxTrashNameAttempts; ++attempt) {
    step.path = JoinPath(root, TrashCheckpointName(now, attempt));
    step.outcome = fs.Rename(JoinPath(root, kCurrentTrash), step.path);
    if (step.outcome || step.outcome.error().code() != Code::kAlreadyExists) break;
  }
  return step;
}

}  // namespace

Result<Trash> Trash::Of(const Config& config, const FileSystem& fs) {
  using std::chrono::milliseconds;
  ASSIGN_OR_RETURN(const double own, config.GetDouble("fs.trash.interval", 0));
  ASSIGN_OR_RETURN(const auto response,
                   SessionOf(fs)->namenode.Call<hadoop::GetServerDefaultsResponse>(
                       "getServerDefaults", hadoop::Empty(), client::CallKind::kRead));
  const hadoop::FsServerDefaults& defaults = response.server_defaults();
  const std::chrono::duration<double, std::ratio<60>> minutes(
      std::min(std::max(static_cast<double>(defaults.trash_interval()), own), kMaxTrashMinutes));
  return Trash(fs, std::chrono::ceil<milliseconds>(minutes),
               defaults.snapshot_trash_root_enabled());
}

Result<std::string> Trash::RootFor(std::string_view path) const {
  ASSIGN_OR_RETURN(const std::string absolute, fs_.Resolve(path));
  ASSIGN_OR_RETURN(const TrashRoots roots, FindTrashRoots(fs_, in_snapshottable_));
  return roots.For(absolute);
}

Trash::Moved Trash::Move(std::string_view path) const {
  // First, so that a missing path leaves no directories in the trash.
  ASSIGN_OR_RETURN(const FileStatus status, fs_.Stat(path));
  return MoveEach({&status.path, 1}).front();
}

std::vector<Trash::Moved> Trash::MoveEach(std::span<const std::string> paths) const {
  std::vector<Moved> moved(paths.size(), std::nullopt);
  if (interval_.count() == 0) return moved;
  Result<TrashRoots> roots = FindTrashRoots(fs_, in_snapshottable_);
  if (!roots) return std::vector<Moved>(paths.size(), roots.error());

  TrashMover mover(fs_, *std::move(roots));
  std::vector<std::function<void()>> second_tries;
  Batch batch(fs_, kMaxMovesInFlight);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const Result<std::string> path = fs_.Resolve(paths[i]);
    moved[i] = path ? mover.Prepare(*path) : path.error();
    if (!moved[i] || !*moved[i]) continue;
    batch.RenameToTrash(*path, **moved[i], [&, i, from = *path](const Result<void>& renamed) {
      if (renamed) return;
      second_tries.emplace_back([&, i, from, refusal = renamed.error()] {
        moved[i] = mover.MoveAgain(from, **moved[i], refusal);
      });
    });
  }
  // Each call has its `done`, which hears of its failure.
  std::ignore = batch.Wait();
  for (const auto& second_try : second_tries) second_try();
  return moved;
}

Result<std::vector<ExpungeStep>> Trash::Expunge(bool everything) const {
  ASSIGN_OR_RETURN(const TrashRoots roots, FindTrashRoots(fs_, in_snapshottable_));
  const FileTime now(std::chrono::milliseconds(SystemClock().UnixMillis()));
  std::vector<ExpungeStep> steps;
  for (const std::string& root : roots.All()) {
    const Result<std::vector<FileStatus>> entries = fs_.List(root);
    if (!entries) {
      if (entries.error().code() == Code::kNotFound) continue;
      steps.push_back({.path = root, .outcome = entries.error()});
      continue;
    }
    for (const FileStatus& entry : *entries) {
      const std::string name = BaseName(entry.path);
      const std::optional<FileTime> made = TrashCheckpointTime(name);
      if (name == kCurrentTrash && !everything) {
        steps.push_back(MakeTrashCheckpoint(fs_, root, now));
      } else if (name != kCurrentTrash && !made) {
        steps.push_back({.kind = ExpungeStep::Kind::kLeave, .path = entry.path});
      } else if (everything || *made + interval_ < now) {
        steps.push_back({.path = entry.path, .outcome = fs_.Delete(entry.path, true)});
      }
    }
  }
  // The NameNode empties the trash too, and may have come first.
  std::erase_if(steps, [](const ExpungeStep& step) {
    return !step.outcome && step.outcome.error().code() == Code::kNotFound;
  });
  return steps;
}

}  // namespace weft
