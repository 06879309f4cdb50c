#include "client/checkpoint/image.h"

#include "common/host.h"
#include "common/text.h"
#include "ec/checksum.h"

namespace weft::client {
namespace {

constexpr std::string_view kImagePrefix = "fsimage_";
constexpr std::string_view kImageMagic = "WEFTCKPT";
constexpr std::size_t kImageHeaderBytes = kImageMagic.size() + (2 * sizeof(std::uint32_t));
// Room for about half a million files.
constexpr std::size_t kMaxManifestBytes = 16 * kMiB;

// An image is a row of pieces. After each comes the CRC of all pieces so far, so that none can be
// lost, repeated or moved unnoticed.
class PieceWriter {
 public:
  explicit PieceWriter(File& file) : file_(file) {}

  Result<void> Append(std::string piece) {
    crc_ = ec::Crc32c(AsBytes(piece), crc_);
    AppendBigEndian(crc_, piece);
    RETURN_IF_ERROR(file_.WriteAt(offset_, AsBytes(piece)));
    // One large sync at the end would hold up a journal on the same disk.
    file_.StartWriteback(offset_, piece.size());
    offset_ += piece.size();
    return {};
  }

 private:
  File& file_;
  std::uint64_t offset_ = 0;
  std::uint32_t crc_ = 0;
};

class Image final : public Checkpoint {
 public:
  Image(std::unique_ptr<File> file, std::string path)
      : file_(std::move(file)), path_(std::move(path)) {}

  Result<void> ReadManifest() {
    ASSIGN_OR_RETURN(size_, file_->Size());
    RETURN_IF_ERROR(CheckMagic());
    ASSIGN_OR_RETURN(const std::string header, NextPiece(kImageHeaderBytes));
    const std::uint8_t* numbers = &AsBytes(header)[kImageMagic.size()];
    if (const auto known = CheckCheckpointVersion(LoadBigEndian<std::uint32_t>(numbers)); !known) {
      return known.error().While(path_);
    }
    const auto length = LoadBigEndian<std::uint32_t>(numbers + sizeof(std::uint32_t));
    if (length > kMaxManifestBytes) return Damaged("its manifest is too large");
    ASSIGN_OR_RETURN(const std::string bytes, NextPiece(length));
    if (!manifest_.ParseFromString(bytes)) return Damaged("its manifest is malformed");
    if (const auto sound = CheckManifest(manifest_); !sound) return sound.error().While(path_);
    return CheckLength();
  }

  const proto::CheckpointManifest& manifest() const override { return manifest_; }

  Result<std::string> ReadChunk(int file, std::uint64_t offset) override {
    return NextPiece(ChunkBytesAt(manifest_.files(file), offset));
  }

 private:
  Error Damaged(std::string_view how) const {
    return Fail(Code::kChecksum, "{} is damaged: {}", path_, how);
  }

  Result<void> CheckMagic() const {
    std::string magic(std::min<std::uint64_t>(size_, kImageMagic.size()), '\0');
    RETURN_IF_ERROR(file_->ReadAt(0, AsMutableBytes(magic)));
    if (magic == kImageMagic) return {};
    return Fail(Code::kInvalidArgument,
                "{} is damaged, or no image of Weft's; those of Apache HDFS cannot be read", path_);
  }

  Result<void> CheckLength() const {
    std::uint64_t expected = offset_;
    for (const auto& file : manifest_.files()) {
      expected += file.bytes() + (CeilDiv(file.bytes(), kCheckpointChunkBytes) * ec::kCrcBytes);
    }
    if (size_ == expected) return {};
    return Damaged(fmt::format("it has {} bytes instead of {}", size_, expected));
  }

  Result<std::string> NextPiece(std::size_t length) {
    if (offset_ + length + ec::kCrcBytes > size_) return Damaged("it is cut short");
    std::string piece(length + ec::kCrcBytes, '\0');
    RETURN_IF_ERROR(file_->ReadAt(offset_, AsMutableBytes(piece)));
    crc_ = ec::Crc32c(AsBytes(piece).first(length), crc_);
    if (crc_ != LoadBigEndian<std::uint32_t>(&AsBytes(piece)[length])) {
      return Damaged(fmt::format("the {} bytes at offset {} fail their checksum", length, offset_));
    }
    offset_ += piece.size();
    piece.resize(length);
    return piece;
  }

  const std::unique_ptr<File> file_;
  const std::string path_;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
  std::uint32_t crc_ = 0;
  proto::CheckpointManifest manifest_;
};

Result<void> WritePieces(Checkpoint& checkpoint, Disk& disk, const std::string& path,
                         const KeepGoing& keep_going) {
  ASSIGN_OR_RETURN(const auto file, disk.Open(path, OpenMode::kCreateNew));
  PieceWriter writer(*file);
  const std::string manifest = checkpoint.manifest().SerializeAsString();
  std::string header(kImageMagic);
  AppendBigEndian(kCheckpointVersion, header);
  AppendBigEndian(static_cast<std::uint32_t>(manifest.size()), header);
  RETURN_IF_ERROR(writer.Append(header));
  RETURN_IF_ERROR(writer.Append(manifest));
  const auto append = [&writer](std::uint64_t /*offset*/, std::string chunk) {
    return writer.Append(std::move(chunk));
  };
  for (int i = 0; i < checkpoint.manifest().files_size(); ++i) {
    RETURN_IF_ERROR(ReadChunks(checkpoint, i, keep_going, append));
  }
  return file->Sync();
}

// An idle NameNode gives the same checkpoint again, which may replace its earlier image.
Result<void> CheckMayWrite(const proto::CheckpointOrigin& origin, Disk& disk,
                           const std::string& path) {
  ASSIGN_OR_RETURN(const bool exists, disk.Exists(path));
  if (!exists) return {};
  const auto earlier = OpenImage(disk, path);
  if (!earlier && earlier.error().code() == Code::kChecksum) return {};
  if (earlier) {
    const proto::CheckpointOrigin& other = (*earlier)->manifest().origin();
    if (SameNamespace(origin, other) && PositionOf(origin) == PositionOf(other)) return {};
  }
  return Fail(Code::kAlreadyExists, "{} exists and holds something else; move it away", path);
}

}  // namespace

Result<std::string> WriteImage(Checkpoint& checkpoint, Disk& disk, const std::string& directory,
                               const KeepGoing& keep_going) {
  const proto::CheckpointOrigin& origin = checkpoint.manifest().origin();
  std::string path = fmt::format("{}/{}{:019}", directory, kImagePrefix, origin.txid());
  RETURN_IF_ERROR(disk.CreateDirectories(directory));
  RETURN_IF_ERROR(CheckMayWrite(origin, disk, path));

  const std::string draft = fmt::format("{}/{}{}", directory, kImageDraftPrefix, RandomUuid());
  Result<void> written = WritePieces(checkpoint, disk, draft, keep_going);
  if (written) written = disk.Rename(draft, path);
  if (!written) {
    RemoveLeftover(disk, draft);
    return written.error();
  }
  RETURN_IF_ERROR(disk.SyncDirectory(directory));
  return path;
}

Result<std::unique_ptr<Checkpoint>> OpenImage(Disk& disk, const std::string& path) {
  ASSIGN_OR_RETURN(auto file, disk.Open(path, OpenMode::kRead));
  auto image = std::make_unique<Image>(std::move(file), path);
  RETURN_IF_ERROR(image->ReadManifest());
  return image;
}

Result<std::vector<std::string>> ListImages(Disk& disk, const std::string& directory) {
  std::vector<std::string> paths;
  ASSIGN_OR_RETURN(const bool exists, disk.Exists(directory));
  if (!exists) return paths;
  ASSIGN_OR_RETURN(const std::vector<std::string> names, disk.List(directory));
  for (const std::string& name : names) {
    if (name.starts_with(kImagePrefix) &&
        ParseInteger<std::uint64_t>(std::string_view(name).substr(kImagePrefix.size()))) {
      paths.push_back(fmt::format("{}/{}", directory, name));
    }
  }
  return paths;
}

}  // namespace weft::client
