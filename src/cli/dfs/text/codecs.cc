#include "cli/dfs/text/codecs.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lz4.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <memory>

#include "ec/checksum.h"

namespace weft::cli {
namespace {

constexpr std::size_t kDecompressedPieceBytes = 32 * kKiB;
// Neither Snappy nor LZ4 shrinks anything further than this.
constexpr std::size_t kMaxChunkRatio = 256;

struct Decompressed {
  std::size_t consumed = 0;
  std::size_t produced = 0;
  bool stream_ended = false;
};

Error DamagedData(std::string_view format, std::string_view detail = "") {
  return Fail(Code::kInvalidArgument, "Not valid {} data{}{}", format, detail.empty() ? "" : ": ",
              detail);
}

// zlib's choices of format.
constexpr int kGzipOrZlibFormat = MAX_WBITS + 32;
constexpr int kBareDeflateFormat = -MAX_WBITS;

template <int kFormat = kGzipOrZlibFormat>
class ZlibStream {
 public:
  ZlibStream() { INVARIANT(inflateInit2(&stream_, kFormat) == Z_OK, "no memory for zlib"); }
  ZlibStream(const ZlibStream&) = delete;
  ZlibStream& operator=(const ZlibStream&) = delete;
  ~ZlibStream() { inflateEnd(&stream_); }

  Result<Decompressed> Step(std::string_view input, std::string& output) {
    stream_.next_in = AsBytes(input).data();
    stream_.avail_in = input.size();
    stream_.next_out = AsMutableBytes(output).data();
    stream_.avail_out = output.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      return DamagedData("gzip or deflate", stream_.msg != nullptr ? stream_.msg : "");
    }
    return Decompressed{input.size() - stream_.avail_in, output.size() - stream_.avail_out,
                        status == Z_STREAM_END};
  }

 private:
  z_stream stream_{};
};

class Bzip2Stream {
 public:
  Bzip2Stream() { INVARIANT(BZ2_bzDecompressInit(&stream_, 0, 0) == BZ_OK, "no memory for bzip2"); }
  Bzip2Stream(const Bzip2Stream&) = delete;
  Bzip2Stream& operator=(const Bzip2Stream&) = delete;
  ~Bzip2Stream() { BZ2_bzDecompressEnd(&stream_); }

  Result<Decompressed> Step(std::string_view input, std::string& output) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the library only reads it.
    stream_.next_in = const_cast<char*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = output.data();
    stream_.avail_out = output.size();
    const int status = BZ2_bzDecompress(&stream_);
    if (status != BZ_OK && status != BZ_STREAM_END) return DamagedData("bzip2");
    return Decompressed{input.size() - stream_.avail_in, output.size() - stream_.avail_out,
                        status == BZ_STREAM_END};
  }

 private:
  bz_stream stream_{};
};

class ZstdStream {
 public:
  Result<Decompressed> Step(std::string_view input, std::string& output) {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) return DamagedData("Zstandard", ZSTD_getErrorName(status));
    return Decompressed{from.pos, to.pos, status == 0};
  }

 private:
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream_{ZSTD_createDStream(),
                                                                     ZSTD_freeDStream};
};

/// With `kOnlyOne`, whatever follows the first stream is left unread.
template <typename Stream, bool kOnlyOne = false>
Result<void> DecompressStreams(ByteReader& input, const Emit& emit) {
  std::string output(kDecompressedPieceBytes, '\0');
  while (true) {
    ASSIGN_OR_RETURN(const bool at_end, input.AtEnd());
    if (at_end) return {};
    Stream stream;
    for (Decompressed step; !step.stream_ended;) {
      ASSIGN_OR_RETURN(const std::string_view next, input.Peek());
      ASSIGN_OR_RETURN(step, stream.Step(next, output));
      if (next.empty() && step.produced == 0 && !step.stream_ended) return CutShortError();
      input.Skip(step.consumed);
      RETURN_IF_ERROR(emit(std::string_view(output).substr(0, step.produced)));
    }
    if (kOnlyOne) return {};
  }
}

// These fill at most `output`, and return with how much.
Result<std::size_t> DecompressSnappyChunk(const std::string& chunk, std::string& output) {
  std::size_t length = 0;
  if (!snappy::GetUncompressedLength(chunk.data(), chunk.size(), &length) ||
      length > output.size() || !snappy::RawUncompress(chunk.data(), chunk.size(), output.data())) {
    return DamagedData("Snappy");
  }
  return length;
}

Result<std::size_t> DecompressLz4Chunk(const std::string& chunk, std::string& output) {
  const int length = LZ4_decompress_safe(
      chunk.data(), output.data(), static_cast<int>(chunk.size()), static_cast<int>(output.size()));
  if (length < 0) return DamagedData("LZ4");
  return static_cast<std::size_t>(length);
}

/// Hadoop's own framing: a block's length, and then chunks, each with its compressed length, until
/// they have given that much.
template <auto DecompressChunk>
Result<void> DecompressBlocks(ByteReader& input, const Emit& emit) {
  std::string output;
  while (true) {
    ASSIGN_OR_RETURN(const bool at_end, input.AtEnd());
    if (at_end) return {};
    ASSIGN_OR_RETURN(std::int64_t left, input.TakeInteger(4));
    if (left < 0) return DamagedData("block-compressed", "a length is negative");
    while (left > 0) {
      ASSIGN_OR_RETURN(const std::string chunk, input.TakeSized());
      output.resize(std::min(
          {static_cast<std::size_t>(left), chunk.size() * kMaxChunkRatio, kMaxTextRecordBytes}));
      ASSIGN_OR_RETURN(const std::size_t length, DecompressChunk(chunk, output));
      RETURN_IF_ERROR(emit(std::string_view(output).substr(0, length)));
      left -= static_cast<std::int64_t>(length);
    }
  }
}

/// Avro's framing: one chunk, which is all of a string, and then the CRC of what it gives.
Result<void> DecompressAvroSnappy(ByteReader& input, const Emit& emit) {
  ASSIGN_OR_RETURN(const std::string_view all, input.Peek());
  ASSIGN_OR_RETURN(const std::string chunk,
                   input.Take(std::max<std::int64_t>(std::ssize(all) - 4, 0)));
  ASSIGN_OR_RETURN(const std::int64_t crc, input.TakeInteger(4));
  std::size_t length = 0;
  snappy::GetUncompressedLength(chunk.data(), chunk.size(), &length);
  std::string output(std::min({length, chunk.size() * kMaxChunkRatio, kMaxTextRecordBytes}), '\0');
  RETURN_IF_ERROR(DecompressSnappyChunk(chunk, output));
  if (ec::Crc(ChecksumType::kCrc32, AsBytes(output), 0) != static_cast<std::uint32_t>(crc)) {
    return DamagedData("Snappy", "its checksum differs");
  }
  return emit(output);
}

struct HadoopCodec {
  std::string_view java_class;  // Without its package.
  std::string_view extension;
  Decompress decompress;
};

constexpr auto kTextCodecs = std::to_array<HadoopCodec>({
    {"BZip2Codec", ".bz2", DecompressStreams<Bzip2Stream>},
    {"DefaultCodec", ".deflate", DecompressStreams<ZlibStream<>>},
    {"DeflateCodec", ".deflate", DecompressStreams<ZlibStream<>>},
    {"GzipCodec", ".gz", DecompressStreams<ZlibStream<>>},
    {"Lz4Codec", ".lz4", DecompressBlocks<DecompressLz4Chunk>},
    {"SnappyCodec", ".snappy", DecompressBlocks<DecompressSnappyChunk>},
    {"ZStandardCodec", ".zst", DecompressStreams<ZstdStream>},
});

}  // namespace

Decompress CodecOfFile(std::string_view name) {
  for (const HadoopCodec& codec : kTextCodecs) {
    if (name.ends_with(codec.extension)) return codec.decompress;
  }
  return nullptr;
}

Decompress CodecOfClass(std::string_view java_class) {
  for (const HadoopCodec& codec : kTextCodecs) {
    if (java_class == fmt::format("org.apache.hadoop.io.compress.{}", codec.java_class)) {
      return codec.decompress;
    }
  }
  return nullptr;
}

Decompress CodecOfAvro(std::string_view name) {
  // Avro's Python writer leaves a part of zlib's checksum behind the stream.
  if (name == "deflate") return DecompressStreams<ZlibStream<kBareDeflateFormat>, true>;
  if (name == "snappy") return DecompressAvroSnappy;
  if (name == "bzip2") return DecompressStreams<Bzip2Stream>;
  if (name == "zstandard") return DecompressStreams<ZstdStream>;
  return nullptr;
}

Result<std::string> DecompressWhole(Decompress codec, Result<std::string> stored) {
  if (!stored || codec == nullptr) return stored;
  ByteReader packed(*std::move(stored));
  std::string bytes;
  RETURN_IF_ERROR(codec(packed, [&](std::string_view piece) -> Result<void> {
    if (bytes.size() + piece.size() > kMaxTextRecordBytes) {
      return Fail(Code::kInvalidArgument, "A block holds over {} bytes", kMaxTextRecordBytes);
    }
    bytes += piece;
    return {};
  }));
  return bytes;
}

}  // namespace weft::cli
