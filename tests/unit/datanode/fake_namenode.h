#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/result.h"
#include "weft/datanode.pb.h"

namespace weft::datanode {

inline constexpr std::string_view kTestPool = "BP-1";

/// What a NameNode has heard from one DataNode.
struct HeardFrom {
  proto::Hello hello;
  int hellos = 0;
  bool connected = false;
  /// These count within the latest session.
  int heartbeats = 0;
  int slices = 0;
  int full_reports = 0;
  std::uint64_t report_epoch = 0;
  proto::Heartbeat first_heartbeat;
  proto::Heartbeat heartbeat;
  /// After applying slices and changes in order. Assumes one disk.
  std::map<std::int64_t, proto::ReportedReplica> replicas;
  std::set<std::string> reported_disks;
  std::set<std::int64_t> damaged;
  std::map<std::uint64_t, proto::TaskResult> results;
  /// As they were known when the latest result came.
  std::map<std::int64_t, proto::ReportedReplica> replicas_at_result;
};

/// The NameNode's end of DataNode sessions. Thread-safe.
class FakeNameNode {
 public:
  struct Options {
    std::uint16_t port = 0;
    std::string cluster_id = "CID-1";
    std::uint64_t epoch = 1;
    std::uint32_t protocol_version = proto::DATA_NODE_PROTOCOL_CURRENT;
    std::optional<Error> refusal{};
    bool asks_for_slices = true;
    /// It reads nothing after Hello.
    bool paused = false;
  };

  static std::unique_ptr<FakeNameNode> Start(const Options& options);
  virtual ~FakeNameNode() = default;

  virtual std::uint16_t port() const = 0;
  /// DataNodes are known by their host names.
  virtual HeardFrom Heard(const std::string& node) const = 0;
  virtual void Send(const std::string& node, const proto::FromNameNode& command) = 0;
};

}  // namespace weft::datanode
