#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/status.h"

namespace weft::namenode::ops {
namespace {

// A block that is nowhere counts as one, or a page would have no bound while DataNodes are down.
int CountLocations(const hadoop::FileStatus& status) {
  int locations = 0;
  for (const auto& block : status.locations().blocks()) locations += std::max(1, block.locs_size());
  return locations;
}

}  // namespace

Result<hadoop::GetListingResponse> GetListing(const hadoop::GetListingRequest& request,
                                              View& view) {
  ASSIGN_OR_RETURN(const Path path, Resolve(view, request.src()));
  hadoop::GetListingResponse response;
  if (!path.exists()) return response;
  const Inode& inode = path.last();
  const std::uint32_t policy_id = PolicyIdOf(path);
  hadoop::DirectoryListing& listing = *response.mutable_dir_list();
  listing.set_remaining_entries(0);
  if (!inode.is_directory()) {
    RETURN_IF_ERROR(
        Describe(view, inode, policy_id, request.need_location(), *listing.add_partial_listing()));
    return response;
  }

  RETURN_IF_ERROR(RequireAccess(view, path, kRead | kExecute));
  if (!inode.has_children()) return response;
  const int limit = view.settings().listing_limit;
  int locations = 0;
  const auto add = [&](Inode& child) -> Result<bool> {
    const int listed = listing.partial_listing_size();
    if (listed == limit || locations >= limit) {
      // Only on the first page is the number known without reading on. Clients size their array
      // by that one, and after it ask only whether there are more.
      listing.set_remaining_entries(
          request.start_after().empty() ? inode.row.directory().children() - listed : 1);
      return false;
    }
    hadoop::FileStatus& status = *listing.add_partial_listing();
    RETURN_IF_ERROR(
        Describe(view, child, PolicyIdOf(child.row, policy_id), request.need_location(), status));
    status.set_path(std::move(child.name));
    locations += CountLocations(status);
    // The search for a row after the last could be long, past deleted ones.
    return listed + 1 < static_cast<std::int64_t>(inode.row.directory().children());
  };
  RETURN_IF_ERROR(ScanChildren(view.rows(), inode.id(), request.start_after(), add));
  return response;
}

}  // namespace weft::namenode::ops
