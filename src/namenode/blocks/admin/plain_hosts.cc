#include <absl/strings/ascii.h>
#include <arpa/inet.h>

#include "common/text.h"
#include "common/text_file.h"
#include "namenode/blocks/admin/host_entry.h"

namespace weft::namenode {

Result<Address> ParseHostAddress(std::string_view text) {
  constexpr std::size_t kLongestAddress = 260;
  if (text.size() > kLongestAddress) {
    return Fail(Code::kInvalidArgument, "a word of {} bytes is too long for a host", text.size());
  }
  std::string lower = absl::AsciiStrToLower(std::string(text));
  if (in6_addr bare{}; inet_pton(AF_INET6, lower.c_str(), &bare) == 1) lower = "[" + lower + "]";
  Result<Address> address = Address::Parse(lower, 0);
  if (address) return address;
  return Fail(Code::kInvalidArgument, "\"{}\" is not a host or host:port", Printable(text));
}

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
