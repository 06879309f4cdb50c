#include "namenode/namespace/snapshots/diff.h"

#include <set>

#include "common/text.h"
#include "namenode/namespace/snapshots/comparison.h"

namespace weft::namenode {
namespace {

using ListedChange = hadoop::SnapshotDiffListing::Entry;

constexpr std::size_t kInodesComparedAtOnce = 1024;

/// Inodes are taken by rising id. On the wire it is text, `ID/NAME`, since WebHDFS needs that.
struct DiffCursor {
  InodeId inode;
  /// The last entry of that directory that was listed. Empty if it has not been begun.
  std::string after;
};

Result<DiffCursor> ParseDiffCursor(std::string_view text) {
  if (text.empty()) return DiffCursor{};
  const std::size_t slash = std::min(text.find('/'), text.size());
  const auto id = ParseInteger<std::uint64_t>(text.substr(0, slash));
  if (!id) return Fail(Code::kInvalidArgument, "'{}' is no place in a listing of changes", text);
  return DiffCursor{InodeId(*id), std::string(text.substr(std::min(slash + 1, text.size())))};
}

void Name(ListedChange& entry, std::string path, InodeId directory, InodeId inode, bool reference) {
  entry.set_fullpath(std::move(path));
  entry.set_dir_id(directory.value());
  entry.set_file_id(inode.value());
  entry.set_is_reference(reference);
}

/// As in Hadoop, paths are those of the earlier side, and nothing is said of what was in a
/// directory that has gone, or is in one that has come.
class ChangePage {
 public:
  ChangePage(const DiffSide& earlier, const DiffSide& later, int limit)
      : earlier_(earlier), later_(later), limit_(limit) {}

  /// Says whether there was room for all of the inode's changes.
  Result<bool> Add(InodeId id, std::string after) {
    if (IsFull()) return StopAt(id, "");
    ASSIGN_OR_RETURN(const std::optional<Path> was, FindSurvivor(id));
    if (!was) return true;
    ASSIGN_OR_RETURN(const std::optional<Path> is, later_.Find(id));
    if (!is) return true;
    bool listed = !after.empty();
    const auto list = [&] {
      if (std::exchange(listed, true)) return;
      Name(*page_.add_modified(), earlier_.RelativeText(*was), id, id, was->last().is_directory());
    };
    ASSIGN_OR_RETURN(const bool differs, IsModified(was->last(), is->last()));
    if (differs) list();
    if (!was->last().is_directory()) return true;

    bool fits = true;
    const auto add = [&](const ChangedEntry& entry) -> Result<bool> {
      if (IsFull() && !after.empty()) {
        fits = StopAt(id, after);
        return false;
      }
      list();
      after = entry.name;
      RETURN_IF_ERROR(AddEntry(*was, entry));
      return true;
    };
    RETURN_IF_ERROR(ScanChangedEntries(earlier_.rows(), later_.rows(), id, after, add));
    return fits;
  }

  hadoop::SnapshotDiffListing Take() { return std::move(page_); }

 private:
  bool IsFull() const {
    return page_.modified_size() + page_.created_size() + page_.deleted_size() >= limit_;
  }

  // A copy that was made from the earlier side may lack the end of a block that was being written.
  // It is put right by the first comparison whose later side has that file whole.
  Result<bool> IsModified(const Inode& was, const Inode& is) const {
    ASSIGN_OR_RETURN(const bool differs,
                     InodeDiffers(earlier_.rows(), was.row, later_.rows(), is.row));
    if (differs) return true;
    ASSIGN_OR_RETURN(const bool was_growing, earlier_.HadGrowingBlock(was));
    if (!was_growing) return false;
    ASSIGN_OR_RETURN(const bool is_growing, later_.HadGrowingBlock(is));
    return !is_growing;
  }

  bool StopAt(InodeId id, const std::string& after) {
    page_.mutable_cursor()->set_start_path(fmt::format("{}/{}", id, after));
    return false;
  }

  /// The inode's earlier path, if the later side has all on that path too, though maybe elsewhere.
  Result<std::optional<Path>> FindSurvivor(InodeId id) {
    ASSIGN_OR_RETURN(std::optional<Path> path, earlier_.Find(id));
    if (!path) return path;
    for (const Inode& inode : std::span(path->inodes).subspan(earlier_.depth())) {
      if (survivors_.contains(inode.id())) continue;
      ASSIGN_OR_RETURN(const std::optional<Path> now, later_.Find(inode.id()));
      if (!now) return std::nullopt;
      if (inode.is_directory()) survivors_.insert(inode.id());
    }
    return path;
  }

  Result<void> AddEntry(const Path& directory, const ChangedEntry& entry) {
    const InodeId parent = directory.last().id();
    std::string path = earlier_.RelativeText(directory);
    path += (path.empty() ? "" : "/") + entry.name;
    if (entry.is) {
      ASSIGN_OR_RETURN(const std::optional<Path> source, FindSurvivor(*entry.is));
      Name(*page_.add_created(), path, parent, *entry.is, source.has_value());
    }
    if (entry.was) {
      ASSIGN_OR_RETURN(const std::optional<Path> target, later_.Find(*entry.was));
      ListedChange& deleted = *page_.add_deleted();
      Name(deleted, path, parent, *entry.was, target.has_value());
      if (target) deleted.set_target_path(later_.RelativeText(*target));
    }
    return {};
  }

  const DiffSide& earlier_;
  const DiffSide& later_;
  const int limit_;
  std::set<InodeId> survivors_;
  hadoop::SnapshotDiffListing page_;
};

}  // namespace

Result<hadoop::SnapshotDiffListing> ListChanges(const View& view, const DiffSide& earlier,
                                                const DiffSide& later, std::string_view cursor,
                                                int limit) {
  ASSIGN_OR_RETURN(const DiffCursor start, ParseDiffCursor(cursor));
  ChangePage page(earlier, later, limit);
  for (InodeId from = start.inode;;) {
    ASSIGN_OR_RETURN(
        const std::vector<InodeId> changed,
        InodesChangedIn(view.present(), {earlier.era(), later.era()}, from, kInodesComparedAtOnce));
    for (const InodeId id : changed) {
      ASSIGN_OR_RETURN(const bool fits, page.Add(id, id == start.inode ? start.after : ""));
      if (!fits) return page.Take();
    }
    if (changed.size() < kInodesComparedAtOnce) return page.Take();
    from = InodeId(changed.back().value() + 1);
  }
}

}  // namespace weft::namenode
