#pragma once

#include <cstdint>
#include <list>
#include <mutex>
#include <string>

#include "daemon/webhdfs/parameters.h"
#include "weft/config.h"
#include "weft/file_system.h"

namespace weft::datanode {

/// The clients through which WebHDFS users reach this DataNode's own cluster, and no other. Those
/// used last are kept, with their connections. Thread-safe.
class WebClients {
 public:
  static constexpr std::size_t kMaxKept = 64;

  explicit WebClients(Config config) : config_(std::move(config)) {}

  Result<FileSystem> For(const webhdfs::Identity& who, std::uint16_t umask = 0);

 private:
  struct Kept {
    webhdfs::Identity who;
    std::uint16_t umask;
    FileSystem fs;
  };

  Result<FileSystem> Connect(const webhdfs::Identity& who, std::uint16_t umask) const;

  const Config config_;
  std::mutex mutex_;      // Guards kept_.
  std::list<Kept> kept_;  // The last used first.
};

}  // namespace weft::datanode
