#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <string_view>

#include "namenode/namespace/edit.h"

namespace weft::namenode {

/// One attempt at a client's call. All attempts at it have the same two ids.
struct CallAttempt {
  std::string_view client_id;
  std::int32_t call_id = 0;
  /// Above 0 for a retry.
  std::int32_t retry_count = 0;
  /// A hedging client may have sent this same attempt to another NameNode.
  bool may_have_twin = false;
};

/// Has a call take effect once, on whichever NameNodes and in whichever order its attempts arrive.
/// Construct it inside the plan. Its rows commit with the call's own edit, and last for between one
/// and two `dfs.namenode.retrycache.expirytime.millis`.
class RetryCache {
 public:
  RetryCache(Edit& edit, const CallAttempt& attempt) : edit_(edit), attempt_(attempt) {}

  /// Runs `plan`, which fills in `response`, unless an earlier attempt has. If that one awaited a
  /// recovery, so does this.
  template <typename Plan>
  Result<void> Once(google::protobuf::MessageLite& response, const Plan& plan) {
    if (attempt_.client_id.empty()) return plan();
    ASSIGN_OR_RETURN(const bool answered, Recall(response));
    return answered ? Result<void>() : Record(plan(), response);
  }

 private:
  Result<bool> Recall(google::protobuf::MessageLite& response);
  Result<void> Record(Result<void> outcome, const google::protobuf::MessageLite& response);
  void StartGenerationIfDue();

  Edit& edit_;
  const CallAttempt attempt_;
  // Of this client's rows in the current generation.
  std::int32_t highest_call_id_ = -1;
};

}  // namespace weft::namenode
