#pragma once

#include <functional>
#include <mutex>

#include "common/disk.h"

namespace weft::datanode::store_test {

/// The local disk, calling a hook before each change or sync, and holding any lock that the hook
/// returns until that is done.
class WatchedDisk final : public Disk {
 public:
  using Hook =
      std::function<std::unique_lock<std::mutex>(std::string_view verb, const std::string& path)>;
  explicit WatchedDisk(Hook hook) : hook_(std::move(hook)) {}

  Result<std::unique_ptr<File>> Open(const std::string& path, OpenMode mode) override {
    const auto held =
        mode == OpenMode::kRead ? std::unique_lock<std::mutex>() : hook_("open", path);
    ASSIGN_OR_RETURN(auto file, local_.Open(path, mode));
    return std::make_unique<WatchedFile>(hook_, path, std::move(file));
  }
  Result<void> Rename(const std::string& from, const std::string& to) override {
    return hook_("rename", from), local_.Rename(from, to);
  }
  Result<void> Remove(const std::string& path) override {
    return hook_("remove", path), local_.Remove(path);
  }
  Result<void> SyncDirectory(const std::string& path) override {
    return hook_("sync", path), local_.SyncDirectory(path);
  }
  Result<void> CreateDirectories(const std::string& path) override {
    return hook_("mkdir", path), local_.CreateDirectories(path);
  }
  Result<std::vector<std::string>> List(const std::string& path) override {
    return hook_("list", path), local_.List(path);
  }
  Result<bool> Exists(const std::string& path) override { return local_.Exists(path); }
  Result<DiskSpace> Space(const std::string& path) override { return local_.Space(path); }

 private:
  class WatchedFile final : public File {
   public:
    WatchedFile(const Hook& hook, std::string path, std::unique_ptr<File> file)
        : hook_(hook), path_(std::move(path)), inner_(std::move(file)) {}

    Result<void> WriteAt(std::uint64_t offset, ByteView bytes) override {
      return hook_("write", path_), inner_->WriteAt(offset, bytes);
    }
    Result<void> Truncate(std::uint64_t size) override {
      return hook_("truncate", path_), inner_->Truncate(size);
    }
    Result<void> Sync() override { return hook_("sync", path_), inner_->Sync(); }
    void StartWriteback(std::uint64_t /*offset*/, std::uint64_t /*length*/) override {
      hook_("writeback", path_);
    }
    int descriptor() const override { return inner_->descriptor(); }
    Result<void> Lock() override { return inner_->Lock(); }
    Result<std::uint64_t> Size() const override { return inner_->Size(); }
    Result<void> ReadAt(std::uint64_t offset, MutableBytes into) const override {
      return inner_->ReadAt(offset, into);
    }

   private:
    const Hook& hook_;
    const std::string path_;
    const std::unique_ptr<File> inner_;
  };

  Disk& local_ = LocalDisk();
  const Hook hook_;
};

}  // namespace weft::datanode::store_test
