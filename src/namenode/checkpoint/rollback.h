#pragma once

#include <string>

#include "common/result.h"
#include "weft/config.h"

namespace weft::namenode {

/// Takes this stopped NameNode, and the journal, back to when the upgrade was prepared, and says so
/// in sentences for the operator. All later changes are lost. It refuses an upgrade that has been
/// finalized or rolled back and, without `force`, one of which it cannot tell. An attempt that was
/// cut short can be made again.
Result<std::string> RollBackUpgrade(const Config& config, bool force);

}  // namespace weft::namenode
