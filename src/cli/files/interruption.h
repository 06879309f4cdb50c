#pragma once

#include <array>
#include <csignal>

#include "common/result.h"

namespace weft::cli {

/// While it lives, SIGINT, SIGTERM and SIGHUP make CheckNotInterrupted fail, so that a copy can
/// remove its temporary file; the signal takes its usual effect on destruction. Sent twice, it does
/// so at once.
class DeferredInterruption {
 public:
  DeferredInterruption();
  DeferredInterruption(const DeferredInterruption&) = delete;
  DeferredInterruption& operator=(const DeferredInterruption&) = delete;
  ~DeferredInterruption();

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

Result<void> CheckNotInterrupted();

}  // namespace weft::cli
