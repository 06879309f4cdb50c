#pragma once

#include <sys/socket.h>

#include <boost/align/aligned_allocator.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <cerrno>
#include <stdexcept>

#include "wire/socket.h"

namespace weft::wire {

namespace http = boost::beast::http;

/// Feeds Beast's parsers from a connection that nothing else receives on.
class HttpReader {
 public:
  /// Of a body, so much is received at once: few calls, and yet within a core's cache.
  static constexpr std::size_t kBodyPieceBytes = 256 * kKiB;

  /// `max_head_bytes` bounds a message's head, and with one piece this reader's memory.
  HttpReader(const Socket& socket, std::uint32_t max_head_bytes)
      : socket_(socket), max_head_bytes_(max_head_bytes) {}

  /// Takes the parser one step on. Malformed input is kProtocol, and too much kInvalidArgument.
  template <bool kRequest>
  Result<void> Advance(http::basic_parser<kRequest>& parser, Instant deadline) {
    parser.header_limit(max_head_bytes_);
    boost::beast::error_code error = http::error::need_more;
    // Beast's own limit forgets the fields that it has already taken.
    std::size_t taken = 0;
    if (pending_.size() > 0) error = Put(parser, taken);
    while (error == http::error::need_more && taken + pending_.size() <= max_head_bytes_) {
      ASSIGN_OR_RETURN(const bool more, Receive(deadline, 16 * kKiB));
      if (!more) return End(parser);
      error = Put(parser, taken);
    }
    if (!error || error == http::error::need_buffer) return {};
    if (error == http::error::header_limit || error == http::error::need_more) {
      return Fail(Code::kInvalidArgument, "HTTP headers may have {} bytes, and one of them 64 KiB",
                  max_head_bytes_);
    }
    return Malformed(error);
  }

  /// Takes a parser that has the head through the body, which may pause for `patience` at a time.
  Result<void> ReadBody(http::basic_parser<true>& parser, Duration patience) {
    parser.eager(true);
    while (!parser.is_done()) {
      std::size_t taken = 0;
      boost::beast::error_code error = http::error::need_more;
      if (pending_.size() > 0) error = Put(parser, taken);
      if (!error) continue;
      // What is left over is the line before a chunk, or the fields after the last.
      if (error != http::error::need_more || pending_.size() > max_head_bytes_) {
        return Malformed(error == http::error::need_more ? http::error::header_limit : error);
      }
      ASSIGN_OR_RETURN(const bool more, Receive(SystemClock().Now() + patience, kBodyPieceBytes));
      if (!more) return End(parser);
    }
    pending_.shrink_to_fit();
    return {};
  }

 private:
  Error Malformed(const boost::beast::error_code& error) const {
    return Fail(Code::kProtocol, "{} sent malformed HTTP: {}", socket_.peer().ToString(),
                error.message());
  }

  template <bool kRequest>
  boost::beast::error_code Put(http::basic_parser<kRequest>& parser, std::size_t& taken) {
    boost::beast::error_code error;
    try {
      const std::size_t count = parser.put(pending_.data(), error);
      pending_.consume(count);
      taken += count;
    } catch (const std::length_error&) {
      return http::error::header_limit;
    }
    return error;
  }

  /// A message with neither a length nor chunks ends with its connection.
  template <bool kRequest>
  Result<void> End(http::basic_parser<kRequest>& parser) const {
    boost::beast::error_code error = http::error::end_of_stream;
    if (parser.is_header_done()) parser.put_eof(error);
    if (!error) return {};
    return Fail(Code::kUnreachable, "{} closed the connection early", socket_.peer().ToString());
  }

  /// False at the end of the stream.
  Result<bool> Receive(Instant deadline, std::size_t most_bytes) {
    const Duration left = deadline - SystemClock().Now();
    if (left <= Duration::zero() || !socket_.WaitReadable(left)) {
      return Fail(Code::kTimeout, "{} has been silent for too long", socket_.peer().ToString());
    }
    const auto room = pending_.prepare(most_bytes);
    const ssize_t count = recv(socket_.descriptor(), room.data(), room.size(), MSG_DONTWAIT);
    if (count < 0) {
      return Error(Code::kUnreachable,
                   SystemError(errno, "receiving from " + socket_.peer().ToString()).message());
    }
    pending_.commit(count);
    return count > 0;
  }

  const Socket& socket_;
  const std::uint32_t max_head_bytes_;
  // The kernel copies fastest into memory that starts on a page.
  boost::beast::basic_flat_buffer<boost::alignment::aligned_allocator<char, 4096>> pending_;
};

}  // namespace weft::wire
