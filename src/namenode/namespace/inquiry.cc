#include "namenode/namespace/inquiry.h"

namespace weft::namenode {

Inquiry::Question Inquiry::Ask() {
  const std::lock_guard lock(mutex_);
  asked_.notify_all();
  return ++latest_;
}

bool Inquiry::Confirmed(Question question) const {
  const std::lock_guard lock(mutex_);
  return confirmed_ >= question;
}

Inquiry::Question Inquiry::AwaitQuestion(Question after, Duration limit,
                                         const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  asked_.wait_for(lock, stop, limit, [&] { return latest_ > after; });
  return latest_;
}

bool Inquiry::Confirm(Question question) {
  const std::lock_guard lock(mutex_);
  if (question <= confirmed_) return false;
  confirmed_ = question;
  return true;
}

}  // namespace weft::namenode
