#pragma once

#include <cerrno>
#include <exception>
#include <new>
#include <source_location>
#include <string_view>
#include <utility>

#include "common/result.h"
#include "hdfs.h"

// Where results become C's return values and errno, and where exceptions end.
namespace weft::libhdfs {

/// The errno that Hadoop's libhdfs gives for the like exception.
int ErrnoOf(Code code);

/// What a call comes to: a value, or an Error and its errno.
template <typename T>
struct Answer {
  Answer(T value) : result(value) {}
  Answer(const Error& error) : Answer(error, ErrnoOf(error.code())) {}
  Answer(Error error, int chosen) : result(std::move(error)), number(chosen) {}

  Result<T> result;
  int number = 0;
};

inline Answer<int> ZeroIfDone(const Result<void>& outcome) {
  return outcome ? Answer<int>(0) : outcome.error();
}

/// Sets errno and this thread's last exception. `call` is a function's signature. Never throws.
void NoteFailure(const char* call, Code code, std::string_view message, int number);

/// Runs the body of a C function, which gives an Answer<T>. On failure, gives -1 or null.
template <typename T, typename Body>
T Guarded(const Body& body, std::source_location call = std::source_location::current()) {
  try {
    const Answer<T> answer = body();
    if (answer.result) return *answer.result;
    const Error& error = answer.result.error();
    NoteFailure(call.function_name(), error.code(), error.message(), answer.number);
  } catch (const std::bad_alloc&) {
    NoteFailure(call.function_name(), Code::kIo, "out of memory", ENOMEM);
  } catch (const std::exception& failure) {
    NoteFailure(call.function_name(), Code::kIo, failure.what(), EINTERNAL);
  }
  if constexpr (std::is_pointer_v<T>) {
    return nullptr;
  } else {
    return -1;
  }
}

/// For the calls that return their errno.
inline int ErrnoIfFailed(int outcome) { return outcome == 0 ? 0 : errno; }

template <typename... Pointers>
Result<void> RequireArguments(const Pointers*... pointers) {
  if ((... && (pointers != nullptr))) return {};
  return Fail(Code::kInvalidArgument, "an argument is NULL");
}

/// A copy for the caller, which goes back to `delete[]`.
char* NewText(std::string_view text);

}  // namespace weft::libhdfs
