#include "wire/http_target.h"

// Boost.URL's own code is compiled here, so that no program has another library to load.
#include <boost/url/src.hpp>

namespace weft::wire {

namespace urls = boost::urls;

Result<HttpTarget> HttpTarget::Parse(std::string_view text) {
  // Java leaves letters beyond ASCII as they are, and curl quotes and brackets too.
  constexpr auto kAllowed = urls::pchars + "/?%";
  std::string escaped;
  for (const char c : text) {
    if (kAllowed(c)) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  const auto url = urls::parse_origin_form(escaped);
  if (!url) return Fail(Code::kInvalidArgument, "the URL is malformed: {}", url.error().message());
  HttpTarget target{.path = url->path()};
  for (const urls::param& param : url->params()) {
    if (!target.query.try_emplace(param.key, param.value).second) {
      target.repeats.emplace_back(param.key, param.value);
    }
  }
  return target;
}

std::string HttpTarget::ToString() const {
  std::string text = urls::encode(path, urls::unreserved_chars + '/');
  char separator = '?';
  const auto add = [&](const std::string& key, const std::string& value) {
    text += fmt::format("{}{}={}", std::exchange(separator, '&'),
                        urls::encode(key, urls::unreserved_chars),
                        urls::encode(value, urls::unreserved_chars));
  };
  for (const auto& [key, value] : query) add(key, value);
  for (const auto& [key, value] : repeats) add(key, value);
  return text;
}

}  // namespace weft::wire
