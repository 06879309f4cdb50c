#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weft::client {

/// Where a user's trashes are: at home, and in snapshottable directories. Paths are absolute.
class TrashRoots {
 public:
  TrashRoots(std::string user, std::string_view home);

  void Add(const std::string& snapshottable);

  const std::string& For(std::string_view path) const;
  std::vector<std::string> All() const;

 private:
  std::string user_;
  std::string home_;
  std::map<std::string, std::string> by_directory_;
};

}  // namespace weft::client
