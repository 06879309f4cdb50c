#pragma once

#include <map>
#include <string>

#include "daemon/monitor/monitor.h"
#include "journal/voter_status.h"

namespace weft::journalnode {

/// What monitoring shows of a JournalNode.
struct JournalNodeStatus final : monitor::Status {
  void AddTo(monitor::Beans& beans) const override;
  void AddTo(monitor::Metrics& metrics) const override;

  /// Fails for the first journal that has a fault.
  Result<void> JudgeHealth() const;

  Address address;
  std::string directory;
  std::map<std::string, journal::VoterStatus> journals;
};

}  // namespace weft::journalnode
