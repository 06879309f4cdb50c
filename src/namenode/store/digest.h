#pragma once

#include <string>

#include "namenode/store/rows.h"

namespace weft::namenode {

/// The SHA-256 of every row, in hexadecimal. It is the same on all NameNodes at one txid.
Result<std::string> Digest(const Rows& rows);

}  // namespace weft::namenode
