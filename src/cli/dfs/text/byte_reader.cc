#include "cli/dfs/text/byte_reader.h"

#include <algorithm>

namespace weft::cli {
namespace {

Result<std::uint64_t> TakeUnsigned(ByteReader& reader, std::int64_t bytes) {
  std::uint64_t value = 0;
  for (; bytes > 0; --bytes) {
    ASSIGN_OR_RETURN(const std::string_view next, reader.Peek());
    if (next.empty()) return CutShortError();
    value = (value << 8U) | AsBytes(next).front();
    reader.Skip(1);
  }
  return value;
}

}  // namespace

Result<std::string_view> ByteReader::Peek() {
  if (position_ == buffer_.size() && source_ != nullptr) {
    buffer_.resize(source_->preferred_bytes());
    const Result<std::size_t> count = source_->Read(AsMutableBytes(buffer_));
    buffer_.resize(count ? *count : 0);
    position_ = 0;
    RETURN_IF_ERROR(count);
  }
  return std::string_view(buffer_).substr(position_);
}

Result<bool> ByteReader::AtEnd() {
  ASSIGN_OR_RETURN(const std::string_view next, Peek());
  return next.empty();
}

Result<std::string> ByteReader::Take(std::int64_t count) {
  if (count < 0 || std::cmp_greater(count, kMaxTextRecordBytes)) {
    return Fail(Code::kInvalidArgument, "A record claims {} bytes, and the limit is {}", count,
                kMaxTextRecordBytes);
  }
  std::string bytes;
  while (std::ssize(bytes) < count) {
    ASSIGN_OR_RETURN(std::string_view next, Peek());
    if (next.empty()) return CutShortError();
    next = next.substr(0, count - bytes.size());
    bytes += next;
    Skip(next.size());
  }
  return bytes;
}

Result<std::int64_t> ByteReader::TakeInteger(int bytes) {
  ASSIGN_OR_RETURN(const std::uint64_t value, TakeUnsigned(*this, bytes));
  const int unused_bits = 64 - (8 * bytes);
  return static_cast<std::int64_t>(value << unused_bits) >> unused_bits;
}

Result<std::int64_t> ByteReader::TakeVarint() {
  // The first byte is the value, or says how many follow and whether they are inverted.
  ASSIGN_OR_RETURN(const std::int64_t first, TakeInteger(1));
  if (first >= -112) return first;
  const bool inverted = first < -120;
  const std::int64_t bytes = (inverted ? -120 : -112) - first;
  ASSIGN_OR_RETURN(const std::uint64_t value, TakeUnsigned(*this, bytes));
  return static_cast<std::int64_t>(inverted ? ~value : value);
}

Result<std::string> ByteReader::TakeSized() {
  ASSIGN_OR_RETURN(const std::int64_t count, TakeInteger(4));
  return Take(count);
}

Result<std::string> ByteReader::TakeVarintSized() {
  ASSIGN_OR_RETURN(const std::int64_t count, TakeVarint());
  return Take(count);
}

Error CutShortError() { return {Code::kInvalidArgument, "The data is cut short"}; }

}  // namespace weft::cli
