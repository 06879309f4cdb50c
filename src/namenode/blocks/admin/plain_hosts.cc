#include "common/text_file.h"
#include "namenode/blocks/admin/host_entry.h"

namespace weft::namenode {

Result<std::vector<HostEntry>> ParsePlainHosts(std::string_view text) {
  std::vector<HostEntry> entries;
  for (const WordLine& line : WordLines(text)) {
    for (const std::string& word : line.words) {
      Result<Address> address = ParseHostAddress(word);
      if (!address) return address.error().While(fmt::format("line {}", line.number));
      entries.push_back({.address = *std::move(address), .line = line.number});
    }
  }
  return entries;
}

}  // namespace weft::namenode
