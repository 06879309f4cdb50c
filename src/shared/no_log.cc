#include "common/log.h"

// An application cannot turn the log on, so the shared libraries do without spdlog, which could
// clash with the application's own.
namespace weft {

void Log(LogLevel /*level*/, std::string_view /*message*/) {}

}  // namespace weft
