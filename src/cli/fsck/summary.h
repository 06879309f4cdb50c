#pragma once

#include <string>
#include <string_view>

#include "cli/shell/json.h"

namespace weft::cli {

/// The totals at the end of a NameNode's report, for `--json`.
class FsckSummary {
 public:
  /// Give it each line of the report.
  void Take(std::string_view line);
  const json::object& totals() const { return totals_; }

 private:
  json::object totals_;
  std::string section_;  // Empty until the totals begin.
};

}  // namespace weft::cli
