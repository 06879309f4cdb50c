#include "cli/files/crc_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "common/fd.h"
#include "ec/checksum.h"

namespace weft::cli {
namespace {

constexpr std::uint32_t kCrcFileChunkBytes = 512;
constexpr std::string_view kCrcFileMagic("crc\0", 4);

std::string CrcFileOf(const std::string& path) {
  return JoinPath(ParentPath(path), fmt::format(".{}{}", BaseName(path), kCrcFileSuffix));
}

bool StartsAsCrcFile(const std::string& path) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::string start(kCrcFileMagic.size(), ' ');
  return fd.valid() && ::pread(fd.get(), start.data(), start.size(), 0) > 0 &&
         start == kCrcFileMagic;
}

class CrcFileSink final : public Sink {
 public:
  CrcFileSink(std::unique_ptr<Sink> data, std::unique_ptr<Sink> sums)
      : data_(std::move(data)), sums_(std::move(sums)), unwritten_(kCrcFileMagic) {
    AppendBigEndian(kCrcFileChunkBytes, unwritten_);
  }

  Result<void> Write(ByteView bytes) override {
    RETURN_IF_ERROR(data_->Write(bytes));
    while (!bytes.empty()) {
      const ByteView part = bytes.first(std::min(bytes.size(), kCrcFileChunkBytes - in_chunk_));
      crc_ = ec::Crc(ChecksumType::kCrc32, part, crc_);
      in_chunk_ += part.size();
      bytes = bytes.subspan(part.size());
      if (in_chunk_ == kCrcFileChunkBytes) EndChunk();
    }
    return WriteSums();
  }

  Result<void> Commit() override {
    if (in_chunk_ > 0) EndChunk();
    RETURN_IF_ERROR(WriteSums());
    RETURN_IF_ERROR(data_->Commit());
    return sums_->Commit();
  }

  std::size_t preferred_bytes() const override { return data_->preferred_bytes(); }

 private:
  void EndChunk() {
    AppendBigEndian(std::exchange(crc_, 0), unwritten_);
    in_chunk_ = 0;
  }

  Result<void> WriteSums() { return sums_->Write(AsBytes(std::exchange(unwritten_, {}))); }

  std::unique_ptr<Sink> data_;
  std::unique_ptr<Sink> sums_;
  std::string unwritten_;
  std::uint32_t crc_ = 0;
  std::size_t in_chunk_ = 0;
};

}  // namespace

Result<std::unique_ptr<Sink>> WithCrcFile(std::unique_ptr<Sink> data, const Store& store,
                                          const Entry& file, const SinkOptions& options) {
  ASSIGN_OR_RETURN(const Entry beside, store.Lookup(CrcFileOf(file.shown), CrcFileOf(file.path)));
  // One that exists describes an earlier file of this name, and would make this one look corrupt.
  SinkOptions replacing = options;
  replacing.overwrite = true;
  ASSIGN_OR_RETURN(auto sums, store.Create(beside, replacing));
  return std::make_unique<CrcFileSink>(std::move(data), std::move(sums));
}

bool IsLocalCrcFile(const std::string& path) {
  if (!path.ends_with(kCrcFileSuffix)) return false;
  const std::string stem = BaseName(path.substr(0, path.size() - kCrcFileSuffix.size()));
  if (!stem.starts_with('.')) return false;
  std::error_code ignored;
  return std::filesystem::is_regular_file(JoinPath(ParentPath(path), stem.substr(1)), ignored) &&
         StartsAsCrcFile(path);
}

void RemoveLocalCrcFileOf(const std::string& path) {
  if (const std::string sums = CrcFileOf(path); StartsAsCrcFile(sums)) ::unlink(sums.c_str());
}

}  // namespace weft::cli
