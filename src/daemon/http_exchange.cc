#include "daemon/http_exchange.h"

#include <poll.h>
#include <sys/socket.h>

#include <boost/beast/core/string.hpp>

#include "common/text.h"

namespace weft {
namespace {

// For a refused client to read why.
constexpr auto kRefusalLinger = std::chrono::milliseconds(200);

// Nothing that a response shows can become a script, or reach another site.
constexpr std::string_view kProtectiveHeaders =
    "Cache-Control: no-store\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "X-Frame-Options: DENY\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n";

}  // namespace

SocketExchange::SocketExchange(wire::Socket& socket, wire::HttpReader& reader,
                               Duration body_patience)
    : socket_(socket), reader_(reader), body_patience_(body_patience) {
  parser_.body_limit(UINT64_MAX);
}

std::optional<std::uint64_t> SocketExchange::body_bytes() const {
  if (parser_.chunked()) return std::nullopt;
  return parser_.content_length().value_or(0);
}

Result<void> SocketExchange::ReadBody(const std::function<Result<void>(std::string_view)>& take) {
  if (read_whole()) return {};
  if (knows_chunks() && boost::beast::iequals(head()[wire::http::field::expect], "100-continue")) {
    RETURN_IF_ERROR(socket_.Send({AsBytes("HTTP/1.1 100 Continue\r\n\r\n")}));
  }
  HandedOnBody::value_type& body = parser_.get().body();
  body.take = &take;
  const Result<void> read = reader_.ReadBody(parser_, body_patience_);
  return body.taken ? read : body.taken;
}

void SocketExchange::SetHeader(std::string_view name, std::string_view value) {
  headers_ += fmt::format("{}: {}\r\n", name, Printable(value));
}

Result<void> SocketExchange::Write(std::string_view text) {
  return text.empty() ? Result<void>() : Send(text);
}

Result<void> SocketExchange::CheckWanted() const {
  pollfd hangup{.fd = socket_.descriptor(), .events = POLLRDHUP};
  if (poll(&hangup, 1, 0) <= 0) return {};
  return Fail(Code::kUnreachable, "the client has left, or the daemon is stopping");
}

void SocketExchange::Reset() {
  headers_.clear();
  unsent_bytes_.reset();
}

Result<void> SocketExchange::Finish() {
  RETURN_IF_ERROR(Send(""));
  INVARIANT(unsent_bytes_.value_or(0) == 0 || method() == "HEAD", "a response falls short");
  return {};
}

// A body with neither a length nor chunks ends with its connection, unless that is reset.
void SocketExchange::Abandon() const {
  if (unsent_bytes_ || knows_chunks()) return;
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket_.descriptor(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
}

void SocketExchange::Refuse(unsigned status, std::string_view reason) {
  const std::string text = Printable(reason) + '\n';
  refused_ = true;
  Reset();
  SetStatus(status);
  SetHeader("Content-Type", HttpRoute().content_type);
  if (status == 405) SetHeader("Allow", "GET, HEAD");
  SetLength(text.size());
  socket_.SetTimeout(kRefusalLinger);
  if (Write(text)) socket_.Linger(kRefusalLinger);
}

bool SocketExchange::keeps_connection() const {
  return !refused_ && read_whole() && knows_chunks() && parser_.keep_alive();
}

std::string SocketExchange::ResponseHead() const {
  std::string framing;
  if (unsent_bytes_) {
    framing = fmt::format("Content-Length: {}\r\n", *unsent_bytes_);
  } else if (knows_chunks()) {
    framing = "Transfer-Encoding: chunked\r\n";
  }
  const std::string_view reason = wire::http::obsolete_reason(wire::http::int_to_status(status_));
  return fmt::format("HTTP/1.1 {} {}\r\n{}{}{}{}\r\n", status_, reason, headers_,
                     kProtectiveHeaders, framing,
                     keeps_connection() ? "" : "Connection: close\r\n");
}

// An empty chunk is the last.
Result<void> SocketExchange::Send(std::string_view text) {
  const std::string head = std::exchange(begun_, true) ? "" : ResponseHead();
  if (method() == "HEAD") return socket_.Send({AsBytes(head)});
  if (unsent_bytes_) {
    INVARIANT(text.size() <= *unsent_bytes_, "a response is longer than it said");
    *unsent_bytes_ -= text.size();
  }
  if (unsent_bytes_ || !knows_chunks()) return socket_.Send({AsBytes(head), AsBytes(text)});
  const std::string size = fmt::format("{:x}\r\n", text.size());
  return socket_.Send({AsBytes(head), AsBytes(size), AsBytes(text), AsBytes("\r\n")});
}

}  // namespace weft
