#include "cli/dfs/text/text.h"

#include "cli/dfs/text/avro_file.h"
#include "cli/dfs/text/codecs.h"
#include "cli/dfs/text/sequence_file.h"

namespace weft::cli {

Result<void> DecodeAsText(Source& source, std::string_view name, const Emit& emit) {
  ByteReader input(source);
  ASSIGN_OR_RETURN(std::string_view bytes, input.Peek());
  if (bytes.starts_with("SEQ")) return DecodeSequenceFile(input, emit);
  if (bytes.starts_with("Obj\x01")) return DecodeAvroFile(input, emit);
  const Decompress codec = CodecOfFile(bytes.starts_with("\x1f\x8b") ? ".gz" : name);
  if (codec != nullptr) return codec(input, emit);
  while (!bytes.empty()) {
    RETURN_IF_ERROR(emit(bytes));
    input.Skip(bytes.size());
    ASSIGN_OR_RETURN(bytes, input.Peek());
  }
  return {};
}

}  // namespace weft::cli
