#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "simulated_node.h"
#include "wire/ipc_client.h"

namespace weft::bench {

/// By uuid.
using SimulatedNodes = std::map<std::string, std::unique_ptr<SimulatedNode>>;

/// The path of a numbered file below `root`, in folders of a thousand, two deep.
std::string ScalePath(std::string_view root, std::uint64_t file);

/// One client of the NameNode. Calls on several paths are all in flight together. For one thread
/// at a time.
class Workload {
 public:
  using Paths = std::span<const std::string>;

  Workload(const Address& namenode, const SimulatedNodes& nodes);

  /// Each with one block of three replicas, by create, addBlock and complete.
  Result<void> Write(Paths paths);
  Result<void> Stat(Paths paths);
  /// Fails unless each has its block, with a location.
  Result<void> Locate(Paths paths);
  Result<void> Touch(Paths paths);
  Result<void> Delete(const std::string& path);
  Result<void> AllowSnapshots(const std::string& path);
  /// `method` is createSnapshot or deleteSnapshot.
  Result<void> CallSnapshot(std::string_view method, const std::string& path);
  Result<void> SaveNamespace();
  Result<int> LiveNodes();

 private:
  Result<void> CallOne(std::string_view method, const google::protobuf::MessageLite& request,
                       google::protobuf::MessageLite& response);
  /// Sends the request that `fill` makes of each path and its position.
  template <typename Request, typename Response, typename Fill>
  Result<std::vector<Response>> CallEach(std::string_view method, Paths paths, const Fill& fill);

  const SimulatedNodes& nodes_;
  const std::string name_;
  wire::IpcClient client_;
  std::uint32_t calls_ = 0;
};

}  // namespace weft::bench
