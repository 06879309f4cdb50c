#include <algorithm>
#include <climits>

#include "libhdfs/handles.h"

namespace weft::libhdfs {
namespace {

template <typename Byte>
Result<std::span<Byte>> CallersBytes(Byte* buffer, tSize length) {
  if (length < 0) return Fail(Code::kInvalidArgument, "the length is {}", length);
  if (length > 0) RETURN_IF_ERROR(RequireArguments(buffer));
  return std::span(buffer, length);
}

/// Without a position, from the file's own.
Answer<tSize> ReadIntoCallers(hdfsFile file, std::optional<tOffset> position, void* buffer,
                              tSize length) {
  ASSIGN_OR_RETURN(const MutableBytes into,
                   CallersBytes(static_cast<std::uint8_t*>(buffer), length));
  if (into.empty()) return 0;
  if (!CanRead(file)) return NotOpenFor<tSize>("reading", file, EINVAL);
  if (position && *position < 0)
    return Fail(Code::kInvalidArgument, "the position is {}", *position);
  ASSIGN_OR_RETURN(const std::size_t count,
                   position ? file->reader->ReadAt(*position, into) : file->reader->Read(into));
  return static_cast<tSize>(count);
}

Answer<int> FlushCallersFile(hdfsFile file, bool to_disk) {
  if (!CanWrite(file)) return NotOpenFor<int>("writing", file, EBADF);
  return ZeroIfDone(file->writer->Flush(to_disk));
}

}  // namespace
}  // namespace weft::libhdfs

using weft::libhdfs::Answer;
using weft::libhdfs::CanRead;
using weft::libhdfs::CanWrite;
using weft::libhdfs::Guarded;
using weft::libhdfs::NotOpenFor;
using weft::libhdfs::ReadIntoCallers;

tSize hdfsRead(hdfsFS /*fs*/, hdfsFile file, void* buffer, tSize length) {
  return Guarded<tSize>([&] { return ReadIntoCallers(file, std::nullopt, buffer, length); });
}

tSize hdfsPread(hdfsFS /*fs*/, hdfsFile file, tOffset position, void* buffer, tSize length) {
  return Guarded<tSize>([&] { return ReadIntoCallers(file, position, buffer, length); });
}

int hdfsPreadFully(hdfsFS /*fs*/, hdfsFile file, tOffset position, void* buffer, tSize length) {
  return Guarded<int>([&]() -> Answer<int> {
    Answer<tSize> count = ReadIntoCallers(file, position, buffer, length);
    if (!count.result) return count;
    if (*count.result == length) return 0;
    return weft::Fail(weft::Code::kIo, "the file ends before {} bytes at {}", length, position);
  });
}

int hdfsSeek(hdfsFS /*fs*/, hdfsFile file, tOffset position) {
  return Guarded<int>([&]() -> Answer<int> {
    if (!CanRead(file)) return NotOpenFor<int>("reading", file, EBADF);
    if (file->reader->Seek(position)) return 0;
    // Hadoop's EOFException has no errno of its own.
    return weft::Fail(weft::Code::kIo, "byte {} is outside a file of {}", position,
                      file->reader->length());
  });
}

tOffset hdfsTell(hdfsFS /*fs*/, hdfsFile file) {
  return Guarded<tOffset>([&]() -> Answer<tOffset> {
    if (!file) return NotOpenFor<tOffset>("anything", file, EBADF);
    return static_cast<tOffset>(file->reader ? file->reader->Tell() : file->writer->Tell());
  });
}

int hdfsAvailable(hdfsFS /*fs*/, hdfsFile file) {
  return Guarded<int>([&]() -> Answer<int> {
    if (!CanRead(file)) return NotOpenFor<int>("reading", file, EBADF);
    return static_cast<int>(std::min<std::uint64_t>(file->reader->remaining(), INT_MAX));
  });
}

int hdfsUnbufferFile(hdfsFile file) {
  return weft::libhdfs::ErrnoIfFailed(Guarded<int>([&]() -> Answer<int> {
    if (!CanRead(file)) return NotOpenFor<int>("reading", file, ENOTSUP);
    if (weft::InputStream* stream = file->reader->stream()) stream->Unbuffer();
    return 0;
  }));
}

tSize hdfsWrite(hdfsFS /*fs*/, hdfsFile file, const void* buffer, tSize length) {
  return Guarded<tSize>([&]() -> Answer<tSize> {
    if (!CanWrite(file)) return NotOpenFor<tSize>("writing", file, EINVAL);
    ASSIGN_OR_RETURN(const weft::ByteView bytes,
                     weft::libhdfs::CallersBytes(static_cast<const std::uint8_t*>(buffer), length));
    RETURN_IF_ERROR(file->writer->Write(bytes));
    return length;
  });
}

// As in Hadoop, this sends nothing, and only shows an earlier failure.
int hdfsFlush(hdfsFS /*fs*/, hdfsFile file) {
  return Guarded<int>([&]() -> Answer<int> {
    if (!CanWrite(file)) return NotOpenFor<int>("writing", file, EBADF);
    return weft::libhdfs::ZeroIfDone(file->writer->Write({}));
  });
}

int hdfsHFlush(hdfsFS /*fs*/, hdfsFile file) {
  return Guarded<int>([&] { return weft::libhdfs::FlushCallersFile(file, /*to_disk=*/false); });
}

int hdfsHSync(hdfsFS /*fs*/, hdfsFile file) {
  return Guarded<int>([&] { return weft::libhdfs::FlushCallersFile(file, /*to_disk=*/true); });
}
