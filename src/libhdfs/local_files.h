#pragma once

#include "libhdfs/tree.h"

namespace weft::libhdfs {

Result<std::shared_ptr<Reader>> ReadLocalFile(const std::string& path);
/// `flags` are those of open(2), besides O_WRONLY.
Result<std::shared_ptr<Writer>> WriteLocalFile(const std::string& path, int flags);

}  // namespace weft::libhdfs
