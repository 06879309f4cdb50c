#include "namenode/namespace/retry_cache.h"

#include <cstdlib>

#include "namenode/namespace/settle.h"
#include "namenode/store/keys.h"

namespace weft::namenode {

Result<bool> RetryCache::Recall(google::protobuf::MessageLite& response) {
  const std::uint64_t current = edit_.counters().retry_generation();
  for (const std::uint64_t generation : {current, current - 1}) {
    // Call ids mostly rise, so the client's hot row spares most calls the search for their own.
    ASSIGN_OR_RETURN(const auto client,
                     edit_.rows().Find<proto::RetriedClient>(
                         RetriedClientKey(generation, attempt_.client_id), Heat::kHot));
    if (!client) continue;
    if (generation == current) highest_call_id_ = client->highest_call_id();
    if (client->highest_call_id() < attempt_.call_id) continue;

    const std::string key = RetriedCallKey(generation, attempt_.client_id, attempt_.call_id);
    ASSIGN_OR_RETURN(const auto call, edit_.rows().Find<proto::RetriedCall>(key));
    if (!call) continue;
    if (call->has_response()) {
      RETURN_IF_ERROR(Rows::Parse(key, call->response(), response));
      if (call->has_awaited_file()) edit_.AwaitRecovery(InodeId(call->awaited_file()));
      return true;
    }
    if (attempt_.retry_count >= call->idle_attempt()) return false;
    return Fail(Code::kIo, "call {} was already answered in a later attempt", attempt_.call_id);
  }
  return false;
}

Result<void> RetryCache::Record(Result<void> outcome,
                                const google::protobuf::MessageLite& response) {
  // A quota may yet refuse the call.
  outcome = Settle(edit_, std::move(outcome));
  proto::RetriedCall call;
  // A twin could act after an election, when its client has long had this answer. It needs no row
  // against a failure, since a hedging client then waits for the other NameNodes' answers.
  if (outcome && (edit_.size() > 0 || attempt_.may_have_twin)) {
    response.SerializeToString(call.mutable_response());
    if (const auto file = edit_.awaited_recovery()) call.set_awaited_file(file->value());
  } else if (attempt_.retry_count > 0) {
    // An earlier attempt may still be on its way, and would act after the client had its answer.
    if (!outcome && !edit_.keeps_changes()) edit_.DropChanges();
    edit_.KeepChanges();
    call.set_idle_attempt(attempt_.retry_count);
  } else {
    return outcome;
  }
  StartGenerationIfDue();
  const std::uint64_t generation = edit_.counters().retry_generation();
  edit_.Put(RetriedCallKey(generation, attempt_.client_id, attempt_.call_id), call);
  if (attempt_.call_id > highest_call_id_) {
    proto::RetriedClient client;
    client.set_highest_call_id(attempt_.call_id);
    edit_.Put(RetriedClientKey(generation, attempt_.client_id), client);
  }
  return outcome;
}

void RetryCache::StartGenerationIfDue() {
  const std::int64_t age = std::abs(edit_.now() - edit_.counters().retry_generation_started());
  if (age < edit_.settings().retry_expiry.count()) return;
  proto::NamespaceCounters& counters = edit_.ChangeCounters();
  const std::uint64_t ending = counters.retry_generation();
  if (ending > 1) edit_.DropPrefix(RetryGenerationKey(ending - 1));
  counters.set_retry_generation(ending + 1);
  counters.set_retry_generation_started(edit_.now());
  highest_call_id_ = -1;
}

}  // namespace weft::namenode
