#include "datanode/store/monitored_disk.h"

#include <tuple>

namespace weft::datanode {
namespace {

class MonitoredFile final : public File {
 public:
  MonitoredFile(std::unique_ptr<File> file, std::shared_ptr<DiskHealth> health)
      : file_(std::move(file)), health_(std::move(health)) {}

  Result<void> ReadAt(std::uint64_t offset, MutableBytes into) const override {
    return health_->Watch([&] { return file_->ReadAt(offset, into); });
  }
  Result<std::uint64_t> Size() const override {
    return health_->Watch([&] { return file_->Size(); });
  }
  Result<void> WriteAt(std::uint64_t offset, ByteView bytes) override {
    return health_->WatchInService([&] { return file_->WriteAt(offset, bytes); });
  }
  Result<void> Truncate(std::uint64_t size) override {
    return health_->WatchInService([&] { return file_->Truncate(size); });
  }
  Result<void> Sync() override {
    const LatencyMeter::Start start = LatencyMeter::Now();
    Result<void> synced = health_->WatchInService([&] { return file_->Sync(); });
    health_->syncs.RecordSince(start, synced.ok());
    return synced;
  }
  void StartWriteback(std::uint64_t offset, std::uint64_t length) override {
    std::ignore = health_->WatchInService([&] {
      file_->StartWriteback(offset, length);
      return Result<void>();
    });
  }
  Result<void> Lock() override {
    return health_->WatchInService([&] { return file_->Lock(); });
  }
  int descriptor() const override { return file_->descriptor(); }

 private:
  const std::unique_ptr<File> file_;
  const std::shared_ptr<DiskHealth> health_;
};

}  // namespace

Result<std::unique_ptr<File>> MonitoredDisk::Open(const std::string& path, OpenMode mode) {
  ASSIGN_OR_RETURN(auto file, health_->WatchInService([&] { return disk_.Open(path, mode); }));
  return std::make_unique<MonitoredFile>(std::move(file), health_);
}

}  // namespace weft::datanode
