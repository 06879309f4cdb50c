#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/command.h"
#include "common/result.h"

namespace weft::cli {

/// What follows `hdfs namenode`. As in Hadoop, case does not matter.
struct NameNodeOptions {
  enum class Action : std::uint8_t {
    kRegular,
    kObserver,
    kImportCheckpoint,
    kFormat,
    kBootstrapStandby,
    kInitializeSharedEdits,
    kUpgrade,
    kRollBack,
    kRollBackAndServe,
  };

  static Result<NameNodeOptions> Parse(Arguments arguments);
  /// Whether these are options of Hadoop's DataNode, none of which Weft's has anything to do for.
  static bool AreIdleForDataNode(Arguments arguments);

  bool serves() const {
    return action == Action::kRegular || action == Action::kObserver ||
           action == Action::kImportCheckpoint || action == Action::kUpgrade ||
           action == Action::kRollBackAndServe;
  }

  Action action = Action::kRegular;
  bool force = false;
  bool discard_edits = false;
  std::optional<std::string> cluster_id{};
  std::string image{};
};

}  // namespace weft::cli
