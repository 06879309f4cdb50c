#pragma once

#include <functional>
#include <utility>
#include <vector>

namespace weft::wire {

/// While one lives, the answers that its thread gives on a connection leave together at its end.
/// That thread must not block meanwhile. They may nest.
class ReplyBatch {
 public:
  ReplyBatch() : outer_(std::exchange(Current(), this)) {}
  ReplyBatch(const ReplyBatch&) = delete;
  ReplyBatch& operator=(const ReplyBatch&) = delete;
  ~ReplyBatch() {
    Current() = outer_;
    for (const auto& release : releases_) release();
  }

  /// This thread's innermost, or null.
  static ReplyBatch*& Current() {
    thread_local ReplyBatch* current = nullptr;
    return current;
  }

  void AtEnd(std::function<void()> release) { releases_.push_back(std::move(release)); }

 private:
  ReplyBatch* const outer_;
  std::vector<std::function<void()>> releases_;
};

}  // namespace weft::wire
