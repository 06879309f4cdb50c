#include "cli/shell/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "cli/shell/format.h"
#include "cli/shell/shell.h"
#include "common/bytes.h"
#include "common/host.h"

namespace weft::cli {
namespace {

constexpr std::chrono::milliseconds kQuietStart{500};
constexpr std::chrono::milliseconds kPaintPeriod{200};
constexpr std::size_t kBarCells = 16;
constexpr std::size_t kUsualColumns = 80;

// A file costs about as much time as this many bytes, so that empty ones move the bar too.
double EffortOf(Amount amount) {
  return static_cast<double>(amount.bytes + (amount.files * 64 * kKiB));
}

}  // namespace

std::string FormatProgress(Amount done, std::optional<Amount> total, Duration elapsed,
                           std::size_t columns) {
  const double seconds = std::max(std::chrono::duration<double>(elapsed).count(), 0.001);
  std::string line = fmt::format("{} files", done.files);
  std::string time_left;
  if (total && EffortOf(*total) > 0) {
    const double share = std::min(EffortOf(done) / EffortOf(*total), 1.0);
    line =
        fmt::format("[{:<{}}] {:3}%", std::string(static_cast<std::size_t>(share * kBarCells), '#'),
                    kBarCells, static_cast<int>(share * 100));
    if (total->files > 0) line += fmt::format("  {}/{} files", done.files, total->files);
    if (share > 0) {
      const auto left = static_cast<std::uint64_t>(seconds * (1 - share) / share);
      time_left = fmt::format("  {}:{:02} left", left / 60, left % 60);
    }
  }
  if (done.bytes > 0) {
    const auto rate = static_cast<std::uint64_t>(static_cast<double>(done.bytes) / seconds);
    line += fmt::format("  {}  {}/s", FormatSize(done.bytes, true), FormatSize(rate, true));
  }
  return (line + time_left).substr(0, columns);
}

Progress::Progress() {
  // What reads a pipe may be drawing on the same terminal.
  if (::isatty(STDOUT_FILENO) == 0 || ::isatty(STDERR_FILENO) == 0) return;
  if (EnvironmentVariable("TERM") == "dumb") return;
  painter_.emplace("weft-progress", kPaintPeriod, [this] { Paint(); });
}

Progress::~Progress() {
  painter_.reset();
  ShowStatusLine("");
}

void Progress::Expect(Amount total) {
  total_ = total;
  has_total_ = true;
}

void Progress::Paint() const {
  const Duration elapsed = SystemClock().Now() - start_;
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  if (elapsed < kQuietStart || (foreground > 0 && foreground != ::getpgrp())) return;
  winsize window{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  // The last column would wrap the line.
  const std::size_t columns = (window.ws_col > 0 ? window.ws_col : kUsualColumns) - 1;
  ShowStatusLine(FormatProgress({files_, bytes_}, has_total_ ? std::optional(total_) : std::nullopt,
                                elapsed, columns));
}

}  // namespace weft::cli
