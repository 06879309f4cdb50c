#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stop_token>

#include "common/clock.h"

namespace weft::namenode {

/// The question "is another NameNode active?", between the calls that ask it and the threads that
/// put it to the peers. Only a probe that starts after a question answers it, since an active may
/// have died a moment ago; one probe answers all earlier questions. Thread-safe.
class Inquiry {
 public:
  /// They count from 1.
  using Question = std::uint64_t;

  Question Ask();
  /// Whether a peer has said, since `question` was asked, that it is active.
  bool Confirmed(Question question) const;

  /// Returns the latest question once that is later than `after`, or after `limit`.
  Question AwaitQuestion(Question after, Duration limit, const std::stop_token& stop);
  /// Says whether that is news.
  bool Confirm(Question question);

 private:
  mutable std::mutex mutex_;  // Guards the questions.
  std::condition_variable_any asked_;
  Question latest_ = 0;
  Question confirmed_ = 0;
};

}  // namespace weft::namenode
