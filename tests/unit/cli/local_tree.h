#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

#include "cli/files/local_store.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::cli {

/// This host's files, but for what a directory is said to hold.
class RelistingStore final : public Store {
 public:
  using List = std::function<Result<std::vector<Entry>>(const Entry&)>;

  explicit RelistingStore(List list) : list_(std::move(list)) {}

  Result<std::vector<Entry>> Children(const Entry& directory) const override {
    return list_(directory);
  }
  Result<Entry> Lookup(std::string shown, std::string path) const override {
    return local_.Lookup(std::move(shown), std::move(path));
  }
  std::string Qualify(const std::string& path) const override { return local_.Qualify(path); }
  Result<std::unique_ptr<Source>> Open(const Entry& file) const override {
    return local_.Open(file);
  }
  Result<void> MakeDirectory(const Entry& /*directory*/, std::uint16_t /*mode*/) const override {
    return ReadOnly();
  }
  Result<std::unique_ptr<Sink>> Create(const Entry& /*file*/,
                                       const SinkOptions& /*options*/) const override {
    return ReadOnly();
  }
  Result<void> SetAttributes(const Entry& /*entry*/, const FileStatus& /*like*/,
                             Attributes /*chosen*/) const override {
    return ReadOnly();
  }

 private:
  static Error ReadOnly() { return {Code::kUnsupported, "read-only"}; }

  List list_;
  LocalStore local_;
};

/// A fixture with a scratch directory; names are relative to it.
class LocalTree : public testing::Test {
 protected:
  std::string Put(std::string_view name, std::string_view contents = "") const {
    const std::filesystem::path path = root / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << contents;
    return path;
  }

  Entry At(std::string_view name) const { return test::Must(store.LookupOperand(root / name)); }

  test::TempDir root;
  LocalStore store;
};

}  // namespace weft::cli
