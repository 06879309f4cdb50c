#include "namenode/namespace/kept_blocks.h"

#include "namenode/store/keys.h"
#include "namenode/store/upgrade.h"

namespace weft::namenode {

Result<void> KeepForRollback(Edit& edit, BlockId id) {
  ASSIGN_OR_RETURN(auto key, KeptBlockKey(edit.rows(), id));
  if (!key) return {};
  ASSIGN_OR_RETURN(const auto earlier, edit.rows().Get(*key, Heat::kOrdinary));
  if (earlier) return {};
  ASSIGN_OR_RETURN(const auto row, edit.rows().Require<proto::StoredBlock>(BlockKey(id)));
  edit.Put(*std::move(key), row);
  return {};
}

Result<std::optional<proto::StoredBlock>> FindKeptBlock(const Rows& rows, BlockId id) {
  ASSIGN_OR_RETURN(const auto key, KeptBlockKey(rows, id));
  if (!key) return std::nullopt;
  return rows.Find<proto::StoredBlock>(*key);
}

}  // namespace weft::namenode
