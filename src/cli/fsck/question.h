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

inline constexpr std::string_view kFsckUsage =
    R"(Usage: hdfs fsck [-conf <file>] [-D <key>=<value>] [-fs <uri>] <path> [<option> ...]
  -files                   a line for each file and directory
  -files -blocks           and for each block, which any of the next four adds to:
    -locations             its DataNodes and disks
    -racks                 its racks
    -replicaDetails        the state of each replica
    -upgradedomains        the upgrade domain of each DataNode
  -openforwrite            check open files too
  -maintenance             tell of DataNodes in maintenance
  -list-corruptfileblocks  only list the blocks that cannot be read, and their files
  -blockId <blk_Id> ...    only describe these blocks
  -move                    copy what is left of corrupt files to /lost+found
  -delete                  delete corrupt files; with -move, once they are copied
  -replicate               have badly placed blocks looked at now
)";

/// What `hdfs fsck` asks of the active NameNode, which writes the report.
class FsckQuestion {
 public:
  static Result<FsckQuestion> Parse(Arguments arguments);

  /// Finds the NameNode. Call it once, before Ask.
  Result<void> Direct(Shell& shell);
  /// Hands over each line of the answer, without its line break.
  Result<void> Ask(const std::function<void(std::string_view)>& take) const;

  bool lists_corrupt_blocks() const { return target_.query.contains("listcorruptfileblocks"); }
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
