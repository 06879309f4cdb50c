#pragma once

#include <string_view>

#include "cli/dfs/text/byte_reader.h"
#include "cli/dfs/text/text.h"

namespace weft::cli {

/// Takes all the input, which may be several streams in a row.
using Decompress = Result<void> (*)(ByteReader& input, const Emit& emit);

/// By a file's name, the Java class of one of Hadoop's codecs, or Avro's name. Null for any other.
Decompress CodecOfFile(std::string_view name);
Decompress CodecOfClass(std::string_view java_class);
Decompress CodecOfAvro(std::string_view name);

/// At most kMaxTextRecordBytes. Without a codec, the bytes as they are.
Result<std::string> DecompressWhole(Decompress codec, Result<std::string> stored);

}  // namespace weft::cli
