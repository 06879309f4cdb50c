#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/status.h"
#include "wire/ipc.h"

namespace weft::namenode::ops {
namespace {

/// Encodes a DirectoryListing an entry at a time.
class ListingPage {
 public:
  ListingPage(const View& view, bool with_locations, std::string& encoded)
      : view_(view), with_locations_(with_locations), encoded_(encoded) {}

  std::uint32_t entries() const { return entries_; }
  bool IsFull() const {
    return std::max<std::int64_t>(entries_, locations_) >= view_.settings().listing_limit;
  }

  Result<void> Add(const Inode& inode, const std::string& name, std::uint32_t policy_id) {
    // The field's number, and the wire type of a message.
    constexpr char kEntryTag = (hadoop::DirectoryListing::kPartialListingFieldNumber * 8) + 2;
    status_.Clear();
    RETURN_IF_ERROR(Describe(view_, inode, policy_id, with_locations_, status_));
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

  void End(std::uint32_t remaining) {
    hadoop::DirectoryListing tail;
    tail.set_remaining_entries(remaining);
    tail.AppendToString(&encoded_);
  }

 private:
  const View& view_;
  const bool with_locations_;
  std::string& encoded_;
  hadoop::FileStatus status_;
  std::uint32_t entries_ = 0;
  int locations_ = 0;
};

// Returns how many remain, as far as clients need to know.
Result<std::uint32_t> ListChildren(const View& view, const Path& path, const std::string& after,
                                   ListingPage& page) {
  RETURN_IF_ERROR(RequireAccess(view, path, kRead | kExecute));
  const std::uint32_t children = path.last().row.directory().children();
  const std::uint32_t policy_id = PolicyIdOf(path);
  std::uint32_t remaining = 0;
  const auto add = [&](Inode& child) -> Result<bool> {
    if (page.IsFull()) {
      // Only on the first page is the number known without reading on. Clients size their array
      // by that one, and after it ask only whether there are more.
      remaining = after.empty() ? children - page.entries() : 1;
      return false;
    }
    RETURN_IF_ERROR(page.Add(child, child.name, PolicyIdOf(child.row, policy_id)));
    // The search for a row after the last could be long, past deleted ones.
    return page.entries() < children;
  };
  if (children > 0) RETURN_IF_ERROR(ScanChildren(view.rows(), path.last().id(), after, add));
  return remaining;
}

}  // namespace

Result<hadoop::GetListingResponse> GetListing(const hadoop::GetListingRequest& request,
                                              View& view) {
  ASSIGN_OR_RETURN(const Path path, Resolve(view, request.src(), Heat::kHot));
  hadoop::GetListingResponse response;
  if (!path.exists()) return response;
  ListingPage page(view, request.need_location(), *response.mutable_dir_list());
  std::uint32_t remaining = 0;
  if (path.last().is_directory()) {
    ASSIGN_OR_RETURN(remaining, ListChildren(view, path, request.start_after(), page));
  } else {
    RETURN_IF_ERROR(page.Add(path.last(), "", PolicyIdOf(path)));
  }
  page.End(remaining);
  return response;
}

}  // namespace weft::namenode::ops
