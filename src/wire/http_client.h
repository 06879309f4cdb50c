#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "common/address.h"
#include "common/clock.h"
#include "wire/http_target.h"

namespace weft::wire {

/// Hands `take` the body of a GET as it arrives. Fails on any status but 200, on a body that is cut
/// short, and when the server is silent for `patience`.
Result<void> HttpGet(const Address& server, const HttpTarget& target, Duration patience,
                     const std::function<Result<void>(std::string_view)>& take);

/// Cuts a body that arrives in pieces into lines.
class LineSplitter {
 public:
  /// A longer one is broken, not refused: fsck's dots for progress make a line of any length.
  static constexpr std::size_t kMaxLineBytes = 1 << 20;

  /// `take` gets each line without its end.
  explicit LineSplitter(std::function<void(std::string_view)> take) : take_(std::move(take)) {}

  void Add(std::string_view text);
  /// Hands over a last line that has no end.
  void Finish();

 private:
  const std::function<void(std::string_view)> take_;
  std::string line_;
};

}  // namespace weft::wire
