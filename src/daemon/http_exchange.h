#pragma once

#include <boost/beast/http/parser.hpp>
#include <optional>
#include <string>

#include "daemon/http.h"
#include "wire/http_reader.h"

namespace weft {

/// A body for Beast that keeps nothing: each piece is handed on where it lies.
struct HandedOnBody {
  // NOLINTBEGIN(readability-identifier-naming): Beast's names.
  struct value_type {
    const std::function<Result<void>(std::string_view)>* take = nullptr;
    Result<void> taken;
  };

  class reader {
   public:
    template <typename Head>
    reader(Head& /*head*/, value_type& body) : body_(body) {}

    static void init(const boost::optional<std::uint64_t>& /*length*/,
                     boost::beast::error_code& error) {
      error = {};
    }
    std::size_t put(boost::asio::const_buffer piece, boost::beast::error_code& error) {
      body_.taken = (*body_.take)({static_cast<const char*>(piece.data()), piece.size()});
      error = body_.taken ? boost::beast::error_code() : wire::http::error::need_buffer;
      return piece.size();
    }
    static void finish(boost::beast::error_code& error) { error = {}; }

   private:
    value_type& body_;
  };
  // NOLINTEND(readability-identifier-naming)
};

/// One request on a connection, and its response.
class SocketExchange final : public HttpExchange {
 public:
  SocketExchange(wire::Socket& socket, wire::HttpReader& reader, Duration body_patience);

  Result<void> ReadHead(Instant deadline) { return reader_.Advance(parser_, deadline); }
  const wire::http::request_header<>& head() const { return parser_.get(); }
  /// Whether nothing of the request is left to read.
  bool read_whole() const { return parser_.is_done(); }

  std::string_view method() const override { return head().method_string(); }
  std::optional<std::uint64_t> body_bytes() const override;
  Result<void> ReadBody(const std::function<Result<void>(std::string_view)>& take) override;

  void SetStatus(unsigned status) override { status_ = status; }
  void SetHeader(std::string_view name, std::string_view value) override;
  void SetLength(std::uint64_t bytes) override { unsent_bytes_ = bytes; }
  Result<void> Write(std::string_view text) override;
  Result<void> CheckWanted() const override;

  bool begun() const { return begun_; }
  /// Forgets what was set, while nothing has been sent.
  void Reset();
  Result<void> Finish();
  /// Sees to it that what has been sent cannot pass for a whole response.
  void Abandon() const;
  /// Answers in plain text, and ends the connection.
  void Refuse(unsigned status, std::string_view reason);
  bool keeps_connection() const;

 private:
  bool knows_chunks() const { return head().version() >= 11; }
  std::string ResponseHead() const;
  Result<void> Send(std::string_view text);

  wire::Socket& socket_;
  wire::HttpReader& reader_;
  const Duration body_patience_;
  wire::http::request_parser<HandedOnBody> parser_;

  unsigned status_ = 200;
  std::string headers_;
  std::optional<std::uint64_t> unsent_bytes_;
  bool begun_ = false;
  bool refused_ = false;
};

}  // namespace weft
