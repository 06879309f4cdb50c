#include "cli/files/crc_file.h"

#include <algorithm>
#include <utility>

#include "ec/checksum.h"

namespace weft::cli {
namespace {

constexpr std::uint32_t kCrcFileChunkBytes = 512;

class CrcFileSink final : public Sink {
 public:
  CrcFileSink(std::unique_ptr<Sink> data, std::unique_ptr<Sink> sums)
      : data_(std::move(data)), sums_(std::move(sums)), unwritten_("crc\0", 4) {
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
  const Entry directory{.shown = ParentPath(file.shown), .path = ParentPath(file.path)};
  ASSIGN_OR_RETURN(const Entry beside,
                   store.LookupChild(directory, fmt::format(".{}.crc", BaseName(file.path))));
  // One that exists describes an earlier file of this name, and would make this one look corrupt.
  SinkOptions replacing = options;
  replacing.overwrite = true;
  ASSIGN_OR_RETURN(auto sums, store.Create(beside, replacing));
  return std::make_unique<CrcFileSink>(std::move(data), std::move(sums));
}

}  // namespace weft::cli
