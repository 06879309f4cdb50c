#pragma once

#include <string>

#include "weft/config.h"

namespace weft {

/// On whose behalf an HTTP request runs if it names nobody.
inline std::string StaticWebUser(const Config& config) {
  return config.GetString("hadoop.http.staticuser.user", "dr.who");
}

}  // namespace weft
