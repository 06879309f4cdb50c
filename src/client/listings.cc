#include "weft/listings.h"

#include <algorithm>

#include "client/session.h"
#include "client/status_decoder.h"
#include "hadoop/batched_listing.pb.h"
#include "hadoop/operator_calls.pb.h"
#include "wire/ipc.h"

namespace weft {
namespace {

/// The default of `dfs.batched.ls.limit`.
constexpr std::size_t kMaxPathsInABatch = 100;

/// A path, and where its entries go.
struct ListingOrder {
  std::string path;
  Listings::Listing* listing = nullptr;
};

Result<void> AddListingPart(const hadoop::BatchedListing& part, const ListingOrder& order) {
  Listings::Listing& listing = *order.listing;
  if (part.has_failure()) {
    listing = Error(wire::CodeOfException(part.failure().class_name()), part.failure().message());
  }
  if (!listing) return {};
  for (const std::string& bytes : part.partial_listing()) {
    ASSIGN_OR_RETURN(FileStatus status, client::DecodeStatus(bytes, order.path));
    listing->push_back(std::move(status));
  }
  return {};
}

Result<void> ListTogether(client::NameNode& namenode, std::span<const ListingOrder> orders) {
  hadoop::GetBatchedListingRequest request;
  for (const ListingOrder& order : orders) {
    request.add_paths(order.path);
    *order.listing = std::vector<FileStatus>();
  }
  request.set_start_after("");
  request.set_need_location(false);
  while (true) {
    ASSIGN_OR_RETURN(const auto page, namenode.Call<hadoop::GetBatchedListingResponse>(
                                          "getBatchedListing", request, client::CallKind::kRead));
    for (const hadoop::BatchedListing& part : page.listings()) {
      if (part.parent_index() >= orders.size()) {
        return Fail(Code::kProtocol, "a listing is of a path that was not asked about");
      }
      RETURN_IF_ERROR(AddListingPart(part, orders[part.parent_index()]));
    }
    if (!page.has_more()) return {};
    request.set_start_after(page.start_after());
  }
}

}  // namespace

Result<std::vector<Listings::Listing>> Listings::ListEach(
    std::span<const std::string> paths) const {
  std::vector<Listing> listings(paths.size(), std::vector<FileStatus>());
  std::vector<ListingOrder> orders;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (const Result<std::string> absolute = fs_.Resolve(paths[i])) {
      orders.push_back({.path = *absolute, .listing = &listings[i]});
    } else {
      listings[i] = absolute.error();
    }
  }
  std::size_t most = kMaxPathsInABatch;
  for (std::span<const ListingOrder> rest = orders; !rest.empty();) {
    const std::size_t count = std::min(most, rest.size());
    const Result<void> listed = ListTogether(SessionOf(fs_)->namenode, rest.first(count));
    if (listed) {
      rest = rest.subspan(count);
    } else if (listed.error().code() == Code::kInvalidArgument && count > 1) {
      // The NameNode has a lower limit, and tells it only in prose.
      most = count / 2;
    } else {
      return listed.error();
    }
  }
  return listings;
}

Result<std::vector<FileBeingWritten>> Listings::ListOpenFiles(std::string_view path,
                                                              OpenFileFilter filter) const {
  hadoop::ListOpenFilesRequest request;
  ASSIGN_OR_RETURN(*request.mutable_path(), fs_.Resolve(path));
  request.add_types(static_cast<hadoop::OpenFilesType>(filter));
  request.set_after_id(0);
  std::vector<FileBeingWritten> files;
  while (true) {
    ASSIGN_OR_RETURN(const auto page, SessionOf(fs_)->namenode.Call<hadoop::ListOpenFilesResponse>(
                                          "listOpenFiles", request, client::CallKind::kRepeatable));
    for (const hadoop::ListOpenFilesResponse::Entry& entry : page.entries()) {
      files.push_back({.path = entry.path(),
                       .inode_id = static_cast<std::uint64_t>(entry.id()),
                       .client_name = entry.client_name(),
                       .client_host = entry.client_host()});
      request.set_after_id(entry.id());
    }
    if (!page.has_more() || page.entries().empty()) return files;
  }
}

}  // namespace weft
