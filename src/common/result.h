#pragma once

#include <fmt/format.h>

#include <source_location>
#include <string_view>
#include <utility>

#include "weft/result.h"

namespace weft {

/// `return Fail(Code::kNotFound, "no file {}", path);`
template <typename... Args>
Error Fail(Code code, fmt::format_string<Args...> format, Args&&... args) {
  return {code, fmt::format(format, std::forward<Args>(args)...)};
}

/// "`activity`: <what the errno means>", under the nearest Code.
Error SystemError(int number, std::string_view activity);

[[noreturn]] void BrokenInvariant(std::string_view condition, std::string_view detail,
                                  std::source_location where = std::source_location::current());

}  // namespace weft

/// Stops the process, in release builds too. For our own mistakes, never for bad input.
#define INVARIANT(condition, ...)                                      \
  do {                                                                 \
    if (!(condition)) [[unlikely]] {                                   \
      ::weft::BrokenInvariant(#condition, ::fmt::format(__VA_ARGS__)); \
    }                                                                  \
  } while (false)

#define WEFT_PASTE_TOKENS(a, b) a##b
#define WEFT_PASTE(a, b) WEFT_PASTE_TOKENS(a, b)

// Each use has a name of its own, so that one in a lambda inside another shadows nothing.
#define RETURN_IF_ERROR(...) \
  WEFT_RETURN_IF_ERROR(WEFT_PASTE(weft_outcome_, __COUNTER__), __VA_ARGS__)
#define WEFT_RETURN_IF_ERROR(outcome, ...)                                     \
  do {                                                                         \
    if (const auto& outcome = (__VA_ARGS__); !outcome) return outcome.error(); \
  } while (false)

/// `ASSIGN_OR_RETURN(const Inode inode, Resolve(path));`
#define ASSIGN_OR_RETURN(target, ...)                      \
  auto WEFT_PASTE(weft_result_, __LINE__) = (__VA_ARGS__); \
  if (!WEFT_PASTE(weft_result_, __LINE__)) {               \
    return WEFT_PASTE(weft_result_, __LINE__).error();     \
  }                                                        \
  target = *std::move(WEFT_PASTE(weft_result_, __LINE__))
