#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/resolve.h"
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

Result<std::string> ListChildren(const View& view, const Path& path,
                                 const hadoop::GetListingRequest& request) {
  const std::string& after = request.start_after();
  const std::uint32_t children = path.last().row.directory().children();
  const std::uint32_t policy_id = PolicyIdOf(path);
  ListingPage page(view, request.need_location());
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
  return page.End(remaining);
}

Result<std::string> List(const View& view, const Path& path,
                         const hadoop::GetListingRequest& request) {
  if (!path.last().is_directory()) {
    ListingPage page(view, request.need_location());
    RETURN_IF_ERROR(page.Add(path.last(), "", PolicyIdOf(path)));
    return page.End(0);
  }
  RETURN_IF_ERROR(RequireAccess(view, path, kRead | kExecute));
  const auto list = [&] { return ListChildren(view, path, request); };
  // Locations change with no edit.
  if (request.need_location() || request.start_after().size() > kMaxRememberedNameBytes) {
    return list();
  }
  const std::string question = static_cast<char>(PolicyIdOf(path)) + request.start_after();
  return view.rows().Remember(path.last().id(), question, list);
}

}  // namespace

Result<hadoop::GetListingResponse> GetListing(const hadoop::GetListingRequest& request,
                                              View& view) {
  ASSIGN_OR_RETURN(const Path path, Resolve(view, request.src(), Heat::kHot));
  hadoop::GetListingResponse response;
  if (path.exists()) {
    ASSIGN_OR_RETURN(*response.mutable_dir_list(), List(view, path, request));
  }
  return response;
}

}  // namespace weft::namenode::ops
