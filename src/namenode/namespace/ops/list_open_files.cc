#include "namenode/namespace/ops/list_open_files.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"

namespace weft::namenode::ops {
namespace {

using NodeUuids = std::set<std::string>;

NodeUuids LeavingNodes(const View& view) {
  NodeUuids uuids;
  for (const auto type : {hadoop::DECOMMISSIONING, hadoop::ENTERING_MAINTENANCE}) {
    const hadoop::DatanodeInfos report = view.blocks().DataNodeReport(type);
    for (const hadoop::DatanodeInfo& node : report.datanodes())
      uuids.insert(node.id().datanode_uuid());
  }
  return uuids;
}

Result<bool> HasTargetAmong(const View& view, const Inode& file, const NodeUuids& nodes) {
  ASSIGN_OR_RETURN(const auto last, LastBlock(view.rows(), file));
  return last && std::ranges::any_of(last->row.targets, [&](const BlockTarget& target) {
           return nodes.contains(target.node_uuid);
         });
}

// With a final slash. As in Hadoop, it is only compared with paths, so it need not exist.
Result<std::string> OpenFilesFilter(const std::string& path) {
  if (!path.empty() && !path.starts_with('/')) {
    return Fail(Code::kInvalidPath, "Absolute path required, but got '{}'", path);
  }
  // A path of slashes alone would stay as it is.
  return std::filesystem::path(path + "/./").lexically_normal().string();
}

}  // namespace

Result<hadoop::ListOpenFilesResponse> ListOpenFiles(const hadoop::ListOpenFilesRequest& request,
                                                    View& view) {
  RETURN_IF_ERROR(RequireSuperuser(view, "listOpenFiles"));
  ASSIGN_OR_RETURN(const std::string top, OpenFilesFilter(request.path()));
  const bool all =
      request.types().empty() || std::ranges::count(request.types(), hadoop::ALL_OPEN_FILES) > 0;
  const NodeUuids leaving = all ? NodeUuids() : LeavingNodes(view);

  hadoop::ListOpenFilesResponse response;
  response.set_has_more(false);
  *response.mutable_types() = request.types();
  // Java's client takes an empty page for the end, so the scan goes on until one is full.
  const auto add = [&](std::string_view key, std::string_view /*row*/) -> Result<bool> {
    ASSIGN_OR_RETURN(const auto path, ResolveId(view, LeaseInKey(key).file));
    if (!path || !(path->Text() + '/').starts_with(top)) return true;
    const Inode& file = path->last();
    ASSIGN_OR_RETURN(const bool wanted, all ? true : HasTargetAmong(view, file, leaving));
    if (!wanted) return true;
    response.set_has_more(response.entries_size() == view.settings().open_files_limit);
    if (response.has_more()) return false;
    hadoop::ListOpenFilesResponse::Entry& entry = *response.add_entries();
    entry.set_id(static_cast<std::int64_t>(file.row.id()));
    entry.set_path(path->Text());
    entry.set_client_name(file.row.file().writer().holder());
    entry.set_client_host(file.row.file().writer().ip());
    return true;
  };
  const InodeId after(std::max<std::int64_t>(request.after_id(), 0));
  RETURN_IF_ERROR(
      view.rows().Scan(TableKey(Table::kLeases), LeaseKey({.file = after.Next()}), add));
  return response;
}

}  // namespace weft::namenode::ops
