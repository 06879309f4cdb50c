#pragma once

#include "namenode/namespace/edit.h"

namespace weft::namenode {

/// Brings the usage of each directory with a quota up to date with the entries that the edit
/// changes, and fails if a client's edit takes one past its quota. Only Settle calls this.
Result<void> ChargeQuotas(Edit& edit);

}  // namespace weft::namenode
