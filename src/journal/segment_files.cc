#include "journal/segment_files.h"

#include "common/text.h"

namespace weft::journal {

std::string NumberedName(std::string_view prefix, std::uint64_t number) {
  return fmt::format("{}{:020}", prefix, number);
}

std::string NumberedPath(const std::string& directory, std::string_view prefix,
                         std::uint64_t number) {
  return directory + "/" + NumberedName(prefix, number);
}

Result<std::vector<std::uint64_t>> ListNumbered(Disk& disk, const std::string& directory,
                                                std::string_view prefix) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, disk.List(directory));
  std::vector<std::uint64_t> numbers;
  for (const std::string_view name : names) {
    if (!name.starts_with(prefix)) continue;
    if (const auto number = ParseInteger<std::uint64_t>(name.substr(prefix.size()))) {
      numbers.push_back(*number);
    }
  }
  return numbers;
}

}  // namespace weft::journal
