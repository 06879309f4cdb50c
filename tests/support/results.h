#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string_view>

#include "common/result.h"

namespace weft::test {

template <typename T>
testing::AssertionResult IsOk(const Result<T>& result) {
  if (result) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.error().message();
}

template <typename T>
testing::AssertionResult FailsWith(const Result<T>& result, Code code, std::string_view cause) {
  if (result) return testing::AssertionFailure() << "it succeeded";
  const Error& error = result.error();
  if (error.code() == code && error.message().find(cause) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "it failed with code " << static_cast<int>(error.code()) << ": " << error.message();
}

/// For fixtures, where ASSERT cannot be used: a failure throws, which fails the test.
template <typename T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message());
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace weft::test

#define ASSERT_OK(...) ASSERT_TRUE(::weft::test::IsOk(__VA_ARGS__))
#define EXPECT_OK(...) EXPECT_TRUE(::weft::test::IsOk(__VA_ARGS__))

/// The result is an error with this Code, and its message contains `cause`.
#define EXPECT_FAILS(result, code, cause) EXPECT_TRUE(::weft::test::FailsWith(result, code, cause))

#define ASSERT_OK_AND_ASSIGN(target, ...)                  \
  auto WEFT_PASTE(weft_result_, __LINE__) = (__VA_ARGS__); \
  ASSERT_OK(WEFT_PASTE(weft_result_, __LINE__));           \
  target = *std::move(WEFT_PASTE(weft_result_, __LINE__))
