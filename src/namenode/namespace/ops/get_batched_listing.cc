#include "namenode/namespace/ops/get_batched_listing.h"

#include "ec/checksum.h"
#include "namenode/namespace/operations.h"
#include "wire/ipc.h"

namespace weft::namenode::ops {
namespace {

// A reply ends with the listing that takes it past this.
constexpr std::size_t kMaxBatchedBytes = 8 * kMiB;

std::string ChecksumOfPaths(const hadoop::GetBatchedListingRequest& request) {
  std::uint32_t crc = 0;
  for (const std::string& path : request.paths()) crc = ec::Crc32c(AsBytes(path), crc);
  return std::to_string(crc);
}

// Its index is that of the first path to list.
Result<hadoop::BatchedListingKey> StartOfBatch(const hadoop::GetBatchedListingRequest& request) {
  hadoop::BatchedListingKey key;
  if (request.start_after().empty()) return key;
  if (!key.ParseFromString(request.start_after()) || key.checksum() != ChecksumOfPaths(request) ||
      std::cmp_greater_equal(key.path_index(), request.paths_size())) {
    return Fail(Code::kPrecondition, "The listing to go on with is not one of these paths");
  }
  if (key.start_after().empty()) key.set_path_index(key.path_index() + 1);
  return key;
}

// Returns the name to go on after, or none at the path's end.
Result<std::string> ListOneOfBatch(const hadoop::GetListingRequest& request, View& view,
                                   hadoop::BatchedListing& listing) {
  ASSIGN_OR_RETURN(const hadoop::GetListingResponse page, GetListing(request, view));
  if (!page.has_dir_list()) return Fail(Code::kNotFound, "Path {} does not exist", request.src());
  // The two are alike on the wire, with the count of remaining entries where the index goes.
  RETURN_IF_ERROR(wire::ParseMessage(page.dir_list(), listing));
  if (listing.parent_index() == 0 || listing.partial_listing().empty()) return std::string();
  hadoop::FileStatus last;
  RETURN_IF_ERROR(wire::ParseMessage(*listing.partial_listing().rbegin(), last));
  return last.path();
}

}  // namespace

Result<hadoop::GetBatchedListingResponse> GetBatchedListing(
    const hadoop::GetBatchedListingRequest& request, View& view) {
  const Settings& settings = view.settings();
  if (request.paths_size() > settings.max_batched_paths) {
    return Fail(Code::kPrecondition, "Too many source paths ({} > {})", request.paths_size(),
                settings.max_batched_paths);
  }
  ASSIGN_OR_RETURN(hadoop::BatchedListingKey key, StartOfBatch(request));
  hadoop::GetBatchedListingResponse response;
  hadoop::GetListingRequest one;
  one.set_need_location(request.need_location());
  one.set_start_after(key.start_after());
  int next = static_cast<int>(key.path_index());
  int entries = 0;
  std::size_t bytes = 0;
  while (next < request.paths_size() && entries < settings.listing_limit &&
         bytes < kMaxBatchedBytes) {
    one.set_src(request.paths(next));
    hadoop::BatchedListing& listing = *response.add_listings();
    const Result<std::string> after = ListOneOfBatch(one, view, listing);
    if (!after) {
      // Clients ask again, or elsewhere, only if the whole call fails.
      const Code code = after.error().code();
      if (code == Code::kRetryLater || code == Code::kRetryOnActive) return after.error();
      auto& failure = *listing.mutable_failure();
      failure.set_class_name(std::string(wire::ExceptionClassOf(code)));
      failure.set_message(after.error().message());
    }
    listing.set_parent_index(next);
    key.set_path_index(next);
    key.set_start_after(after ? *after : "");
    if (!key.start_after().empty()) break;
    one.clear_start_after();
    entries += listing.partial_listing_size();
    bytes += listing.ByteSizeLong();
    ++next;
  }
  key.set_checksum(ChecksumOfPaths(request));
  response.set_has_more(next < request.paths_size());
  response.set_start_after(response.has_more() ? key.SerializeAsString() : "");
  return response;
}

}  // namespace weft::namenode::ops
