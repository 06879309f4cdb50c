#include "client/trash_roots.h"

#include "client/path_text.h"
#include "common/trash_names.h"

namespace weft::client {

TrashRoots::TrashRoots(std::string user, std::string_view home)
    : user_(std::move(user)), home_(JoinPath(home, kTrashName)) {}

void TrashRoots::Add(const std::string& snapshottable) {
  by_directory_.emplace(snapshottable, JoinPath(JoinPath(snapshottable, kTrashName), user_));
}

const std::string& TrashRoots::For(std::string_view path) const {
  for (const auto& [directory, root] : by_directory_) {
    if (path != directory && IsWithin(path, directory)) return root;
  }
  return home_;
}

std::vector<std::string> TrashRoots::All() const {
  std::vector<std::string> all = {home_};
  for (const auto& [directory, root] : by_directory_) all.push_back(root);
  return all;
}

}  // namespace weft::client
