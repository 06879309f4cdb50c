#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "datanode/transfer/handover.h"

// The keeper is a small process that holds a stopped DataNode's paused writes open until its next
// process takes them. They meet at an abstract Unix socket, and deal only with their own user.
namespace weft::datanode {

/// Starts a keeper, which closes the connections and ends if nobody comes within `patience`.
Result<void> LeaveWithKeeper(const std::string& uuid, std::vector<PausedWrite> writes,
                             Duration patience);

/// None if the DataNode has no keeper.
std::vector<PausedWrite> TakeFromKeeper(const std::string& uuid);

/// If these are the arguments that a keeper is started with, is one, and returns the exit code.
std::optional<int> RunIfKeeper(std::span<const std::string> words);

}  // namespace weft::datanode
