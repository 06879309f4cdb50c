#include "namenode/fsck/errand.h"

#include <future>
#include <thread>

namespace weft::namenode::fsck {
namespace {

using Promise = std::promise<Result<void>>;

Result<void> AwaitWhileWanted(Promise& promise, const KeepGoing& keep_going) {
  std::future<Result<void>> outcome = promise.get_future();
  while (outcome.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    RETURN_IF_ERROR(keep_going());
  }
  return outcome.get();
}

}  // namespace

Result<void> Errand::Read(const std::function<Result<void>(View&)>& read) const {
  // A read that was parked resumes on a thread that other calls need, so that only says "now".
  struct Attempt {
    std::atomic<std::thread::id> caller = std::this_thread::get_id();
    std::optional<Result<void>> outcome;
    Promise admitted;
  };
  while (true) {
    RETURN_IF_ERROR(keep_going_());
    const auto attempt = std::make_shared<Attempt>();
    names_.Read(
        caller_,
        [attempt, &read](View& view) {
          if (attempt->caller == std::this_thread::get_id()) attempt->outcome = read(view);
          attempt->admitted.set_value({});
        },
        [attempt](const Error& error) { attempt->admitted.set_value(error); });
    attempt->caller = std::thread::id();
    if (attempt->outcome) return *attempt->outcome;
    RETURN_IF_ERROR(AwaitWhileWanted(attempt->admitted, keep_going_));
  }
}

Result<void> Errand::Write(std::string_view operation,
                           std::function<Result<void>(Edit&)> plan) const {
  RETURN_IF_ERROR(keep_going_());
  const auto done = std::make_shared<Promise>();
  names_.Write({.operation = operation,
                .caller = caller_,
                .plan = std::move(plan),
                .done = [done](const Result<void>& outcome) { done->set_value(outcome); }});
  return AwaitWhileWanted(*done, keep_going_);
}

}  // namespace weft::namenode::fsck
