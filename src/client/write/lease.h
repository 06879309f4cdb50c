#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "client/namenode.h"
#include "common/thread_pool.h"

namespace weft::client {

/// The one lease under which a client writes all its files. Thread-safe.
class Lease {
 public:
  Lease(NameNode& namenode, std::string client_name, Duration interval)
      : namenode_(namenode), client_name_(std::move(client_name)), interval_(interval) {}

  /// Its inode id and path. Behind a router, ids alone repeat.
  using File = std::pair<std::uint64_t, std::string>;

  /// One stream's use of it. The lease is renewed while any lives.
  class Share {
   public:
    Share(Lease& lease, File file);
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    /// Whether this client has opened the file again, after a recovery. To the NameNode, both
    /// streams are then the lease's holder.
    bool superseded() const { return superseded_; }

   private:
    Lease& lease_;
    const File file_;
    std::atomic<bool> superseded_ = false;
  };

 private:
  bool IsShared();
  void Renew();

  NameNode& namenode_;
  const std::string client_name_;
  const Duration interval_;
  std::mutex mutex_;  // Guards latest_.
  std::map<File, Share*> latest_;
  std::once_flag started_;
  std::optional<PeriodicTask> task_;
};

}  // namespace weft::client
