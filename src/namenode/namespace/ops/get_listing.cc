#include <absl/strings/str_split.h>

#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/reserved.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/past_rows.h"
#include "namenode/namespace/snapshots/registry.h"
#include "namenode/namespace/status.h"
#include "wire/ipc.h"

namespace weft::namenode::ops {
namespace {

constexpr std::size_t kMaxRememberedNameBytes = 1024;

/// Encodes a DirectoryListing an entry at a time.
class ListingPage {
 public:
  ListingPage(const View& view, bool with_locations)
      : view_(view), with_locations_(with_locations) {}

  std::uint32_t entries() const { return entries_; }
  bool IsFull() const {
    return std::max<std::int64_t>(entries_, locations_) >= view_.settings().listing_limit;
  }

  Result<void> Add(const Inode& inode, const std::string& name, Policies policies) {
    // The field's number, and the wire type of a message.
    constexpr char kEntryTag = (hadoop::DirectoryListing::kPartialListingFieldNumber * 8) + 2;
    status_.Clear();
    RETURN_IF_ERROR(Describe(view_, inode, policies, with_locations_, status_));
    status_.set_path(name);
    encoded_ += kEntryTag;
    wire::AppendDelimited(status_, encoded_);
    ++entries_;
    // A block that is nowhere counts as one, or a page would have no bound while DataNodes are
    // down.
    for (const auto& block : status_.locations().blocks()) {
      locations_ += std::max(1, block.locs_size());
    }
    return {};
  }

  std::string End(std::uint32_t remaining) {
    hadoop::DirectoryListing tail;
    tail.set_remaining_entries(remaining);
    tail.AppendToString(&encoded_);
    return std::move(encoded_);
  }

 private:
  const View& view_;
  const bool with_locations_;
  std::string encoded_;
  hadoop::FileStatus status_;
  std::uint32_t entries_ = 0;
  int locations_ = 0;
};

Result<std::string> ListChildren(const View& view, const Path& path, const std::string& after,
                                 bool with_locations) {
  const std::uint32_t children = path.last().row.directory().children();
  const Policies policies = Policies::Of(path);
  ListingPage page(view, with_locations);
  std::uint32_t remaining = 0;
  const auto add = [&](Inode& child) -> Result<bool> {
    if (page.IsFull()) {
      // Only on the first page is the number known without reading on. Clients size their array
      // by that one, and after it ask only whether there are more.
      remaining = after.empty() ? children - page.entries() : 1;
      return false;
    }
    RETURN_IF_ERROR(page.Add(child, child.name, policies.OfChild(child.row)));
    // The search for a row after the last could be long, past deleted ones.
    return page.entries() < children;
  };
  if (children > 0) RETURN_IF_ERROR(ScanChildren(view.rows(), path.last().id(), after, add));
  return page.End(remaining);
}

Result<std::string> List(const View& view, const Path& path, const std::string& after,
                         bool with_locations) {
  const Policies policies = Policies::Of(path);
  if (!path.last().is_directory()) {
    ListingPage page(view, with_locations);
    RETURN_IF_ERROR(page.Add(path.last(), "", policies));
    return page.End(0);
  }
  RETURN_IF_ERROR(RequireAccess(view, path, kRead | kExecute));
  const auto list = [&] { return ListChildren(view, path, after, with_locations); };
  // Locations change with no edit.
  if (with_locations || after.size() > kMaxRememberedNameBytes) return list();
  std::string question{static_cast<char>(policies.erasure_coding),
                       static_cast<char>(policies.storage)};
  question += after;
  return view.rows().Remember(path.last().id(), question, list);
}

Result<std::string> ListSnapshots(const View& view, Path directory, const std::string& after) {
  directory.names.pop_back();
  RETURN_IF_ERROR(RequireSnapshottable(directory));
  const InodeId id = directory.last().id();
  ASSIGN_OR_RETURN(const auto state,
                   view.rows().Require<proto::Snapshottable>(SnapshottableKey(id), Heat::kHot));
  ListingPage page(view, false);
  std::uint32_t remaining = 0;
  const auto add = [&](const proto::Snapshot& snapshot) -> Result<bool> {
    if (page.IsFull()) {
      remaining = after.empty() ? state.snapshots() - page.entries() : 1;
      return false;
    }
    ASSIGN_OR_RETURN(const Path root,
                     SnapshotRoot(SnapshotRows(view.rows(), snapshot), snapshot, directory));
    RETURN_IF_ERROR(page.Add(root.last(), snapshot.name(), Policies::Of(root)));
    return true;
  };
  RETURN_IF_ERROR(ScanSnapshots(view.rows(), id, after, add));
  return page.End(remaining);
}

Result<std::string> ListReserved(const View& view) {
  ListingPage page(view, false);
  for (const Inode& entry : ReservedEntries(view)) RETURN_IF_ERROR(page.Add(entry, entry.name, {}));
  return page.End(0);
}

// An NFS gateway knows the last entry that it was given only by its id.
Result<std::string> NameToGoOnAfter(const View& view, const std::string& text) {
  if (!text.starts_with('/')) return text;
  Path named{.names = absl::StrSplit(text, '/', absl::SkipEmpty())};
  if (!NamesInodeById(named.names)) return text;
  if (!ExpandReserved(view.present(), named) || named.is_root()) {
    return Fail(Code::kIo, "Can't find startAfter {}", text);
  }
  return named.names.back();
}

}  // namespace

Result<hadoop::GetListingResponse> GetListing(const hadoop::GetListingRequest& request,
                                              View& view) {
  ASSIGN_OR_RETURN(const Path path, Resolve(view, request.src(), Heat::kHot));
  ASSIGN_OR_RETURN(const std::string after, NameToGoOnAfter(view, request.start_after()));
  hadoop::GetListingResponse response;
  if (path.exists()) {
    ASSIGN_OR_RETURN(*response.mutable_dir_list(),
                     List(view, path, after, request.need_location()));
  } else if (IsSnapshotList(path)) {
    ASSIGN_OR_RETURN(*response.mutable_dir_list(), ListSnapshots(view, path, after));
  } else if (IsReservedRoot(path)) {
    ASSIGN_OR_RETURN(*response.mutable_dir_list(), ListReserved(view));
  }
  return response;
}

}  // namespace weft::namenode::ops
