#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/disk.h"
#include "datanode/store/health.h"

namespace weft::datanode {

/// The way to one data directory. Its health watches every call, and once that has left service
/// nothing more is done but reads of files that are open.
class MonitoredDisk final : public Disk {
 public:
  MonitoredDisk(Disk& disk, std::shared_ptr<DiskHealth> health)
      : disk_(disk), health_(std::move(health)) {}

  const std::shared_ptr<DiskHealth>& health() const { return health_; }
  const std::string& directory() const { return health_->directory(); }

  Result<std::unique_ptr<File>> Open(const std::string& path, OpenMode mode) override;
  Result<bool> Exists(const std::string& path) override {
    return health_->WatchInService([&] { return disk_.Exists(path); });
  }
  Result<std::vector<std::string>> List(const std::string& path) override {
    return health_->WatchInService([&] { return disk_.List(path); });
  }
  Result<void> CreateDirectories(const std::string& path) override {
    return health_->WatchInService([&] { return disk_.CreateDirectories(path); });
  }
  Result<void> Rename(const std::string& from, const std::string& to) override {
    return health_->WatchInService([&] { return disk_.Rename(from, to); });
  }
  Result<void> Remove(const std::string& path) override {
    return health_->WatchInService([&] { return disk_.Remove(path); });
  }
  Result<void> SyncDirectory(const std::string& path) override {
    return health_->WatchInService([&] { return disk_.SyncDirectory(path); });
  }
  Result<DiskSpace> Space(const std::string& path) override {
    return health_->WatchInService([&] { return disk_.Space(path); });
  }

 private:
  Disk& disk_;
  const std::shared_ptr<DiskHealth> health_;
};

}  // namespace weft::datanode
