#include "journal/envelope.h"

#include <algorithm>

#include "common/bytes.h"
#include "common/format_version.h"
#include "ec/checksum.h"

namespace weft::journal {

Result<std::string> ReadOrDamaged(const File& file, std::uint64_t offset, std::uint64_t length) {
  // Above a full segment with the largest batch that a request can bring.
  constexpr std::uint64_t kMaxFileBytes = 128 * kMiB;
  std::string bytes(std::min(length, kMaxFileBytes), '\0');
  const Result<void> read = file.ReadAt(offset, AsMutableBytes(bytes));
  if (!read) return Fail(Code::kChecksum, "the journal is damaged: {}", read.error().message());
  return bytes;
}

std::string Enclose(std::string_view magic, const google::protobuf::MessageLite& message) {
  std::string bytes(magic);
  AppendBigEndian(kFormatVersion, bytes);
  AppendBigEndian(static_cast<std::uint32_t>(message.ByteSizeLong()), bytes);
  message.AppendToString(&bytes);
  AppendBigEndian(ec::Crc32c(AsBytes(bytes)), bytes);
  return bytes;
}

Result<void> Disclose(std::string_view magic, std::string_view bytes, const std::string& path,
                      google::protobuf::MessageLite& message) {
  const auto word_at = [&](std::size_t offset) {
    return LoadBigEndian<std::uint32_t>(AsBytes(bytes).data() + offset);
  };
  const auto damaged = [&] { return Fail(Code::kChecksum, "{} has a damaged header", path); };

  const std::size_t start = magic.size() + (2 * sizeof(std::uint32_t));
  if (bytes.size() < start || !bytes.starts_with(magic)) return damaged();
  const std::uint32_t length = word_at(start - sizeof(std::uint32_t));
  const std::size_t end = start + length;
  if (bytes.size() < end + ec::kCrcBytes ||
      word_at(end) != ec::Crc32c(AsBytes(bytes.substr(0, end)))) {
    return damaged();
  }
  RETURN_IF_ERROR(CheckVersion(path, word_at(magic.size()), kFormatVersion));
  if (!message.ParseFromArray(bytes.data() + start, static_cast<int>(length))) return damaged();
  return {};
}

}  // namespace weft::journal
