#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cli/command.h"
#include "cli/shell/shell.h"
#include "common/address.h"
#include "common/clock.h"
#include "wire/http_target.h"

namespace weft::cli {

/// What `hdfs fsck` asks of the active NameNode, which writes the report.
class FsckQuestion {
 public:
  static Result<FsckQuestion> Parse(Arguments arguments);

  /// Finds the NameNode. Call it once, before Ask.
  Result<void> Direct(Shell& shell);
  /// Hands over each line of the answer, without its line break.
  Result<void> Ask(const std::function<void(std::string_view)>& take) const;

  bool lists_corrupt_blocks() const { return target_.query.contains("listcorruptfileblocks"); }
  bool wants_json() const { return target_.query.contains("json"); }
  void ContinueAfter(std::string_view cookie) { target_.query["startblockafter"] = cookie; }
  /// As it was typed.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  wire::HttpTarget target_{.path = "/fsck"};
  Address server_;
  Duration patience_{};
  std::string advice_;  // For when the server cannot be reached.
};

}  // namespace weft::cli
