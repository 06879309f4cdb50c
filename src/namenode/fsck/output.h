#pragma once

#include <string>
#include <string_view>

#include "daemon/http.h"

namespace weft::namenode::fsck {

/// The report on its way to the client. Text gathers in memory, so that no view of the namespace is
/// held while the client does not read.
class Output {
 public:
  /// Without `prose`, only what is appended goes out.
  Output(HttpResponse& response, bool prose) : response_(response), prose_(prose) {}

  void Append(std::string_view text) { text_ += text; }

  template <typename... Args>
  void Print(fmt::format_string<Args...> format, Args&&... args) {
    if (prose_) fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
  }

  /// `FSCK ended at ...`, without a line break.
  void PrintEnding();

  /// Call often, between lines. It also sends an empty one now and then, since Hadoop's command
  /// gives up after a minute of silence. Fails once the client has left.
  Result<void> Flush();

 private:
  HttpResponse& response_;
  const bool prose_;
  std::string text_;
  const Instant began_ = SystemClock().Now();
  Instant sent_at_ = began_;
};

/// The present time as Java's Date prints it.
std::string DateText();

/// As Java's Float prints it: `3.0`, `33.333332`, `1.0E-4`.
std::string FloatText(float value);

}  // namespace weft::namenode::fsck
