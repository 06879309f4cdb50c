#pragma once

#include "cli/dfs/text/byte_reader.h"
#include "cli/dfs/text/text.h"

namespace weft::cli {

/// A key, a tab and a value on each line. Knows the Writables of Hadoop's that hold one value.
Result<void> DecodeSequenceFile(ByteReader& input, const Emit& emit);

}  // namespace weft::cli
