#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "common/clock.h"
#include "common/thread_pool.h"

namespace weft::client {

class Pipeline;

/// Keeps DataNodes from giving up on a writer that is idle, or is held up by another DataNode.
/// Thread-safe.
class Heartbeats {
 public:
  /// DataNodes wait for `dfs.client.socket-timeout` too, but theirs may be the default.
  explicit Heartbeats(Duration socket_timeout);

  void Add(Pipeline& pipeline);
  /// On return the pipeline is no longer in use here.
  void Remove(Pipeline& pipeline);

  Duration period() const { return period_; }

 private:
  void BeatAll();

  const Duration period_;
  std::mutex mutex_;  // Guards all below.
  std::set<Pipeline*> pipelines_;
  std::optional<PeriodicTask> task_;
};

}  // namespace weft::client
