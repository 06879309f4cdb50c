#include "wire/http_client.h"

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "wire/http_reader.h"

namespace weft::wire {
namespace {

constexpr std::uint32_t kMaxResponseHeadBytes = 64 * kKiB;
constexpr std::size_t kMaxExcuseBytes = 4 * kKiB;

}  // namespace

Result<void> HttpGet(const Address& server, const HttpTarget& target, Duration patience,
                     const std::function<Result<void>(std::string_view)>& take) {
  ASSIGN_OR_RETURN(Socket socket, Socket::Connect(server, patience));
  const std::string request =
      fmt::format("GET {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", target.ToString(),
                  server.ToString());
  RETURN_IF_ERROR(socket.Send({AsBytes(request)}));

  HttpReader reader(socket, kMaxResponseHeadBytes);
  http::response_parser<http::buffer_body> parser;
  parser.body_limit(UINT64_MAX);
  http::response<http::buffer_body>& response = parser.get();
  std::string piece(64 * kKiB, '\0');
  std::string excuse;
  while (!parser.is_done() && excuse.size() < kMaxExcuseBytes) {
    response.body() = {.data = piece.data(), .size = piece.size()};
    RETURN_IF_ERROR(reader.Advance(parser, SystemClock().Now() + patience));
    const std::string_view body(piece.data(), piece.size() - response.body().size);
    if (response.result() == http::status::ok) {
      RETURN_IF_ERROR(take(body));
    } else {
      excuse += body.substr(0, kMaxExcuseBytes);
    }
  }
  if (response.result() == http::status::ok) return {};
  if (excuse.ends_with('\n')) excuse.pop_back();
  return Fail(Code::kIo, "{} answered with status {}: {}", server.ToString(), response.result_int(),
              excuse);
}

void LineSplitter::Add(std::string_view text) {
  while (!text.empty()) {
    const std::string_view part =
        text.substr(0, text.find('\n')).substr(0, kMaxLineBytes - line_.size());
    line_ += part;
    text.remove_prefix(part.size());
    if (text.empty()) return;
    take_(std::exchange(line_, {}));
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
}

void LineSplitter::Finish() {
  if (!line_.empty()) take_(std::exchange(line_, {}));
}

}  // namespace weft::wire
