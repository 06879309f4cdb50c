#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "cli/files/store.h"

namespace weft::cli {

/// The most that one record or compressed block may hold, since it is kept in memory.
inline constexpr std::size_t kMaxTextRecordBytes = 1024 * kMiB;

/// Reads a source, or a string, in the forms of Java's DataInput and Hadoop's Writables.
class ByteReader {
 public:
  explicit ByteReader(Source& source) : source_(&source) {}
  explicit ByteReader(std::string bytes) : buffer_(std::move(bytes)) {}

  /// The next bytes, which stay unread. None only at the end.
  Result<std::string_view> Peek();
  /// No more than Peek gave.
  void Skip(std::size_t count) { position_ += count; }
  Result<bool> AtEnd();

  /// These fail if the bytes end too soon.
  Result<std::string> Take(std::int64_t count);
  /// Big-endian and signed.
  Result<std::int64_t> TakeInteger(int bytes);
  Result<std::int64_t> TakeVarint();
  /// A length of 4 bytes, or a varint, and then so many bytes.
  Result<std::string> TakeSized();
  Result<std::string> TakeVarintSized();

 private:
  Source* source_ = nullptr;
  std::string buffer_;
  std::size_t position_ = 0;
};

Error CutShortError();

}  // namespace weft::cli
