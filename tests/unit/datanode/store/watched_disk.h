#pragma once

#include <functional>
#include <mutex>

#include "common/disk.h"

namespace weft::datanode::store_test {

/// The local disk, calling a hook before each change or sync, and holding any lock that the hook
/// returns until that is done. The gate comes first, also for reads, and can fail the call. Syncs
/// are only pretended.
class WatchedDisk final : public Disk {
 public:
  using Hook =
      std::function<std::unique_lock<std::mutex>(std::string_view verb, const std::string& path)>;
  using Gate = std::function<Result<void>(const std::string& path)>;

  explicit WatchedDisk(Hook hook) : hook_(std::move(hook)) {}
  explicit WatchedDisk(Gate gate) : gate_(std::move(gate)) {}

  Result<std::unique_ptr<File>> Open(const std::string& path, OpenMode mode) override {
    ASSIGN_OR_RETURN(auto file, Pass(mode == OpenMode::kRead ? "" : "open", path,
                                     [&] { return local_.Open(path, mode); }));
    return std::make_unique<WatchedFile>(*this, path, std::move(file));
  }
  Result<void> Rename(const std::string& from, const std::string& to) override {
    return Pass("rename", from, [&] { return local_.Rename(from, to); });
  }
  Result<void> Remove(const std::string& path) override {
    return Pass("remove", path, [&] { return local_.Remove(path); });
  }
  Result<void> SyncDirectory(const std::string& path) override {
    return Pass("sync", path, [] { return Result<void>(); });
  }
  Result<void> CreateDirectories(const std::string& path) override {
    return Pass("mkdir", path, [&] { return local_.CreateDirectories(path); });
  }
  Result<std::vector<std::string>> List(const std::string& path) override {
    return Pass("list", path, [&] { return local_.List(path); });
  }
  Result<bool> Exists(const std::string& path) override {
    return Pass("", path, [&] { return local_.Exists(path); });
  }
  Result<DiskSpace> Space(const std::string& path) override {
    return Pass("", path, [&] { return local_.Space(path); });
  }

 private:
  class WatchedFile final : public File {
   public:
    WatchedFile(const WatchedDisk& disk, std::string path, std::unique_ptr<File> file)
        : disk_(disk), path_(std::move(path)), inner_(std::move(file)) {}

    Result<void> WriteAt(std::uint64_t offset, ByteView bytes) override {
      return disk_.Pass("write", path_, [&] { return inner_->WriteAt(offset, bytes); });
    }
    Result<void> Truncate(std::uint64_t size) override {
      return disk_.Pass("truncate", path_, [&] { return inner_->Truncate(size); });
    }
    Result<void> Sync() override {
      return disk_.Pass("sync", path_, [] { return Result<void>(); });
    }
    void StartWriteback(std::uint64_t /*offset*/, std::uint64_t /*length*/) override {
      if (disk_.hook_) disk_.hook_("writeback", path_);
    }
    int descriptor() const override { return inner_->descriptor(); }
    Result<void> Lock() override { return inner_->Lock(); }
    Result<std::uint64_t> Size() const override { return inner_->Size(); }
    Result<void> ReadAt(std::uint64_t offset, MutableBytes into) const override {
      return disk_.Pass("", path_, [&] { return inner_->ReadAt(offset, into); });
    }

   private:
    const WatchedDisk& disk_;
    const std::string path_;
    const std::unique_ptr<File> inner_;
  };

  /// A read has no verb.
  template <typename Call>
  std::invoke_result_t<Call> Pass(std::string_view verb, const std::string& path,
                                  const Call& call) const {
    if (gate_) RETURN_IF_ERROR(gate_(path));
    const auto held = hook_ && !verb.empty() ? hook_(verb, path) : std::unique_lock<std::mutex>();
    return call();
  }

  Disk& local_ = LocalDisk();
  const Hook hook_;
  const Gate gate_;
};

}  // namespace weft::datanode::store_test
