#include "common/host_address.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>

#include "common/text.h"

namespace weft {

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

}  // namespace weft
