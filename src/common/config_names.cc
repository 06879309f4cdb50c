#include "common/config_names.h"

#include <array>
#include <utility>

namespace weft {

std::string_view CurrentKeyName(std::string_view key) {
  static constexpr auto kRenamed = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"dfs.access.time.precision", "dfs.namenode.accesstime.precision"},
      {"dfs.balance.bandwidthPerSec", "dfs.datanode.balance.bandwidthPerSec"},
      {"dfs.block.size", "dfs.blocksize"},
      {"dfs.data.dir", "dfs.datanode.data.dir"},
      {"dfs.datanode.max.xcievers", "dfs.datanode.max.transfer.threads"},
      {"dfs.federation.nameservice.id", "dfs.nameservice.id"},
      {"dfs.federation.nameservices", "dfs.nameservices"},
      {"dfs.http.address", "dfs.namenode.http-address"},
      {"dfs.name.dir", "dfs.namenode.name.dir"},
      {"dfs.name.edits.dir", "dfs.namenode.edits.dir"},
      {"dfs.permissions", "dfs.permissions.enabled"},
      {"dfs.permissions.supergroup", "dfs.permissions.superusergroup"},
      {"dfs.read.prefetch.size", "dfs.client.read.prefetch.size"},
      {"dfs.replication.min", "dfs.namenode.replication.min"},
      {"dfs.safemode.extension", "dfs.namenode.safemode.extension"},
      {"dfs.safemode.threshold.pct", "dfs.namenode.safemode.threshold-pct"},
      {"dfs.socket.timeout", "dfs.client.socket-timeout"},
      {"dfs.umaskmode", "fs.permissions.umask-mode"},
      {"dfs.write.packet.size", "dfs.client-write-packet-size"},
      {"fs.checkpoint.dir", "dfs.namenode.checkpoint.dir"},
      {"fs.checkpoint.period", "dfs.namenode.checkpoint.period"},
      {"fs.default.name", "fs.defaultFS"},
      {"heartbeat.recheck.interval", "dfs.namenode.heartbeat.recheck-interval"},
      {"io.bytes.per.checksum", "dfs.bytes-per-checksum"},
      {"slave.host.name", "dfs.datanode.hostname"},
      {"topology.node.switch.mapping.impl", "net.topology.node.switch.mapping.impl"},
      {"topology.script.file.name", "net.topology.script.file.name"},
  });
  for (const auto& [old_name, name] : kRenamed) {
    if (key == old_name) return name;
  }
  return key;
}

}  // namespace weft
