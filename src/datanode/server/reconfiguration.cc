#include "datanode/server/reconfiguration.h"

#include "common/log.h"

namespace weft::datanode {

Reconfiguration::Reconfiguration(std::vector<LiveSetting> settings, const Config& initial,
                                 ConfigSource reread, const Clock& clock)
    : settings_(std::move(settings)), reread_(std::move(reread)), clock_(clock) {
  for (const LiveSetting& setting : settings_) applied_[setting.key] = initial.Find(setting.key);
  status_.set_start_time(0);
}

Result<void> Reconfiguration::Start() {
  if (!reread_) return Fail(Code::kUnsupported, "this DataNode has no site files to read");
  ASSIGN_OR_RETURN(Config config, reread_());
  const std::lock_guard lock(mutex_);
  if (status_.start_time() != 0 && !status_.has_end_time()) {
    return Fail(Code::kIo, "Another reconfiguration task is running");
  }
  if (!task_.TrySubmit([this, config = std::move(config)] { Run(config); })) {
    return Fail(Code::kRetryLater, "no thread can be started for the task");
  }
  status_.Clear();
  status_.set_start_time(clock_.UnixMillis());
  return {};
}

void Reconfiguration::Run(const Config& config) {
  hadoop::ReconfigurationStatus outcome;
  for (const LiveSetting& setting : settings_) {
    const std::optional<std::string> wanted = config.Find(setting.key);
    const std::optional<std::string> drift = setting.drift ? setting.drift(config) : std::nullopt;
    std::optional<std::string>& applied = applied_[setting.key];
    if (wanted == applied && !drift) continue;

    hadoop::ReconfigurationStatus::Change& change = *outcome.add_changes();
    change.set_name(setting.key);
    change.set_old_value(drift.value_or(applied.value_or("")));
    if (wanted) change.set_new_value(*wanted);
    if (const Result<void> changed = setting.apply(config)) {
      applied = wanted;
      LogInfo("{} is now {}", setting.key, wanted.value_or("at its default"));
    } else {
      change.set_error_message(changed.error().message());
      LogWarning("Changing {} failed: {}", setting.key, changed.error().message());
    }
  }
  const std::lock_guard lock(mutex_);
  *status_.mutable_changes() = outcome.changes();
  status_.set_end_time(clock_.UnixMillis());
}

hadoop::ReconfigurationStatus Reconfiguration::Status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

hadoop::ReconfigurableProperties Reconfiguration::Properties() const {
  hadoop::ReconfigurableProperties properties;
  for (const LiveSetting& setting : settings_) properties.add_names(setting.key);
  return properties;
}

}  // namespace weft::datanode
