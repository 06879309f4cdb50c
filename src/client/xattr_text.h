#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "weft/result.h"

// The values of extended attributes, as commands and WebHDFS write them.
namespace weft::client {

enum class XattrEncoding : std::uint8_t {
  kText,    ///< `"abc"`
  kHex,     ///< `0x616263`
  kBase64,  ///< `0sYWJj`
};

/// `text`, `hex` or `base64`, in any case.
std::optional<XattrEncoding> XattrEncodingNamed(std::string_view name);

std::string EncodeXattrValue(std::string_view bytes, XattrEncoding encoding);
/// Text in none of the three forms stands for itself.
Result<std::string> DecodeXattrValue(std::string_view text);

}  // namespace weft::client
