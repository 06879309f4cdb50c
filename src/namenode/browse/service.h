#pragma once

#include "daemon/http.h"
#include "namenode/audit/auditor.h"
#include "namenode/namespace/namespace.h"

namespace weft::namenode::browse {

/// `/browse`, from which the file browser reads; see docs/web-pages.md. `names` must outlive the
/// HttpServer.
HttpRoute Route(const Config& config, Namespace& names, const Auditor& auditor);

}  // namespace weft::namenode::browse
