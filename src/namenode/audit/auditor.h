#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "namenode/audit/trail.h"
#include "weft/config.h"

namespace weft::namenode {

/// Who did what, or was refused it.
struct AuditEvent {
  bool allowed = true;
  std::string_view user{};
  std::string_view ip{};
  /// Hadoop's name for it.
  std::string command{};
  std::optional<std::string> source{};
  std::optional<std::string> destination{};
  /// `owner:group:rwxr-xr-x`, of what it has made or changed.
  std::optional<std::string> permissions{};
  /// As in Hadoop, what comes by HTTP has none.
  std::string_view protocol = "null";
};

/// Writes events in the format of Hadoop's audit log. Thread-safe.
class Auditor {
 public:
  Auditor() = default;
  Auditor(const Config& config, AuditTrail trail);

  bool on() const { return static_cast<bool>(trail_.write); }
  /// Does nothing unless it is on.
  void Record(const AuditEvent& event) const;

 private:
  AuditTrail trail_;
  std::vector<std::string> skipped_commands_;
};

}  // namespace weft::namenode
