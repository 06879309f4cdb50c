#pragma once

#include "cli/shell/tool.h"

// `hdfs crypto` and `hdfs cacheadmin`, for RunTool. Their queries answer that there is nothing, and
// their changes are refused.
namespace weft::cli {

extern const Tool kCacheAdminTool;
extern const Tool kCryptoTool;

}  // namespace weft::cli
