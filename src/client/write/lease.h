#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "client/namenode.h"
#include "common/thread_pool.h"

namespace weft::client {

/// The one lease under which a client writes all its files. Thread-safe.
class Lease {
 public:
  Lease(NameNode& namenode, std::string client_name, Duration interval)
      : namenode_(namenode), client_name_(std::move(client_name)), interval_(interval) {}

  /// The lease is renewed while any such handle lives.
  std::shared_ptr<void> Hold();

 private:
  void Renew();

  NameNode& namenode_;
  const std::string client_name_;
  const Duration interval_;
  std::atomic<int> holders_ = 0;
  std::once_flag started_;
  std::optional<PeriodicTask> task_;
};

}  // namespace weft::client
