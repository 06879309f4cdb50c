#include "namenode/namespace/inotify/event_rows.h"
#include "namenode/namespace/permissions.h"
#include "namenode/server/method_table.h"

// The rows that these read are no older than the view that admits the call, and all committed.
namespace weft::namenode {
namespace {

void ServeCurrentTxid(Namespace& names, const hadoop::Empty& /*request*/,
                      const wire::Reply<hadoop::Txid>& reply) {
  ReadAndReply(names, ServedBy::kActive, CallerOf(names, reply), reply,
               [&names](View& view) -> Result<hadoop::Txid> {
                 RETURN_IF_ERROR(RequireSuperuser(view, "getCurrentEditLogTxid"));
                 hadoop::Txid response;
                 response.set_txid(static_cast<std::int64_t>(names.store().applied().txid.value()));
                 return response;
               });
}

void ServeEvents(Namespace& names, const hadoop::Txid& request,
                 const wire::Reply<hadoop::GetEditsFromTxidResponse>& reply) {
  const TxId first(std::max<std::int64_t>(request.txid(), 0));
  ReadAndReply(names, ServedBy::kActive, CallerOf(names, reply), reply,
               [&names, first](View& view) -> Result<hadoop::GetEditsFromTxidResponse> {
                 RETURN_IF_ERROR(RequireSuperuser(view, "getEditsFromTxid"));
                 hadoop::GetEditsFromTxidResponse response;
                 ASSIGN_OR_RETURN(*response.mutable_events(),
                                  ReadEvents(*names.store().Snapshot(), first,
                                             view.settings().max_events_per_call));
                 return response;
               });
}

}  // namespace

void AddInotifyCalls(MethodTable& table) {
  table.Add("getCurrentEditLogTxid", ServeCurrentTxid);
  table.Add("getEditsFromTxid", ServeEvents);
}

}  // namespace weft::namenode
