#include <absl/strings/str_replace.h>

#include <algorithm>

#include "libhdfs/handles.h"

struct hadoopRzOptions {  // NOLINT(readability-identifier-naming)
  bool may_copy = false;
};

struct hadoopRzBuffer {  // NOLINT(readability-identifier-naming)
  weft::MappedBytes contents;
};

namespace weft::libhdfs {
namespace {

/// A caller may ask for 2 GiB, where a mapping would cost nothing.
constexpr std::size_t kMaxCopiedInPlaceOfMapping = 16 * kMiB;

Result<MappedBytes> CopyInPlaceOfMapping(Reader& reader, std::size_t max_bytes) {
  const std::size_t size = std::min({max_bytes, reader.remaining(), kMaxCopiedInPlaceOfMapping});
  const auto memory = std::make_shared<AlignedBuffer>(size);
  ASSIGN_OR_RETURN(const std::size_t count, reader.Read(memory->bytes().first(size)));
  return MappedBytes{memory->bytes().first(count), memory};
}

Answer<hadoopRzBuffer*> ReadWithoutCopy(Reader& reader, bool may_copy, std::size_t max_bytes) {
  auto buffer = std::make_unique<hadoopRzBuffer>();
  if (reader.remaining() == 0 || max_bytes == 0) return buffer.release();
  Result<MappedBytes> read = reader.stream()
                                 ? reader.stream()->ReadMapped(max_bytes)
                                 : Fail(Code::kUnsupported, "local files are not mapped");
  if (!read && read.error().code() == Code::kUnsupported) {
    if (!may_copy) return {read.error(), EPROTONOSUPPORT};
    read = CopyInPlaceOfMapping(reader, max_bytes);
  }
  ASSIGN_OR_RETURN(buffer->contents, std::move(read));
  return buffer.release();
}

}  // namespace
}  // namespace weft::libhdfs

using weft::libhdfs::Answer;
using weft::libhdfs::Guarded;
using weft::libhdfs::RequireArguments;

hadoopRzOptions* hadoopRzOptionsAlloc() {
  return Guarded<hadoopRzOptions*>([] { return new hadoopRzOptions; });
}

void hadoopRzOptionsFree(hadoopRzOptions* options) { delete options; }

int hadoopRzOptionsSetSkipChecksum(hadoopRzOptions* options, int /*skip*/) {
  return Guarded<int>([&] { return weft::libhdfs::ZeroIfDone(RequireArguments(options)); });
}

int hadoopRzOptionsSetByteBufferPool(hadoopRzOptions* options, const char* class_name) {
  return Guarded<int>([&]() -> Answer<int> {
    RETURN_IF_ERROR(RequireArguments(options));
    if (class_name &&
        absl::StrReplaceAll(class_name, {{".", "/"}}) != ELASTIC_BYTE_BUFFER_POOL_CLASS) {
      return weft::Fail(weft::Code::kInvalidArgument, "there is no pool {}", class_name);
    }
    options->may_copy = class_name != nullptr;
    return 0;
  });
}

hadoopRzBuffer* hadoopReadZero(hdfsFile file, hadoopRzOptions* options, int32_t max_length) {
  return Guarded<hadoopRzBuffer*>([&]() -> Answer<hadoopRzBuffer*> {
    if (!weft::libhdfs::CanRead(file)) {
      return weft::libhdfs::NotOpenFor<hadoopRzBuffer*>("reading", file, EINVAL);
    }
    RETURN_IF_ERROR(RequireArguments(options));
    if (max_length < 0)
      return weft::Fail(weft::Code::kInvalidArgument, "the length is {}", max_length);
    return weft::libhdfs::ReadWithoutCopy(*file->reader, options->may_copy, max_length);
  });
}

const void* hadoopRzBufferGet(const hadoopRzBuffer* buffer) {
  return buffer ? buffer->contents.bytes.data() : nullptr;
}

int32_t hadoopRzBufferLength(const hadoopRzBuffer* buffer) {
  return buffer ? static_cast<int32_t>(buffer->contents.bytes.size()) : 0;
}

void hadoopRzBufferFree(hdfsFile /*file*/, hadoopRzBuffer* buffer) { delete buffer; }
