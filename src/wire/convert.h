#pragma once

#include "common/address.h"
#include "common/result.h"
#include "hadoop/hdfs.pb.h"
#include "weft/ec_policy.h"

// Between Hadoop's messages and our values.
namespace weft::wire {

hadoop::ErasureCodingPolicy ToWire(const EcPolicy& policy,
                                   EcPolicyState state = EcPolicyState::kEnabled);

/// A built-in id, or that of `replication`, stands for its policy whatever else was sent. Any other
/// policy is validated.
Result<EcPolicy> FromWire(const hadoop::ErasureCodingPolicy& message);

/// The fields as they were sent, unchecked: for a policy that has no id yet.
EcPolicy ProposedPolicy(const hadoop::ErasureCodingPolicy& message);

/// What stands for a block token when tokens are off.
const hadoop::Token& EmptyToken();

/// Its string form is what `first_bad_link` holds.
Address TransferAddress(const hadoop::DatanodeId& node);

}  // namespace weft::wire
