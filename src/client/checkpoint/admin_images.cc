#include "client/namenode.h"
#include "hadoop/ha_service.pb.h"
#include "hadoop/save_namespace.pb.h"
#include "weft/admin.h"

namespace weft {

Result<bool> Admin::SaveNamespace(ImageAge allowed) const {
  hadoop::SaveNamespaceRequest request;
  request.set_window_seconds(allowed.time.count());
  request.set_edits(allowed.edits);
  return namenode_->Ask("saveNamespace", request, client::CallKind::kRepeatable);
}

Result<std::uint64_t> Admin::RollEdits() const {
  ASSIGN_OR_RETURN(const auto response,
                   namenode_->Call<hadoop::RollEditsResponse>("rollEdits", hadoop::Empty(),
                                                              client::CallKind::kRepeatable));
  return response.next_txid();
}

}  // namespace weft
