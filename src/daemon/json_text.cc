#include "daemon/json_text.h"

#include <boost/json/serialize.hpp>
#include <boost/locale/utf.hpp>

namespace weft {

std::string WellFormedUtf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string formed;
  formed.reserve(text.size());
  for (const char* at = text.begin(); at != text.end();) {
    const char* const first = at;
    if (utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end()))) {
      formed.append(first, at);
    } else {
      formed += "\xEF\xBF\xBD";
      at = first + 1;  // The decoder may have taken a sound character too.
    }
  }
  return formed;
}

std::string JsonText(const boost::json::value& value) {
  return WellFormedUtf8(boost::json::serialize(value));
}

}  // namespace weft
