#include "namenode/fsck/output.h"

#include <fmt/chrono.h>

#include <array>
#include <charconv>

namespace weft::namenode::fsck {
namespace {

constexpr std::chrono::seconds kLongestReportSilence{10};

}  // namespace

void Output::PrintEnding() {
  Print("FSCK ended at {} in {} milliseconds", DateText(),
        (SystemClock().Now() - began_) / std::chrono::milliseconds(1));
}

Result<void> Output::Flush() {
  RETURN_IF_ERROR(response_.CheckWanted());
  const Instant now = SystemClock().Now();
  if (text_.empty() && now - sent_at_ < kLongestReportSilence) return {};
  sent_at_ = now;
  return response_.Write(text_.empty() ? "\n" : std::exchange(text_, {}));
}

std::string DateText() {
  const std::tm now = fmt::localtime(std::time(nullptr));
  return fmt::format("{:%a %b %d %H:%M:%S} {} {:%Y}", now, now.tm_zone, now);
}

std::string FloatText(float value) {
  const bool plain = value == 0 || (value >= 1e-3F && value < 1e7F);
  std::array<char, 32> digits{};
  std::string text(digits.begin(),
                   std::to_chars(digits.begin(), digits.end(), value,
                                 plain ? std::chars_format::fixed : std::chars_format::scientific)
                       .ptr);
  const std::size_t mark = text.find('e');
  const std::string exponent = plain ? "" : fmt::format("E{}", std::stoi(text.substr(mark + 1)));
  text = text.substr(0, mark);
  return text + (text.find('.') == std::string::npos ? ".0" : "") + exponent;
}

}  // namespace weft::namenode::fsck
