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

  struct Purpose {
    webhdfs::Identity who;
    std::uint16_t umask = 0;
    /// A lease is a client's, not a request's. With appends apart, a file that a client has created
    /// and still holds has had no other writer.
    bool appends = false;

    bool operator==(const Purpose&) const = default;
  };

  explicit WebClients(Config config) : config_(std::move(config)) {}

  Result<FileSystem> For(const Purpose& purpose);
  /// Gives `fs` no more requests, so that its lease lapses once the present ones have ended.
  void Retire(const FileSystem& fs);

 private:
  struct Kept {
    Purpose purpose;
    FileSystem fs;
  };

  Result<FileSystem> Connect(const Purpose& purpose) const;

  const Config config_;
  std::mutex mutex_;      // Guards kept_.
  std::list<Kept> kept_;  // The last used first.
};

}  // namespace weft::datanode
