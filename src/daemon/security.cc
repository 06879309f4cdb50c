#include "daemon/security.h"

#include <absl/strings/ascii.h>

namespace weft {

Result<void> RefuseUnbuiltSecurity(const Config& config) {
  for (const std::string_view key :
       {"hadoop.security.authentication", "hadoop.http.authentication.type"}) {
    const std::string method = config.GetString(key, "simple");
    if (absl::AsciiStrToLower(method) == "simple") continue;
    return Fail(Code::kUnsupported, "{} is {}; Weft supports only simple so far", key, method);
  }
  if (absl::AsciiStrToUpper(config.GetString("dfs.http.policy", "HTTP_ONLY")) == "HTTPS_ONLY") {
    return Fail(Code::kUnsupported, "dfs.http.policy is HTTPS_ONLY; Weft does not support it yet");
  }
  for (const std::string_view key : {"hadoop.security.authorization", "dfs.encrypt.data.transfer",
                                     "dfs.block.access.token.enable"}) {
    ASSIGN_OR_RETURN(const bool wanted, config.GetBool(key, false));
    if (wanted) return Fail(Code::kUnsupported, "{} is true; Weft does not support it yet", key);
  }
  return {};
}

}  // namespace weft
