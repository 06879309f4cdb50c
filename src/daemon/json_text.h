#pragma once

#include <boost/json/fwd.hpp>
#include <string>
#include <string_view>

namespace weft {

/// With U+FFFD for each byte that is not UTF-8. One such byte would make a reader refuse the whole.
std::string WellFormedUtf8(std::string_view text);

/// On one line, and well-formed whatever its strings hold.
std::string JsonText(const boost::json::value& value);

}  // namespace weft
