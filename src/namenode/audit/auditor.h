#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "namenode/audit/trail.h"
#include "weft/config.h"
#include "wire/caller_context.h"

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
  wire::CallerContext context{};
  /// Who acted for `user`, if that is another.
  std::string_view real_user{};
};

/// Writes events in the format of Hadoop's audit log. Thread-safe.
class Auditor {
 public:
  static Result<Auditor> From(const Config& config, AuditTrail trail);

  bool on() const { return static_cast<bool>(trail_.write); }
  bool wants_contexts() const { return wants_contexts_; }
  AuditCondition condition() const { return trail_.condition(); }
  /// Does nothing unless it is on.
  void Record(const AuditEvent& event) const;

 private:
  std::string ContextField(const wire::CallerContext& context) const;

  AuditTrail trail_;
  std::vector<std::string> skipped_commands_;
  bool wants_contexts_ = false;
  std::size_t max_context_bytes_ = 0;
  std::size_t max_signature_bytes_ = 0;
};

}  // namespace weft::namenode
