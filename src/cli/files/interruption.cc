#include "cli/files/interruption.h"

#include <atomic>

namespace weft::cli {
namespace {

constinit std::atomic<int> deferred_signal = 0;

}  // namespace

DeferredInterruption::DeferredInterruption() {
  // Without SA_RESTART, so that a read of a silent pipe returns.
  struct sigaction defer{};
  defer.sa_handler = [](int number) { deferred_signal = number; };
  defer.sa_flags = SA_RESETHAND;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    ::sigaction(kSignals[i], nullptr, &previous_[i]);
    // What nohup has had ignored stays ignored.
    if (previous_[i].sa_handler != SIG_IGN) ::sigaction(kSignals[i], &defer, nullptr);
  }
}

DeferredInterruption::~DeferredInterruption() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    ::sigaction(kSignals[i], &previous_[i], nullptr);
  }
  if (const int number = deferred_signal.exchange(0); number != 0) std::raise(number);
}

Result<void> CheckNotInterrupted() {
  if (deferred_signal != 0) return Fail(Code::kIo, "Interrupted");
  return {};
}

}  // namespace weft::cli
