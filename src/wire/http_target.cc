#include "wire/http_target.h"

// Boost.URL's own code is compiled here, so that no program has another library to load.
#include <boost/url/src.hpp>

namespace weft::wire {

namespace urls = boost::urls;

Result<HttpTarget> HttpTarget::Parse(std::string_view text) {
  const auto url = urls::parse_origin_form(text);
  if (!url) return Fail(Code::kInvalidArgument, "the URL is malformed: {}", url.error().message());
  HttpTarget target{.path = url->path()};
  for (const urls::param& param : url->params()) target.query.emplace(param.key, param.value);
  return target;
}

std::string HttpTarget::ToString() const {
  std::string text = urls::encode(path, urls::unreserved_chars + '/');
  char separator = '?';
  for (const auto& [key, value] : query) {
    text += fmt::format("{}{}={}", std::exchange(separator, '&'),
                        urls::encode(key, urls::unreserved_chars),
                        urls::encode(value, urls::unreserved_chars));
  }
  return text;
}

}  // namespace weft::wire
