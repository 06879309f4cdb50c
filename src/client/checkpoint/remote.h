#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/checkpoint/checkpoint.h"
#include "common/address.h"

// The calling side of the checkpoint protocol, as `$HADOOP_USER_NAME` or the system user.
namespace weft::client {

struct CheckpointOffer {
  Address name_node;
  Result<proto::CheckpointOrigin> origin;
};

/// Asks each what it holds, all at once, and waits a few seconds at most. With `cluster_id`, those
/// of other clusters refuse.
std::vector<CheckpointOffer> AskForOffers(std::span<const Address> name_nodes,
                                          const std::string& cluster_id = {});

/// Has the most advanced of `name_nodes` take a checkpoint, and waits for that. With `held`, only
/// one of that namespace and past that position will do; without it, all that answer must hold one
/// namespace. If none will do, the error gives each one's reason.
Result<std::unique_ptr<Checkpoint>> OpenMostAdvanced(
    std::span<const Address> name_nodes, const std::optional<proto::CheckpointOrigin>& held = {},
    const KeepGoing& keep_going = {});

}  // namespace weft::client
