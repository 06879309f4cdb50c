#include "client/xattr_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>

#include "common/result.h"

namespace weft::client {

std::optional<XattrEncoding> XattrEncodingNamed(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(std::string(name));
  if (lower == "text") return XattrEncoding::kText;
  if (lower == "hex") return XattrEncoding::kHex;
  if (lower == "base64") return XattrEncoding::kBase64;
  return std::nullopt;
}

std::string EncodeXattrValue(std::string_view bytes, XattrEncoding encoding) {
  const absl::string_view view(bytes.data(), bytes.size());
  if (encoding == XattrEncoding::kHex) return "0x" + absl::BytesToHexString(view);
  if (encoding == XattrEncoding::kBase64) return "0s" + absl::Base64Escape(view);
  return fmt::format("\"{}\"", bytes);
}

Result<std::string> DecodeXattrValue(std::string_view text) {
  if (text.size() < 2) return std::string(text);
  if (text.front() == '"' && text.back() == '"')
    return std::string(text.substr(1, text.size() - 2));
  const std::string prefix = absl::AsciiStrToLower(std::string(text.substr(0, 2)));
  const std::string digits(text.substr(2));
  if (prefix == "0x") {
    if (digits.size() % 2 == 0 && std::ranges::all_of(digits, absl::ascii_isxdigit)) {
      return absl::HexStringToBytes(digits);
    }
    return Fail(Code::kInvalidArgument, "0x must be followed by pairs of hexadecimal digits");
  }
  if (prefix != "0s") return std::string(text);
  std::string bytes;
  if (absl::Base64Unescape(digits, &bytes) || absl::WebSafeBase64Unescape(digits, &bytes)) {
    return bytes;
  }
  return Fail(Code::kInvalidArgument, "0s must be followed by base64");
}

}  // namespace weft::client
