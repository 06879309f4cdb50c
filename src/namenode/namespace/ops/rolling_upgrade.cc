#include "namenode/namespace/ops/rolling_upgrade.h"

#include "common/format_version.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/store/keys.h"
#include "namenode/store/upgrade.h"

namespace weft::namenode::ops {

Result<proto::RollingUpgrade> PrepareUpgrade(Edit& edit) {
  RETURN_IF_ERROR(RequireSuperuser(edit));
  ASSIGN_OR_RETURN(const auto earlier, FindUpgrade(edit.rows()));
  if (earlier) return *earlier;
  const proto::NamespaceCounters& counters = edit.counters();
  proto::RollingUpgrade upgrade;
  upgrade.set_started(edit.now());
  upgrade.set_last_block_id(counters.last_block_id());
  if (counters.has_last_group_id()) upgrade.set_last_group_id(counters.last_group_id());
  edit.Put(TableKey(Table::kUpgrade), upgrade);
  return upgrade;
}

Result<std::optional<proto::RollingUpgrade>> FinalizeUpgrade(Edit& edit) {
  RETURN_IF_ERROR(RequireSuperuser(edit));
  ASSIGN_OR_RETURN(auto upgrade, FindUpgrade(edit.rows()));
  if (!upgrade) return upgrade;
  edit.Remove(TableKey(Table::kUpgrade));
  edit.DropPrefix(KeptBlocksPrefix(*upgrade));
  return upgrade;
}

Result<hadoop::BoolResponse> IsCopy(const proto::IsCopyRequest& request, View& view) {
  RETURN_IF_ERROR(CheckVersion("the call weftIsCopy", request.version(),
                               proto::IsCopyRequest::CURRENT_VERSION));
  ASSIGN_OR_RETURN(const Path path, ResolveFile(view, request.src()));
  RETURN_IF_ERROR(RequireAccess(view, path, kRead));
  ASSIGN_OR_RETURN(const auto index, BlockIndexAt(view.rows(), path.last(), request.offset()));
  ASSIGN_OR_RETURN(const auto place,
                   view.rows().Find<proto::FileBlock>(FileBlockKey(path.last().id(), index)));
  return Answer(place && place->block_id() == request.copy_id() && place->has_original_id() &&
                place->original_id() == request.original_id());
}

}  // namespace weft::namenode::ops
