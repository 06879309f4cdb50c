#pragma once

#include <chrono>
#include <thread>

namespace weft::test {

/// Whether `condition` comes to hold. The limit is generous: only a failing test waits it out.
template <typename Condition>
[[nodiscard]] bool Eventually(Condition condition,
                              std::chrono::seconds limit = std::chrono::seconds(60)) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace weft::test
