#pragma once

#include <string_view>

#include "cli/dfs/text/byte_reader.h"
#include "cli/dfs/text/text.h"

namespace weft::cli {

/// One of Hadoop's compression codecs.
struct Codec {
  std::string_view java_class;  ///< Without its package.
  std::string_view extension;
  /// Of all the input, which may be several streams in a row.
  Result<void> (*decompress)(ByteReader& input, const Emit& emit);
};

/// Null if there is none.
const Codec* CodecOfFile(std::string_view name);
const Codec* CodecOfClass(std::string_view java_class);

}  // namespace weft::cli
