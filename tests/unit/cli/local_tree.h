#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "cli/files/local_store.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::cli {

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
