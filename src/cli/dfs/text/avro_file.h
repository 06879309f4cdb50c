#pragma once

#include "cli/dfs/text/byte_reader.h"
#include "cli/dfs/text/text.h"

namespace weft::cli {

/// A record on each line, in Avro's JSON encoding.
Result<void> DecodeAvroFile(ByteReader& input, const Emit& emit);

}  // namespace weft::cli
