#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/thread_pool.h"
#include "daemon/daemon.h"
#include "hadoop/datanode_admin.pb.h"

namespace weft::datanode {

/// A key whose value can change while the daemon runs.
struct LiveSetting {
  std::string key;
  std::function<Result<void>(const Config&)> apply;
  /// For one that can also change by itself: what is in effect, if not what the Config says.
  std::function<std::optional<std::string>(const Config&)> drift{};
};

/// Hadoop's reconfiguration task: reads the site files again, and applies the settings that differ,
/// each on its own. Thread-safe. Its destructor waits for a task that is under way.
class Reconfiguration {
 public:
  Reconfiguration(std::vector<LiveSetting> settings, const Config& initial, ConfigSource reread,
                  const Clock& clock);

  /// Returns once the files have been read. Fails if they cannot be, or a task is under way.
  Result<void> Start();
  /// Of the latest task.
  hadoop::ReconfigurationStatus Status() const;
  hadoop::ReconfigurableProperties Properties() const;

 private:
  void Run(const Config& config);

  const std::vector<LiveSetting> settings_;
  const ConfigSource reread_;
  const Clock& clock_;
  std::map<std::string, std::optional<std::string>> applied_;  // Only for the task.

  mutable std::mutex mutex_;  // Guards status_.
  hadoop::ReconfigurationStatus status_;

  ThreadPool task_{"reconfigure", 1, 1};
};

}  // namespace weft::datanode
