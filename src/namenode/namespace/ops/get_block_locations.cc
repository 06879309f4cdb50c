#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/status.h"

namespace weft::namenode::ops {
namespace {

bool AccessTimeIsDue(const View& view, const Inode& file) {
  const std::int64_t precision = view.settings().access_time_precision.count();
  return precision > 0 && view.now() - file.row.accessed() > precision;
}

// Just after a start, "try again" is the truth where "no DataNode has it" is not.
Result<void> RequireLocationsInSafeMode(const View& view, const Path& path,
                                        const hadoop::LocatedBlocks& located) {
  if (!view.blocks().InSafeMode()) return {};
  const auto is_nowhere = [](const hadoop::LocatedBlock& block) { return block.locs().empty(); };
  // Whatever the range, readers would take an unfinished block that is nowhere for an empty one.
  const bool length_unknown = located.has_last_block() && !located.is_last_block_complete() &&
                              is_nowhere(located.last_block());
  if (!length_unknown && std::ranges::none_of(located.blocks(), is_nowhere)) return {};
  return Fail(Code::kSafeMode, "Zero blocklocations for {}. Name node is in safe mode.\n{}",
              path.Text(), view.blocks().SafeModeTip());
}

}  // namespace

Result<hadoop::GetBlockLocationsResponse> GetBlockLocations(
    const hadoop::GetBlockLocationsRequest& request, View& view, std::optional<InodeId>& accessed) {
  if (request.offset() > INT64_MAX || request.length() > INT64_MAX) {
    return Fail(Code::kPrecondition, "Negative offset or length is not supported. File: {}",
                request.src());
  }
  ASSIGN_OR_RETURN(const Path path, ResolveFile(view, request.src()));
  RETURN_IF_ERROR(RequireMayOpen(view, path));
  hadoop::GetBlockLocationsResponse response;
  ASSIGN_OR_RETURN(*response.mutable_locations(),
                   LocateBlocks(view, path.last(), request.offset(), request.length()));
  RETURN_IF_ERROR(RequireLocationsInSafeMode(view, path, response.locations()));
  if (!path.in_snapshot && AccessTimeIsDue(view, path.last())) accessed = path.last().id();
  return response;
}

Result<void> RecordAccess(InodeId file, Edit& edit) {
  ASSIGN_OR_RETURN(std::optional<Path> path, ResolveId(edit, file));
  if (!path || !AccessTimeIsDue(edit, path->last())) return {};
  path->last().row.set_accessed(edit.now());
  edit.Put(path->last());
  TellTimes(edit, *path, -1, edit.now());
  return {};
}

}  // namespace weft::namenode::ops
