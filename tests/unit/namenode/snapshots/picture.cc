#include "picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <set>
#include <tuple>

namespace weft::namenode::test {
namespace {

std::string ShownPath(const std::string& path) { return path.empty() ? "." : path.substr(1); }

std::map<std::string, std::uint64_t> EntriesIn(const Picture& picture, const std::string& path) {
  std::map<std::string, std::uint64_t> entries;
  for (const auto& [below, portrait] : Crop(picture, path)) {
    if (std::ranges::count(below, '/') == 1) entries[below] = portrait.id;
  }
  return entries;
}

class PictureComparison {
 public:
  PictureComparison(const Picture& earlier, const Picture& later)
      : earlier_(earlier), later_(later) {
    for (const auto& [path, portrait] : later) later_paths_[portrait.id] = path;
    Visit("");
  }

  std::vector<std::string> Lines() {
    for (const auto& [id, path] : created_) {
      if (!renamed_.contains(id)) lines_.push_back("+ " + ShownPath(path));
    }
    std::ranges::sort(lines_);
    return lines_;
  }

 private:
  void Visit(const std::string& path) {
    const std::string& now = later_paths_.at(earlier_.at(path).id);
    const auto was = EntriesIn(earlier_, path);
    const auto is = EntriesIn(later_, now);
    const bool ended = earlier_.at(path).growing && !later_.at(now).growing;
    if (was != is || earlier_.at(path) != later_.at(now) || ended) {
      lines_.push_back("M " + ShownPath(path));
    }
    for (const auto& [name, id] : is) {
      if (!was.contains(name) || was.at(name) != id) created_[id] = path + name;
    }
    for (const auto& [name, id] : was) {
      if (!later_paths_.contains(id)) {
        lines_.push_back("- " + ShownPath(path + name));
        continue;
      }
      if (later_paths_.at(id) != now + name) {
        renamed_.insert(id);
        lines_.push_back("R " + ShownPath(path + name) + " " + ShownPath(later_paths_.at(id)));
      }
      Visit(path + name);
    }
  }

  const Picture& earlier_;
  const Picture& later_;
  std::map<std::uint64_t, std::string> later_paths_;
  std::map<std::uint64_t, std::string> created_;
  std::set<std::uint64_t> renamed_;
  std::vector<std::string> lines_;
};

}  // namespace

bool Portrait::operator==(const Portrait& other) const {
  const auto compared = [](const Portrait& one) {
    return std::tie(one.id, one.directory, one.striped, one.mode, one.replication, one.name_quota,
                    one.space_quota, one.tag, one.blocks);
  };
  return compared(*this) == compared(other);
}

void PrintTo(const Portrait& portrait, std::ostream* out) {
  *out << fmt::format("#{} {:o} x{} '{}'", portrait.id, portrait.mode, portrait.replication,
                      portrait.tag);
  for (const auto& [id, length] : portrait.blocks) *out << fmt::format(" {}:{}", id, length);
}

Picture Crop(const Picture& picture, const std::string& path) {
  Picture part;
  for (const auto& [each, portrait] : picture) {
    if (each == path || each.starts_with(path + "/")) part[each.substr(path.size())] = portrait;
  }
  return part;
}

std::vector<std::string> ChangesBetween(const Picture& earlier, const Picture& later) {
  return PictureComparison(earlier, later).Lines();
}

}  // namespace weft::namenode::test
