#include <algorithm>
#include <array>
#include <condition_variable>

#include "libhdfs/handles.h"

namespace weft::libhdfs {

/// The outcome of an opening in the background. Thread-safe.
class Opening {
 public:
  /// False, and no effect, if it has one already.
  bool Settle(Result<std::shared_ptr<Reader>> outcome) {
    const std::scoped_lock lock(mutex_);
    if (outcome_) return false;
    outcome_ = std::move(outcome);
    settled_.notify_all();
    return true;
  }

  Answer<hdfsFile> Await(std::chrono::duration<double> patience) {
    // Keeps the deadline from overflowing.
    constexpr std::chrono::duration<double> kForEver = std::chrono::years(100);
    std::unique_lock lock(mutex_);
    if (!settled_.wait_for(lock, std::clamp(patience, -kForEver, kForEver),
                           [this] { return outcome_.has_value(); })) {
      return Fail(Code::kTimeout, "the file is not open yet");
    }
    ASSIGN_OR_RETURN(auto reader, *outcome_);
    return new hdfsFile_internal{.reader = std::move(reader)};
  }

 private:
  std::mutex mutex_;  // Guards outcome_.
  std::condition_variable settled_;
  std::optional<Result<std::shared_ptr<Reader>>> outcome_;
};

}  // namespace weft::libhdfs

struct hdfsOpenFileBuilder {  // NOLINT(readability-identifier-naming)
  hdfsFS fs = nullptr;
  std::string path;
  std::optional<std::string> unknown_mandatory_key{};
};

struct hdfsOpenFileFuture {  // NOLINT(readability-identifier-naming)
  std::shared_ptr<weft::libhdfs::Opening> opening = std::make_shared<weft::libhdfs::Opening>();
};

namespace weft::libhdfs {
namespace {

/// Every file system of Hadoop's accepts these, and may ignore them.
constexpr auto kStandardOpenOptions = std::to_array<std::string_view>(
    {"fs.option.openfile.buffer.size", "fs.option.openfile.footer.cache",
     "fs.option.openfile.length", "fs.option.openfile.read.policy", "fs.option.openfile.split.end",
     "fs.option.openfile.split.start"});

Answer<hdfsOpenFileBuilder*> AddOpenOption(hdfsOpenFileBuilder* builder, const char* key,
                                           const char* value, bool mandatory) {
  std::unique_ptr<hdfsOpenFileBuilder> owned(builder);
  RETURN_IF_ERROR(RequireArguments(builder, key, value));
  if (mandatory && std::ranges::count(kStandardOpenOptions, std::string_view(key)) == 0) {
    owned->unknown_mandatory_key = key;
  }
  return owned.release();
}

Result<std::shared_ptr<Reader>> OpenWithoutThrowing(const Tree& tree, const std::string& path) {
  try {
    return tree.Open(path);
  } catch (const std::exception& failure) {
    return Error(Code::kIo, failure.what());
  }
}

Answer<hdfsOpenFileFuture*> BeginOpening(const hdfsOpenFileBuilder& plan) {
  if (plan.unknown_mandatory_key) {
    return Fail(Code::kInvalidArgument, "the mandatory option {} is unknown",
                *plan.unknown_mandatory_key);
  }
  auto future = std::make_unique<hdfsOpenFileFuture>();
  const auto task = [opening = future->opening, tree = plan.fs->tree, path = plan.path] {
    opening->Settle(OpenWithoutThrowing(*tree, path));
  };
  if (!plan.fs->openers.TrySubmit(task)) task();
  return future.release();
}

Answer<hdfsFile> AwaitOpening(const hdfsOpenFileFuture* future, std::int64_t count,
                              std::size_t unit) {
  constexpr std::array kSecondsOfUnits = {1e-9, 1e-6, 1e-3, 1.0, 60.0, 3600.0, 86400.0};
  RETURN_IF_ERROR(RequireArguments(future));
  if (unit >= kSecondsOfUnits.size()) return Fail(Code::kInvalidArgument, "no such unit of time");
  return future->opening->Await(
      std::chrono::duration<double>(static_cast<double>(count) * kSecondsOfUnits[unit]));
}

}  // namespace
}  // namespace weft::libhdfs

using weft::libhdfs::AddOpenOption;
using weft::libhdfs::Answer;
using weft::libhdfs::AwaitOpening;
using weft::libhdfs::Guarded;
using weft::libhdfs::RequireArguments;

hdfsOpenFileBuilder* hdfsOpenFileBuilderAlloc(hdfsFS fs, const char* path) {
  return Guarded<hdfsOpenFileBuilder*>([&]() -> Answer<hdfsOpenFileBuilder*> {
    ASSIGN_OR_RETURN(std::string absolute, weft::libhdfs::PathIn(fs, path));
    return new hdfsOpenFileBuilder{fs, std::move(absolute)};
  });
}

void hdfsOpenFileBuilderFree(hdfsOpenFileBuilder* builder) { delete builder; }

hdfsOpenFileBuilder* hdfsOpenFileBuilderMust(hdfsOpenFileBuilder* builder, const char* key,
                                             const char* value) {
  return Guarded<hdfsOpenFileBuilder*>(
      [&] { return AddOpenOption(builder, key, value, /*mandatory=*/true); });
}

hdfsOpenFileBuilder* hdfsOpenFileBuilderOpt(hdfsOpenFileBuilder* builder, const char* key,
                                            const char* value) {
  return Guarded<hdfsOpenFileBuilder*>(
      [&] { return AddOpenOption(builder, key, value, /*mandatory=*/false); });
}

hdfsOpenFileFuture* hdfsOpenFileBuilderBuild(hdfsOpenFileBuilder* builder) {
  return Guarded<hdfsOpenFileFuture*>([&]() -> Answer<hdfsOpenFileFuture*> {
    const std::unique_ptr<hdfsOpenFileBuilder> owned(builder);
    RETURN_IF_ERROR(RequireArguments(builder));
    return weft::libhdfs::BeginOpening(*owned);
  });
}

hdfsFile hdfsOpenFileFutureGet(hdfsOpenFileFuture* future) {
  return Guarded<hdfsFile>([&] { return AwaitOpening(future, INT64_MAX, jDays); });
}

hdfsFile hdfsOpenFileFutureGetWithTimeout(hdfsOpenFileFuture* future, int64_t timeout,
                                          javaConcurrentTimeUnit unit) {
  return Guarded<hdfsFile>([&] { return AwaitOpening(future, timeout, unit); });
}

// An opening that is under way runs to its end, and its file is dropped.
int hdfsOpenFileFutureCancel(hdfsOpenFileFuture* future, int /*may_interrupt*/) {
  return Guarded<int>([&]() -> Answer<int> {
    RETURN_IF_ERROR(RequireArguments(future));
    return future->opening->Settle(weft::Fail(weft::Code::kIo, "the opening was cancelled")) ? 0
                                                                                             : -1;
  });
}

void hdfsOpenFileFutureFree(hdfsOpenFileFuture* future) { delete future; }
