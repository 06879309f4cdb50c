#pragma once

#include <memory>

#include "cli/files/store.h"

namespace weft::cli {

/// Passes bytes on to `data`, the sink of `file`, and keeps their checksums beside it in
/// `.NAME.crc`, as Hadoop's local file system reads them.
Result<std::unique_ptr<Sink>> WithCrcFile(std::unique_ptr<Sink> data, const Store& store,
                                          const Entry& file, const SinkOptions& options);

}  // namespace weft::cli
