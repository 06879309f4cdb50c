#include "namenode/blocks/rack_script.h"

#include <absl/strings/str_split.h>

#include "common/program.h"

namespace weft::namenode {

Result<std::string> RunRackScript(const std::string& script, const std::string& ip,
                                  std::chrono::milliseconds timeout) {
  ASSIGN_OR_RETURN(const std::string output, RunProgram({script, ip}, timeout));
  const std::vector<std::string> words =
      absl::StrSplit(output, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  if (words.empty()) return Fail(Code::kIo, "it printed no rack");
  return words.front();
}

}  // namespace weft::namenode
