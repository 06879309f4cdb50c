#include "common/address.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "common/text.h"

namespace weft {

Result<Address> Address::Parse(std::string_view text, std::uint16_t default_port) {
  std::string_view host = text;
  std::optional<std::uint16_t> port = default_port;
  if (const auto colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    host = text.substr(0, colon);
    port = ParseInteger<std::uint16_t>(text.substr(colon + 1));
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto fits_a_host = [bracketed](char letter) {
    return absl::ascii_isalnum(letter) || letter == '.' || letter == '-' || letter == '_' ||
           (bracketed && (letter == ':' || letter == '%'));
  };
  if (!port || host.empty() || !std::ranges::all_of(host, fits_a_host)) {
    return Fail(Code::kInvalidArgument, "\"{}\" is not a host:port address", text);
  }
  return Address{.host = std::string(host), .port = *port};
}

std::string Address::ToString() const {
  if (host.find(':') != std::string::npos) return fmt::format("[{}]:{}", host, port);
  return fmt::format("{}:{}", host, port);
}

Uri Uri::Parse(std::string_view text) {
  Uri uri;
  if (const auto colon = text.find(':');
      colon != std::string_view::npos && text.find('/') == colon + 1) {
    uri.scheme = absl::AsciiStrToLower(std::string(text.substr(0, colon)));
    text.remove_prefix(colon + 1);
    if (text.starts_with("//")) {
      const auto end = std::min(text.find('/', 2), text.size());
      uri.authority = text.substr(2, end - 2);
      text.remove_prefix(end);
    }
  }
  uri.path = text;
  return uri;
}

}  // namespace weft
