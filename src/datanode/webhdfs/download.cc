#include <absl/strings/escaping.h>

#include <boost/json/value.hpp>

#include "common/bytes.h"
#include "common/log.h"
#include "datanode/webhdfs/transfers.h"

namespace weft::datanode {
namespace {

// It is still in the core's cache when it is sent on.
constexpr std::size_t kDownloadPieceBytes = 256 * kKiB;

// The sources send ahead meanwhile, into the sockets' buffers.
Result<void> SendFileRange(InputStream& file, webhdfs::ByteRange range, HttpExchange& exchange) {
  const AlignedBuffer buffer(std::min(range.length, kDownloadPieceBytes));
  // A stream would have the rest of the block sent too.
  const bool positional = range.length <= buffer.size();
  RETURN_IF_ERROR(file.Seek(range.offset));
  for (std::uint64_t left = range.length; left > 0;) {
    const MutableBytes piece = buffer.bytes().first(std::min(left, buffer.size()));
    const auto count = positional ? file.ReadAt(range.offset, piece) : file.Read(piece);
    if (!count) {
      // Once the status has gone, the client learns only that the body is short.
      LogWarning("a WebHDFS download failed: {}", count.error().message());
      return count.error();
    }
    INVARIANT(*count == piece.size(), "a read within the file is short");
    RETURN_IF_ERROR(exchange.Write(AsText(piece)));
    left -= piece.size();
  }
  return {};
}

}  // namespace

Result<void> ServeWebOpen(const WebTransfer& transfer) {
  ASSIGN_OR_RETURN(auto range, webhdfs::ByteRange::From(transfer.parameters));
  ASSIGN_OR_RETURN(const FileSystem fs, transfer.clients.For({.who = transfer.who}));
  ASSIGN_OR_RETURN(const auto file, fs.Open(transfer.parameters.path()));
  if (range.offset > file->length()) {
    return Fail(Code::kIo, "Cannot seek after EOF: {} ends at byte {}", transfer.parameters.path(),
                file->length());
  }
  range.length = std::min(range.length, file->length() - range.offset);
  HttpExchange& exchange = transfer.exchange;
  exchange.SetHeader("Content-Type", "application/octet-stream");
  exchange.SetHeader("Content-Disposition", "attachment");
  exchange.SetLength(range.length);
  if (range.length == 0 || exchange.method() == "HEAD") return {};
  // A striped file's reader may have to decode a stripe.
  ASSIGN_OR_RETURN(const auto room,
                   transfer.Reserve(std::min(file->length(), file->preferred_read_bytes()) +
                                    kDownloadPieceBytes));
  return SendFileRange(*file, range, exchange);
}

Result<void> ServeWebChecksum(const WebTransfer& transfer) {
  ASSIGN_OR_RETURN(const FileSystem fs, transfer.clients.For({.who = transfer.who}));
  // Java's WebHDFS client can read no other kind.
  ASSIGN_OR_RETURN(const auto checksum,
                   fs.Checksum(transfer.parameters.path(), ChecksumMode::kMd5Md5Crc));
  if (!checksum) return Fail(Code::kIo, "{} has no checksums", transfer.parameters.path());
  // Hadoop sends its whole buffer, and scripts compare the text across clusters.
  constexpr std::size_t kChecksumBufferBytes = 32;
  std::string padded = checksum->bytes;
  padded.resize(kChecksumBufferBytes);
  return transfer.Answer("FileChecksum", {{"algorithm", checksum->algorithm},
                                          {"bytes", absl::BytesToHexString(padded)},
                                          {"length", checksum->bytes.size()}});
}

}  // namespace weft::datanode
